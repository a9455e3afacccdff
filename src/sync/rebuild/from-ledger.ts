// Fills a scan's new indexes. Each document goes to both, so that the ledger stays true of either.

import type { Target } from '../../model/target';
import { countLedger, pageLedger } from '../../state/ledger';
import { beginStep } from '../../state/runs';
import type { Filler } from '../bookkeeping/contract';
import { keyOf, type RunJob } from '../job/job';
import { itemOf } from '../job/staged';
import { commit } from '../refresh/commit';
import { asCopy } from '../refresh/counters';
import { unsizedBatch } from '../refresh/reading';
import { refresherFor } from '../refresh/refresh';
import { sweep } from '../refresh/sweep';
import { carryOver, requireAccepted } from './lose-nothing';
import type { Rebuilding } from './rebuild';

async function fill(job: RunJob, rebuild: Rebuilding, target: Target): Promise<void> {
  const refresher = refresherFor(job, target);
  await sweep(job, {
    unit: `fill:${target.name}`,
    page: (after) => pageLedger(job.store, keyOf(job, target), after, unsizedBatch(job)),
    async work(rows) {
      const items = rows.map((row) => itemOf(target, row));
      const refreshed = await refresher.refresh(items, { keepGone: true });
      await requireAccepted(job, refreshed, 'mirrorRefusal');
      const kept = refreshed.outcomes.flatMap(({ status, item }) =>
        status === 'gone' || status === 'failed' ? item.id : [],
      );
      await carryOver(rebuild, target, kept);
      return { refreshed };
    },
    counter: asCopy,
  });
}

export const fromLedger: Filler = {
  // Scans go on while the new index is filled.
  lock: 'rebuild',
  async plan(job, rebuild) {
    let rows = 0;
    for (const { target } of rebuild.surveyed)
      rows += await countLedger(job.store, keyOf(job, target));
    await beginStep(job.store, job.runId, 'filling', rows);
    for (const { target } of rebuild.surveyed) await fill(job, rebuild, target);
    return [];
  },
  async mend(job, _rebuild, target, items) {
    const refreshed = await refresherFor(job, target).refresh(items, { keepGone: true });
    await requireAccepted(job, refreshed, 'mirrorRefusal');
    await commit(job, [refreshed], () => ({}));
  },
};
