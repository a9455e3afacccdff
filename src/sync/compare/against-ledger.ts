// Compares a sink with what the ledger says was written to it.

import { listSource } from './source-listing';
import { againstSource } from './against-source';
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

/** Asks the source. Where the ledger agrees with it, the ledger knows the body down to its vectors. */
export const againstBoth: Pick<Reference, 'list' | 'expected'> = {
  async list(job, target) {
    const set = await listSource(job, target, { detail: 'none' });
    // A crawl lists only its starting points.
    if (job.source.crawl)
      await fenced(job, (tx) => stageLedger(tx, set.id, keyOf(job, target), null));
  },
  async expected(job, target, items) {
    const recorded = await againstLedger.expected(job, target, items);
    return (await againstSource.expected(job, target, items)).map((now, at) => {
      const then = recorded[at];
      if (now === 'unknown') return then ?? now;
      return now && then && then !== 'unknown' && now.hash === then.hash ? then : now;
    });
  },
};
