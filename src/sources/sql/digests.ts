// Sums marks into digests, where the database cannot do it.

import { type Digest, type Marks, RANGE_SHIFT } from '../../model/digest';

export async function digestsFrom(pages: AsyncIterable<Marks[]>): Promise<Digest[]> {
  const digests = new Map<number, Digest>();
  for await (const page of pages) {
    for (const { bucket, hash } of page) {
      const range = bucket >>> RANGE_SHIFT;
      const digest = digests.get(range) ?? { range, count: 0, bucketSum: 0, hashSum: 0 };
      digest.count++;
      digest.bucketSum += bucket;
      digest.hashSum += hash;
      digests.set(range, digest);
    }
  }
  return [...digests.values()].sort((a, b) => a.range - b.range);
}
