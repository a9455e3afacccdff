import { findRun } from '../../state/runs';
import { updateTarget } from '../../state/targets';
import { fenced, type RunJob } from '../job/job';
import { workableTargets } from '../survey/surveyed';

/** After a run that changed the sink, so that a state store restored from before it is noticed. */
export async function leaveReceipts(job: RunJob): Promise<void> {
  const run = await findRun(job.store, job.runId);
  if (!run || run.added + run.modified + run.deleted === 0) return;
  for (const { target, state } of await workableTargets(job)) {
    const receipt = state.receipt + 1;
    const recorded = await fenced(job, (tx) =>
      updateTarget(tx, job.connector.id, state, { receipt }),
    );
    if (recorded) await job.sink.leaveReceipt?.(target, receipt);
  }
}
