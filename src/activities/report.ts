// Gives an agent the verdict on its connector, which it shows in its query and its details.

import { observe, type Observed } from '../health/observe';
import { verdictOf } from '../health/verdict';
import { messageOf } from '../model/errors';
import type { Report } from '../model/lifecycle';
import { agentId } from '../model/workflow-inputs';
import { findConnector } from '../state/connectors';
import type { Environment } from './environment';

/** Null once the connector is gone. */
export async function reportOf({ store }: Environment, name: string): Promise<Report | null> {
  const connector = await findConnector(store, name);
  const [seen] = connector ? await observe(store, [connector]) : [];
  return seen ? reportFrom(seen) : null;
}

export function reportFrom(seen: Observed): Report {
  const { phase, health, reason, remedy } = verdictOf(seen);
  return { desired: seen.connector.desired, phase, health, reason, remedy };
}

const DEADLINE_MS = 2000;

/** For a change that no activity of the agent's own returns. If it fails, a worker's next round mends that. */
export async function sendReport(env: Environment, name: string): Promise<void> {
  const { client, installation, log } = env;
  try {
    const report = await reportOf(env, name);
    const agent = client.workflow.getHandle(agentId(installation.taskQueue, name));
    await client.withDeadline(Date.now() + DEADLINE_MS, () => agent.signal('health', report));
  } catch (error) {
    log.debug({ connector: name, cause: messageOf(error) }, 'the agent could not be told');
  }
}
