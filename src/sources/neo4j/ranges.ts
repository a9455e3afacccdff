// Reads a projection in the order of its keys, for a stream's bootstrap. No index has that order,
// so one scan of the label finds the keys for many reads, and each read then fetches its nodes afresh.

import { joinKey, splitKey } from '../../model/ids';
import type { KeyRange, RangeItem, RangeReader, ReadRequest, Source } from '../../model/source';
import type { Key, Target } from '../../model/target';
import type { ProjectionConfig } from './config';
import { keyTexts, quote } from './cypher';
import type { Graph } from './graph';

const READS_PER_SCAN = 50;
const SAMPLES_PER_RANGE = 100;

interface Stretch {
  requests: ReadRequest[];
  /** True if the range ends with it. */
  isLast: boolean;
}

/** It ignores `where`, which may fail for one node. The read applies it. */
function keysOf(projection: ProjectionConfig): string {
  return `MATCH (n:${quote(projection.label)}) WITH n, ${keyTexts(projection)} AS parts`;
}

export function openRanges(
  graph: Graph,
  projectionOf: (target: Target) => ProjectionConfig,
  read: Source['read'],
): RangeReader {
  /** The keys that the last scan found for each range that is being read. */
  const stretches = new Map<string, Stretch>();

  async function estimate(target: Target): Promise<number> {
    const text = `MATCH (n:${quote(projectionOf(target).label)}) RETURN count(n) AS nodes`;
    return Number((await graph.rows<{ nodes: bigint }>({ text }))[0]?.nodes);
  }

  async function scan(target: Target, { after, until }: KeyRange, limit: number): Promise<Stretch> {
    const partsOf = (key: Key | null): string[] | null =>
      key === null ? null : splitKey(target.ids, key);
    const rows = await graph.rows<{ parts: string[]; element: string }>({
      text: `${keysOf(projectionOf(target))}
        WHERE ($after IS NULL OR parts > $after) AND ($until IS NULL OR parts <= $until)
        RETURN parts, elementId(n) AS element ORDER BY parts LIMIT $limit`,
      parameters: { after: partsOf(after), until: partsOf(until), limit: BigInt(limit) },
    });
    // A key that several nodes have is read without a hint, so that the read finds them all.
    const hints = new Map<Key, string | undefined>();
    for (const [at, { parts, element }] of rows.entries()) {
      const key = joinKey(parts);
      hints.set(key, hints.has(key) || at === limit - 1 ? undefined : element);
    }
    return {
      requests: [...hints].map(([key, hint]) => ({ key, hint })),
      isLast: rows.length < limit,
    };
  }

  /** Up to `limit` keys behind `range.after`. None if the range has no more. */
  async function nextKeys(target: Target, range: KeyRange, limit: number): Promise<ReadRequest[]> {
    const name = JSON.stringify([target.name, range.until]);
    let stretch = stretches.get(name);
    let start = (stretch?.requests.findIndex(({ key }) => key === range.after) ?? -1) + 1;
    if (!stretch || start === 0 || (start === stretch.requests.length && !stretch.isLast)) {
      [stretch, start] = [await scan(target, range, limit * READS_PER_SCAN), 0];
      stretches.set(name, stretch);
    }
    if (start === stretch.requests.length) stretches.delete(name);
    return stretch.requests.slice(start, start + limit);
  }

  return {
    estimate,

    async split(target, count) {
      const share = (count * SAMPLES_PER_RANGE) / Math.max(1, await estimate(target));
      const sample = await graph.rows<{ parts: string[] }>({
        text: `${keysOf(projectionOf(target))} WHERE rand() < $share RETURN parts ORDER BY parts`,
        parameters: { share },
      });
      const cuts = Array.from(
        { length: count - 1 },
        (_, at) => sample[Math.floor(((at + 1) * sample.length) / count)],
      );
      const ends = [...new Set(cuts.flatMap((row) => (row ? joinKey(row.parts) : []))), null];
      return ends.map((until, at) => ({ after: ends[at - 1] ?? null, until }));
    },

    async read(target, { after, until }, limit) {
      for (;;) {
        let requests = await nextKeys(target, { after, until }, limit);
        if (requests.length === 0) return [];
        let results = await read(target, requests);
        // The items must be the first of the range, so fewer are asked for until all of them fit.
        while (results.some(({ status }) => status === 'postponed')) {
          const fitting = results.filter(({ status }) => status !== 'postponed').length;
          requests = requests.slice(0, Math.ceil(fitting / 2));
          results = await read(target, requests);
        }
        const items = results.filter(({ status }) => status !== 'gone');
        if (items.length > 0) return items as RangeItem[];
        after = requests.at(-1)?.key ?? null;
      }
    },
  };
}
