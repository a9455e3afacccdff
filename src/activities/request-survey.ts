import { askForSurvey } from '../sync/control/agent';
import { wakeAgent } from '../temporal/agents';
import type { Environment } from './environment';

export async function requestSurvey(env: Environment, connector: string): Promise<void> {
  await askForSurvey(env.store, connector);
  await wakeAgent(env.client, env.installation.taskQueue, connector);
}
