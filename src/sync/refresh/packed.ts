// A first try at a refresh, for records that go to the sink as the source gave them. It makes no
// object for a record. Whatever does not simply succeed is left to `attempt`, which reads it again.

import type { PackedRecords, WriteBatch } from '../../model/batch';
import { encodeId, refOf } from '../../model/ids';
import { noCounts } from '../../model/run';
import type { PackedReader } from '../../model/source';
import type { Key, Target } from '../../model/target';
import type { Job } from '../job/job';
import type { Permit } from '../job/permits';
import type { Refreshed } from './attempt';
import { allRetried, cameLate, deliver, type Delivery, isRetried } from './deliver';
import type { Item } from './reading';

/** The source's packed reader, unless something must be done or recorded for each record. */
export async function packedReaderOf(job: Job, target: Target): Promise<PackedReader | null> {
  const { packed } = job.source;
  if (!packed || job.books.writes.wantsEntries || target.routed || target.access?.fixed)
    return null;
  return (await job.pipeline.stepsFor(target)) ? null : packed;
}

export interface PackedRound {
  done: Refreshed;
  /** Those that were not read, or not written. */
  again: Item[];
  /** The sink did not take all that it was sent. */
  refused: boolean;
}

export async function attemptPacked(
  job: Job,
  target: Target,
  { keys, unread, ...records }: PackedRecords,
  permit: Permit,
): Promise<PackedRound> {
  const itemsOf = (some: Key[]): Item[] => some.map((key) => refOf(target.ids, key));
  const ids = keys.map((key) => encodeId(target.ids, key));
  const batch: WriteBatch = { ...records, ids, keys, locations: [] };
  const report = await deliver(job, target, [], batch, permit).catch((error: unknown): Delivery => {
    if (!isRetried(error)) throw error;
    return allRetried(batch, '');
  });
  if (ids.length > 0 && (await cameLate(job, target, permit)))
    await job.books.writes.afterLateWrite(job, target, itemsOf(keys), permit);

  const refused = new Set([...report.refused.keys(), ...(report.mirrorRefusals?.keys() ?? [])]);
  const written = refused.size === 0 ? ids : ids.filter((_, at) => !refused.has(at));
  return {
    done: {
      target,
      outcomes: [],
      packed: { ids: written, stamp: permit.stamp },
      applied: report.applied,
      work: { ...noCounts(), fetched: written.length },
    },
    again: itemsOf([...unread, ...[...refused].map((at) => keys[at] as Key)]),
    refused: refused.size > 0,
  };
}
