import { emptyReport, isDelete, type WriteBatch, type WriteReport } from '../../model/batch';
import { blameOf, hasCode, messageOf } from '../../model/errors';
import type { Sink } from '../../model/sink';
import type { Target } from '../../model/target';
import { wasRebuiltWithin } from '../../state/rebuilds';
import { type Job, keyOf } from '../job/job';
import { isFresh, type Permit } from '../job/permits';
import type { Item } from './reading';

export interface Delivery extends WriteReport {
  /** By their place in the batch: why the new index of a rebuild refused documents. */
  mirrorRefusals?: Map<number, string>;
}

/** The report on a batch of which nothing is known to be written. */
export function allRetried({ ids }: WriteBatch, reason: string): WriteReport {
  return {
    ...emptyReport(),
    refused: new Map(ids.map((_, at) => [at, { status: 'retry', reason }])),
  };
}

/** Whether a write that threw this is simply tried again, from a new read. */
export function isRetried(error: unknown): boolean {
  return blameOf(error) === 'transient' && !hasCode(error, 'LEASE_LOST', 'SINK_MISSING');
}

async function mirror(
  sink: Sink,
  target: Target,
  batch: WriteBatch,
  permit: Permit,
  report: WriteReport,
): Promise<Delivery> {
  // Where another tool had put a document says nothing about the new index.
  const locations = batch.locations.map((location, at) =>
    isDelete(batch, at) ? undefined : location,
  );
  const copied = await sink
    .write(target, { ...batch, locations }, permit)
    .catch((error: unknown) => {
      if (!hasCode(error, 'SINK_MISSING')) throw error;
      // The rebuild was cancelled, which the next permit will know.
      return allRetried(batch, messageOf(error));
    });
  const mirrorRefusals = new Map<number, string>();
  // A new index holds no stamps but ours, so a conflict there means that a later read won.
  for (const [at, refusal] of copied.refused) {
    if (refusal.status === 'retry') report.refused.set(at, refusal);
    if (refusal.status === 'rejected') mirrorRefusals.set(at, refusal.reason);
  }
  return { ...report, mirrorRefusals };
}

/** Sends the writes for these items to the sink, and to the new index of a rebuild. */
export async function deliver(
  job: Job,
  target: Target,
  items: Item[],
  batch: WriteBatch,
  permit: Permit,
): Promise<Delivery> {
  if (batch.ids.length === 0) return emptyReport();
  await job.books.writes.beforeWrite(job, target, items, permit);
  job.signal.throwIfAborted();
  const report = await job.sink.write(target, batch, permit);
  return permit.mirror ? mirror(permit.mirror, target, batch, permit, report) : report;
}

/** Whether a write came so long after its stamp that the sink may have forgotten a newer delete. */
export async function cameLate(job: Job, target: Target, permit: Permit): Promise<boolean> {
  if (!job.sink.versioned || isFresh(permit)) return false;
  const age = Date.now() - permit.takenAt;
  // A new index knows only the deletes that were mirrored to it, which to the rebuild itself is all.
  const outrun =
    !permit.mirror &&
    !job.rebuilding &&
    (await wasRebuiltWithin(job.store, keyOf(job, target), age));
  return outrun || age >= (await job.sink.tombstoneMs(target));
}
