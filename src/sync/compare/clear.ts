import { hasCode } from '../../model/errors';
import { noCounts } from '../../model/run';
import type { Target } from '../../model/target';
import { addCounts } from '../../state/counts';
import { advanceStep, beginStep } from '../../state/runs';
import { forgetDocuments, listTargets, updateTarget } from '../../state/targets';
import { fenced, type Job, type RunJob } from '../job/job';
import { permitsFor } from '../job/permits';

/** False for storage that is gone, or that another connector has claimed since. */
export async function isOurs(job: Job, target: Target): Promise<boolean> {
  try {
    return (await job.sink.identity(target)) !== null;
  } catch (error) {
    if (!hasCode(error, 'SINK_CLAIMED')) throw error;
    return false;
  }
}

/** Yields how many keys each step removed. */
export async function* clearTarget(job: Job, target: Target): AsyncGenerator<number> {
  if (job.sink.ownership !== 'exclusive' || !job.sink.clear) {
    throw new Error('only an exclusive keyspace may be cleared');
  }
  const { epoch } = await permitsFor(job, target).take();
  for await (const count of job.sink.clear(target, epoch)) {
    job.signal.throwIfAborted();
    yield count;
  }
}

/** What a reconcile is for an exclusive keyspace. Targets of earlier configs go with the rest. */
export async function clearKeyspace(job: RunJob): Promise<void> {
  const { id } = job.connector;
  await beginStep(job.store, job.runId, 'clearing', null);
  for (const state of await listTargets(job.store, id)) {
    const due = state.retired
      ? state.generation !== job.connector.generation && (await isOurs(job, state.target))
      : state.needsReconcile;
    if (!due) continue;
    // The ledger goes first, so that no crash leaves it vouching for a key that was cleared.
    await fenced(job, (tx) => forgetDocuments(tx, id, state.name));
    for await (const deleted of clearTarget(job, state.target)) {
      await fenced(job, async (tx) => {
        await advanceStep(tx, job.runId, deleted);
        await addCounts(tx, id, job.runId, { ...noCounts(), deleted });
      });
    }
    await fenced(job, (tx) =>
      updateTarget(tx, id, state, {
        generation: job.connector.generation,
        pass: state.pass + 1,
        needsReconcile: false,
        needsBootstrap: true,
        startedEmpty: true,
      }),
    );
  }
}
