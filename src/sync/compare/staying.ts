// Sees to the rules of the documents that a listing lacks and that stay all the same: a held one is
// hidden, and one whose item the source still has gets its present rule.

import { lookUp } from '../../state/ledger';
import { keyOf, type RunJob } from '../job/job';
import { stagedPager } from '../job/staged';
import { byLedger } from '../refresh/counters';
import { unsizedBatch } from '../refresh/reading';
import { refresherFor } from '../refresh/refresh';
import { sweep } from '../refresh/sweep';
import type { Confirmed } from './deletions';

export async function refreshStaying(
  job: RunJob,
  { target, set, whole }: Confirmed,
  held: boolean,
): Promise<void> {
  // The other diffs come from a refresh of each item, which has done this.
  if (!target.access || !whole) return;
  const refresher = refresherFor(job, target);
  await sweep(job, {
    unit: `${held ? 'held' : 'unlisted'}:${target.name}`,
    page: stagedPager(
      job,
      target,
      set,
      held ? { onlyGone: true } : { onlyKept: true, limit: unsizedBatch(job) },
    ),
    async work(rows) {
      const ledger =
        job.books.writes.wantsEntries &&
        !held &&
        (await lookUp(
          job.store,
          keyOf(job, target),
          rows.map(({ id }) => id),
        ));
      const items = ledger
        ? rows.map((row) => ({ ...row, known: ledger.get(row.id) ?? null }))
        : rows;
      return { refreshed: await refresher.refresh(items, { keepGone: true }) };
    },
    counter: (refreshed) => ({ ...byLedger(refreshed), unchanged: 0 }),
  });
}
