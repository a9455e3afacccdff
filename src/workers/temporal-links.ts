import { isDeepStrictEqual } from 'node:util';
import type { Environment } from '../activities/environment';
import { isRunning } from '../activities/orphaned-runs';
import { reportOf } from '../activities/report';
import { hashOf } from '../model/digest';
import { messageOf } from '../model/errors';
import { agentId } from '../model/workflow-inputs';
import { type Connector, findConnector } from '../state/connectors';
import { listLinks, saveLink } from '../state/links';
import { wakeAgent } from '../temporal/agents';
import { applySchedules, deleteSchedules, seeSchedules } from '../temporal/schedules';

const DEADLINE_MS = 8000;

/** Puts back Schedules that are missing or were edited. A pause is honoured, and shown. */
async function keepSchedules(env: Environment, connector: Connector): Promise<void> {
  const { store, client } = env;
  const { taskQueue } = env.installation;
  const { id, name, config, desired } = connector;
  const memoOf = (digest: string): string => hashOf(JSON.stringify([config, digest]));
  const known = (await listLinks(store, id)).find(({ link }) => link === 'schedule')?.memo;
  let seen = await seeSchedules(client, taskQueue, connector);
  const doubted = !seen.complete || memoOf(seen.digest) !== known;
  if (doubted) {
    await applySchedules(client, taskQueue, { name, config, paused: desired !== 'running' });
    const now = await findConnector(store, name);
    if (!now || now.retire) return deleteSchedules(client, taskQueue, name);
    // The update may have undone a pause or resume that came in between.
    if (now.desired !== desired || now.settled < now.wanted)
      await wakeAgent(client, taskQueue, name);
    seen = await seeSchedules(client, taskQueue, connector);
  }
  const paused = seen.pausedByHand.length > 0 && {
    code: 'SCHEDULE_PAUSED',
    message: `somebody paused the Schedule ${seen.pausedByHand.join(' and ')} in Temporal`,
    remedy: 'Unpause it there when it should run again.',
  };
  // An edit just behind the update would pass for what was applied, so two rounds must see the same.
  const memo = memoOf(seen.digest);
  const once = `once ${memo}`;
  await saveLink(store, id, 'schedule', paused || null, doubted && known !== once ? once : memo);
}

/** Puts back what a connector has in Temporal, and records whether Temporal answered. */
export async function checkTemporal(env: Environment, connector: Connector): Promise<void> {
  const { store, client } = env;
  const { taskQueue } = env.installation;
  const problem = await client
    .withDeadline(Date.now() + DEADLINE_MS, async () => {
      if (!(await isRunning(env, agentId(taskQueue, connector.name))))
        await wakeAgent(client, taskQueue, connector.name);
      if (!connector.retire) await keepSchedules(env, connector);
      return null;
    })
    .catch((error: unknown) => ({
      code: 'TEMPORAL_UNREACHABLE',
      message: `the workers cannot use Temporal: ${messageOf(error)}`,
      remedy:
        'Check that Temporal is running and has the namespace. Everything goes on by itself once it does.',
    }));
  await saveLink(store, connector.id, 'temporal', problem);
}

/** By workflow id: when an agent last agreed. Temporal Cloud bills queries, so an idle one is not asked. */
const agreed = new Map<string, string>();

/** Makes the agent's query and details say what `status` says. */
export async function tellAgent(env: Environment, name: string): Promise<void> {
  const { client, installation } = env;
  const agent = client.workflow.getHandle(agentId(installation.taskQueue, name));
  await client.withDeadline(Date.now() + DEADLINE_MS, async () => {
    const report = await reportOf(env, name);
    if (!report) return;
    const { runId, historyLength } = await agent.describe();
    const moment = JSON.stringify([runId, historyLength, report]);
    if (agreed.get(agent.workflowId) === moment) return;
    const shown = await agent.query<object>('status');
    if (isDeepStrictEqual(shown, { connector: name, ...report }))
      agreed.set(agent.workflowId, moment);
    else await agent.signal('health', report);
  });
}
