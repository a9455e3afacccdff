// Finds orphans from digests alone, so that the source lists nothing. Where the sink has one document
// more than the source, the difference of their sums is that document's bucket. The source is asked
// about every document that is found this way, so a wrong guess costs only time.

import { type BucketSpan, type Digest, PART_SHIFT, RANGE_SHIFT } from '../../model/digest';
import { storedRef } from '../../model/ids';
import type { StoredId } from '../../model/sink';
import type { Target } from '../../model/target';
import type { Job } from '../job/job';
import { together } from '../job/overlap';
import { readStatuses } from '../refresh/reading';

/** With more documents than this missing or in excess, listing both sides is cheaper. */
const MAX_SURPLUS = 25_000;
/** So many documents cost less to ask about than another pass over the source does. */
const FEW_DOCUMENTS = 5000;
/** Bounds the ids in memory. */
const MAX_DOCUMENTS = 50_000;

/** A range or a part whose digests differ. */
interface Difference extends BucketSpan {
  /** How many the sink has there. */
  documents: number;
  /** How many more than the source. */
  surplus: number;
  /** The bucket of the one orphan that would explain it. */
  lone: number | null;
}

/** Where the sink has nothing, it has no orphan. */
function differences(stored: Digest[], expected: Digest[], shift: number): Difference[] {
  const [wanted, width] = [new Map(expected.map((digest) => [digest.range, digest])), 2 ** shift];
  return stored.flatMap(({ range, count, bucketSum }) => {
    const surplus = count - (wanted.get(range)?.count ?? 0);
    const excess = bucketSum - (wanted.get(range)?.bucketSum ?? 0);
    if (surplus === 0 && excess === 0) return [];
    const lone = surplus === 1 && Math.floor(excess / width) === range ? excess : null;
    return { from: range * width, width, documents: count, surplus, lone };
  });
}

const sumOf = (all: Difference[], name: 'documents' | 'surplus'): number =>
  all.reduce((sum, one) => sum + Math.abs(one[name]), 0);

export interface Pinpointed {
  /** Every orphan is among these. */
  examined: StoredId[];
  /** Those of them that the source has. */
  present: StoredId[];
}

/** Null if too much differs, or the sink cannot look documents up by their buckets. */
export async function pinpoint(
  job: Job,
  target: Target,
  stored: Digest[],
  expected: Digest[],
): Promise<Pinpointed | null> {
  const { source, sink } = job;
  const examined = new Map<string, { document: StoredId; gone: boolean }>();

  /** Gives the buckets of the documents that are gone. */
  async function examine(spans: BucketSpan[]): Promise<Set<number | undefined>> {
    const documents = (spans.length > 0 && (await sink.locate?.(target, spans))) || [];
    const refs = documents.map((document) => storedRef(target.ids, document));
    const statuses = await readStatuses(job, target, refs);
    const judged = documents.map((document, at) => ({ document, gone: statuses[at] === 'gone' }));
    for (const one of judged) examined.set(one.document.id, one);
    return new Set(judged.flatMap(({ document, gone }) => (gone ? document.bucket : [])));
  }

  async function unexplained(all: Difference[]): Promise<Difference[]> {
    const gone = await examine(
      all.flatMap(({ lone }) => (lone === null ? [] : { from: lone, width: 1 })),
    );
    return all.filter(({ lone }) => lone === null || !gone.has(lone));
  }

  let open = differences(stored, expected, RANGE_SHIFT);
  if (!sink.locate || sumOf(open, 'surplus') > MAX_SURPLUS) return null;
  open = await unexplained(open);
  if (sumOf(open, 'documents') > FEW_DOCUMENTS && sink.partDigests && source.partDigests) {
    const ranges = open.map(({ from, width }) => from / width);
    const [has, wants] = await together(job, [
      sink.partDigests(target, ranges),
      source.partDigests(target, ranges),
    ]);
    if (wants) open = await unexplained(differences(has, wants, PART_SHIFT));
  }
  if (examined.size + sumOf(open, 'documents') > MAX_DOCUMENTS) return null;
  await examine(open);
  const all = [...examined.values()];
  return {
    examined: all.map(({ document }) => document),
    present: all.flatMap(({ document, gone }) => (gone ? [] : document)),
  };
}
