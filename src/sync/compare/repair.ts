import type { Drift } from '../../model/run';
import { addDetails, beginStep, findRun, type RunRow, saveDrift } from '../../state/runs';
import { markGone } from '../../state/staging';
import { updateTarget } from '../../state/targets';
import { fenced, type RunJob } from '../job/job';
import { setOf, stagedPager } from '../job/staged';
import { bySink } from '../refresh/counters';
import { unsizedBatch } from '../refresh/reading';
import { refresherFor } from '../refresh/refresh';
import { sweep } from '../refresh/sweep';
import { type Confirmed, deleteBehindRail } from './deletions';
import { documentsIn } from './sink-listing';
import { targetsToVerify, type VerifyOptions } from './verify';

/** What a repair leaves: orphans that were not deleted, and documents that the sink refused. */
function driftLeftBy({ details, added, modified, deleted }: RunRow): Drift {
  const { missing = 0, stale = 0, orphaned = 0 } = details.drift ?? {};
  let left = Math.max(0, missing + stale + orphaned - added - modified - deleted);
  const take = (most: number): number => {
    const taken = Math.min(left, Math.max(0, most));
    left -= taken;
    return taken;
  };
  return { orphaned: take(orphaned - deleted), missing: take(missing - added), stale: take(left) };
}

/** Refreshes exactly the ids that `verify` found. Orphans go behind the rail. */
export async function repair(job: RunJob, options: VerifyOptions): Promise<void> {
  await beginStep(job.store, job.runId, 'repairing', null);
  const targets = await targetsToVerify(job, options);
  const diffs: Confirmed[] = [];
  for (const { target } of targets) {
    const set = await setOf(job, 'drift', target);
    const refresher = refresherFor(job, target);
    await sweep(job, {
      unit: `repair:${target.name}`,
      page: stagedPager(job, target, set, { limit: unsizedBatch(job) }),
      async work(rows) {
        const refreshed = await refresher.refresh(rows, { keepGone: true });
        const gone = refreshed.outcomes.flatMap(({ status, item }) =>
          status === 'gone' ? item.id : [],
        );
        return { refreshed, also: (tx) => markGone(tx, set.id, gone) };
      },
      counter: bySink,
    });
    diffs.push({ target, set, documents: await documentsIn(job, target), whole: false });
  }
  if (job.sink.ownership !== 'shared') await deleteBehindRail(job, diffs);

  const left = driftLeftBy((await findRun(job.store, job.runId)) as RunRow);
  await fenced(job, async (tx) => {
    await addDetails(tx, job.runId, { driftLeft: left.missing + left.stale + left.orphaned });
    await saveDrift(tx, job.connector.id, left);
    for (const { state } of options.byAgent ? targets : []) {
      await updateTarget(tx, job.connector.id, state, { needsVerify: false });
    }
  });
}
