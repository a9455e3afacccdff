// Syncs the items that a watch has queued, without a listing.

import { countLedger, lookUp } from '../../state/ledger';
import { dequeue, pageQueue } from '../../state/queue';
import { countWatchedDeletions } from '../../state/latest-sync';
import { advanceStep, beginStep } from '../../state/runs';
import { stage } from '../../state/staging';
import { type Confirmed, deleteBehindRail } from '../compare/deletions';
import { keyOf, once, type RunJob } from '../job/job';
import { setOf, stagedRef } from '../job/staged';
import { commit } from '../refresh/commit';
import { byLedger } from '../refresh/counters';
import { unsizedBatch } from '../refresh/reading';
import { refresherFor } from '../refresh/refresh';
import { workableTargets } from '../survey/surveyed';
import { noteOmissions } from '../refresh/omissions';

export async function syncChanged(job: RunJob): Promise<void> {
  await beginStep(job.store, job.runId, 'syncing', null);
  await job.books.writes.requireSameSource(job);
  const targets = (await workableTargets(job)).map(({ target }) => target);
  const diffs: Confirmed[] = [];
  for (const target of targets) {
    const of = keyOf(job, target);
    const documents = await once(job, `documents:${target.name}`, (tx) => countLedger(tx, of));
    const set = await setOf(job, 'candidates', target);
    const refresher = refresherFor(job, target);
    // The last page is a short one, so that a file which changes without end cannot keep the lock.
    for (let full = true; full;) {
      const queued = await pageQueue(job.store, of.connectorId, [target.name], unsizedBatch(job));
      full = queued.length === unsizedBatch(job);
      const known = await lookUp(
        job.store,
        of,
        queued.map(({ id }) => id),
      );
      const items = queued.map(({ id, key }) => ({ id, key, known: known.get(id) ?? null }));
      const refreshed = await refresher.refresh(items, { keepGone: true });
      const gone = refreshed.outcomes.filter(({ status, item }) => status === 'gone' && item.known);
      await commit(job, [refreshed], byLedger, async (tx) => {
        await stage(
          tx,
          set.id,
          gone.map(({ item }) => ({ ...stagedRef(target, item.key as string), gone: true })),
        );
        await noteOmissions(tx, job, refreshed);
        await dequeue(tx, of, queued);
        await advanceStep(tx, job.runId, queued.length);
      });
    }
    if ((await setOf(job, 'candidates', target)).staged === 0) continue;
    diffs.push({
      target,
      set,
      documents,
      whole: false,
      earlier: await countWatchedDeletions(job.store, of.connectorId),
    });
  }
  await job.sink.flush(targets);
  if (diffs.length > 0) await deleteBehindRail(job, diffs);
}
