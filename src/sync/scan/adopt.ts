import { storedRef } from '../../model/ids';
import type { Target } from '../../model/target';
import { markDirty } from '../../state/ledger';
import { fenced, type Job, keyOf } from '../job/job';

/** Puts what the sink holds into the ledger, so that the next scan deletes what the source lacks. */
export async function adoptDocuments(job: Job, target: Target): Promise<void> {
  await job.sink.flush([target]);
  for await (const { ids } of job.sink.scroll(target, {
    slice: { index: 0, of: 1 },
    hashes: false,
  })) {
    const refs = new Map(ids.map((stored) => [stored.id, storedRef(target.ids, stored)]));
    await fenced(job, (tx) => markDirty(tx, keyOf(job, target), [...refs.values()], 0n));
  }
}
