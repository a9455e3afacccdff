import { hasCode, messageOf } from '../../model/errors';
import type { Write, WriteResult } from '../../model/sink';
import type { Target } from '../../model/target';
import { markDirty } from '../../state/ledger';
import { enqueue } from '../../state/queue';
import { wasRebuiltWithin } from '../../state/rebuilds';
import { fenced, type Job, keyOf } from '../job/job';
import type { Permit } from '../job/permits';
import type { Item } from './reading';

/** A write is never late within this time, so the sink is not asked about its tombstones. */
const SURELY_IN_TIME_MS = 500;

export type Delivery = WriteResult & {
  /** Why the new index of a rebuild refused the document. */
  mirrorRefusal?: string;
};

async function mirror(
  target: Target,
  writes: Write[],
  permit: Permit,
  results: WriteResult[],
): Promise<Delivery[]> {
  if (!permit.mirror) return results;
  const copies = writes.map((write) => ({ ...write, location: undefined }));
  try {
    const mirrored = await permit.mirror.write(target, copies, permit);
    return results.map((result, at) => {
      const copy = mirrored[at];
      // A new index holds no stamps but ours, so a conflict there means that a later read won.
      if (copy?.status === 'retry') return copy;
      return copy?.status === 'rejected' ? { ...result, mirrorRefusal: copy.reason } : result;
    });
  } catch (error) {
    if (!hasCode(error, 'SINK_MISSING')) throw error;
    // The rebuild was cancelled, which the next permit will know.
    return results.map(() => ({ status: 'retry', reason: messageOf(error) }));
  }
}

/** Sends writes to the sink. In scan mode their ledger rows are dirty first. */
export async function deliver(
  job: Job,
  target: Target,
  batch: { items: Item[]; writes: Write[] },
  permit: Permit,
): Promise<Delivery[]> {
  if (batch.writes.length === 0) return [];
  if (job.connector.mode === 'scan') {
    await fenced(job, (tx) => markDirty(tx, keyOf(job, target), batch.items, permit.stamp));
  } else if (Date.now() - permit.takenAt >= SURELY_IN_TIME_MS) {
    // A worker that was frozen during the read has not yet heard that its lease is lost.
    await fenced(job, () => Promise.resolve());
  }
  job.signal.throwIfAborted();
  return mirror(target, batch.writes, permit, await job.sink.write(target, batch.writes, permit));
}

/**
 * Whether a write came so long after its stamp that a newer delete may have been forgotten. Its
 * items are then left for a later writer too, since this one may have lost its lease meanwhile.
 */
export async function cameLate(
  job: Job,
  target: Target,
  items: Item[],
  permit: Permit,
): Promise<boolean> {
  const age = Date.now() - permit.takenAt;
  if (!job.sink.versioned || age < SURELY_IN_TIME_MS || items.length === 0) return false;
  const of = keyOf(job, target);
  // A new index knows only the deletes that were mirrored to it, which to the rebuild itself is all.
  const rebuilt = !permit.mirror && !job.rebuilding && (await wasRebuiltWithin(job.store, of, age));
  if (!rebuilt && age < (await job.sink.tombstoneMs(target))) return false;
  if (job.connector.mode === 'stream') await enqueue(job.store, of, items);
  else await markDirty(job.store, of, items, permit.stamp + 1n);
  return true;
}
