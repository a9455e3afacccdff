// The chores of a worker that belong to no workflow.

import { contextOf, type Environment } from '../activities/environment';
import { closeOrphanedRuns } from '../activities/orphaned-runs';
import { withSource } from '../connectors/open';
import { hasCode, messageOf } from '../model/errors';
import { findConnector, listAgents } from '../state/connectors';
import { listUnwatchedCursors, recordRetained } from '../state/cursors';
import { schemaStatus } from '../state/migrate';
import { pruneOldRecords, pruneStagedSets } from '../state/prune';
import { reportWorker, WORKER_REPORT_MS } from '../state/workers';
import { pause } from '../sync/job/job';
import { wakeAgent } from '../temporal/agents';
import { withDeadline } from './deadline';
import { checkLinks } from './links';
import { streamTakeover } from './takeover';
import { keepWatches } from './watches';

const MEASURE_TIMEOUT_MS = 10_000;

/** A paused stream retains WAL while nothing of it runs, and that must still show. */
async function measureIdleCursors(
  env: Environment,
  group: string | undefined,
  outer: AbortSignal,
): Promise<void> {
  const { store } = env;
  await Promise.allSettled(
    (await listUnwatchedCursors(store)).map(async (name) => {
      const connector = await findConnector(store, name);
      if (!connector || (connector.config.workerGroup ?? group) !== group) return;
      const { id: connectorId, config } = connector;
      const cursor = await withDeadline(outer, MEASURE_TIMEOUT_MS, (signal) =>
        withSource(config, contextOf(env, connector, signal), async ({ changes }) =>
          changes?.inspect(),
        ),
      );
      if (cursor?.status === 'present')
        await recordRetained(store, connectorId, cursor.retainedBytes);
    }),
  );
}

/** For a command that died between the state store and Temporal. */
async function wakeStrandedAgents(env: Environment): Promise<void> {
  const { taskQueue } = env.installation;
  for (const { name, settled } of await listAgents(env.store)) {
    if (!settled) await wakeAgent(env.client, taskQueue, name);
  }
}

/**
 * The chores that belong to no workflow, until `signal` aborts. Any number of workers may do them
 * at once. It throws only if a later release has made the state store unusable for this one.
 */
export async function keepUp(
  env: Environment,
  worker: { id: string; group: string | undefined },
  signal: AbortSignal,
): Promise<void> {
  const { store } = env;
  async function every(ms: number, chore: () => Promise<unknown>): Promise<void> {
    for (;;) {
      await pause({ signal }, ms).catch(() => {});
      if (signal.aborted) return;
      await chore().catch((error: unknown) => {
        if (hasCode(error, 'STATE_TOO_NEW')) throw error;
        env.log.debug({ cause: messageOf(error) }, 'a chore failed, and is tried again later');
      });
    }
  }
  await Promise.all([
    every(WORKER_REPORT_MS, () =>
      schemaStatus(store).then(() => reportWorker(store, worker.id, worker.group)),
    ),
    keepWatches(env, worker.group, signal),
    every(1000, streamTakeover(env)),
    every(5000, () => measureIdleCursors(env, worker.group, signal)),
    every(4000, () => checkLinks(env, worker.group, signal)),
    every(10_000, () => pruneStagedSets(store)),
    every(15_000, () => closeOrphanedRuns(env)),
    every(120_000, () => wakeStrandedAgents(env)),
    every(600_000, () => pruneOldRecords(store)),
  ]);
}
