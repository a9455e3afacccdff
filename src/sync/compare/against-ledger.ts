// Compares a sink with what the ledger says was written to it.

import { ledgerDigests, lookUp } from '../../state/ledger';
import { sealSet, stageLedger } from '../../state/staging';
import type { Reference } from '../bookkeeping/contract';
import { fenced, keyOf } from '../job/job';
import { setOf } from '../job/staged';

export const againstLedger: Pick<Reference, 'digests' | 'list' | 'expected'> = {
  digests: (job, target) => () => ledgerDigests(job.store, keyOf(job, target)),
  async list(job, target, ranges) {
    const set = await setOf(job, 'seen', target);
    await fenced(job, async (tx) => {
      if (!set.sealed) await stageLedger(tx, set.id, keyOf(job, target), ranges);
      await sealSet(tx, set.id);
    });
  },
  async expected(job, target, items) {
    const rows = await lookUp(
      job.store,
      keyOf(job, target),
      items.map(({ id }) => id),
    );
    // A dirty row is known to be unsettled, and the next scan mends it.
    return items.map(({ id }) => {
      const row = rows.get(id);
      return row?.dirty ? 'unknown' : (row ?? null);
    });
  },
};
