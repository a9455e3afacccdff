// Compares digests, so that only the ranges which differ need be listed.

import type { Digest } from '../../model/digest';

const DOCUMENTS_PER_SLICE = 100_000;
const MAX_SLICES = 64;

/** Each document without marks is asked about by key, so many of them call for a full listing. */
const MAX_UNMARKED = 1000;

/** Where to look for differences between a source and a sink. */
export interface Search {
  /** The digest ranges to list and scroll; null for everything. */
  ranges: number[] | null;
  /** How many parts the scroll has; none if there is nothing to find. */
  slices: number;
  /** How many of the sink's documents lie outside those ranges. */
  passedOver: number;
}

function total(digests: Digest[]): number {
  return digests.reduce((sum, { count }) => sum + count, 0);
}

function slicesFor(documents: number): number {
  return Math.min(MAX_SLICES, Math.max(1, Math.ceil(documents / DOCUMENTS_PER_SLICE)));
}

function differingRanges(one: Digest[], other: Digest[]): number[] {
  const byRange = (digests: Digest[]): Map<number, string> =>
    new Map(digests.map((d) => [d.range, `${d.count} ${d.bucketSum} ${d.hashSum}`]));
  const [a, b] = [byRange(one), byRange(other)];
  return [...new Set([...a.keys(), ...b.keys()])].filter((range) => a.get(range) !== b.get(range));
}

interface Stored {
  digests: Digest[];
  unmarked: number;
}

/** A sink that has lost much, or holds mostly orphans, is listed whole. */
export function isWorthPinpointing(stored: Stored, expected: Digest[]): boolean {
  const [has, wants] = [total(stored.digests), total(expected)];
  return stored.unmarked <= MAX_UNMARKED && Math.abs(has - wants) < has / 4;
}

/** What is left to search once `examined` of the marked documents are known to include every orphan. */
export function unmarkedOnly({ digests, unmarked }: Stored, examined: number): Search {
  return { ranges: [], slices: unmarked > 0 ? 1 : 0, passedOver: total(digests) - examined };
}

/** Digests only choose where to look. When much differs, looking everywhere is cheaper. */
export function planSearch(stored: Stored | null, expected: Digest[] | null): Search {
  const documents = stored ? total(stored.digests) + stored.unmarked : 0;
  const everything = { ranges: null, slices: slicesFor(documents), passedOver: 0 };
  if (!stored || !expected || stored.unmarked > MAX_UNMARKED) return everything;
  const ranges = differingRanges(stored.digests, expected);
  const differing = new Set(ranges);
  const passedOver = total(stored.digests.filter(({ range }) => !differing.has(range)));
  if (passedOver < documents / 2) return everything;
  const slices = ranges.length + stored.unmarked === 0 ? 0 : slicesFor(documents - passedOver);
  return { ranges, slices, passedOver };
}
