// One search request, and what passages and rows need of its reply.
import { z } from 'zod';
import { type Cluster, pathOf } from '../cluster';
import { coverage, requireWhole } from '../queries';
import type { Json, VectorSupport } from '../vendor';

/** Where a target is searched. */
export interface Place {
  cluster: Cluster;
  index: string;
  /** Matches the documents that may be found. */
  scope: Json;
  /** Null where only words can be searched. */
  meaning: { vector: number[]; queries: NonNullable<VectorSupport['queries']> } | null;
}

const source = z.record(z.string(), z.unknown()).default({});
const inner = z.object({
  _nested: z.object({ offset: z.int() }),
  _score: z.number().nullable(),
  _source: source,
});
const hit = z.object({
  _id: z.string(),
  _version: z.number().optional(),
  _score: z.number().nullable(),
  _source: source,
  inner_hits: z
    .record(z.string(), z.object({ hits: z.object({ hits: z.array(inner) }) }))
    .default({}),
});

export type Found = z.output<typeof hit>;

export async function ask({ cluster, index }: Place, body: Json): Promise<Found[]> {
  const reply = await cluster.ask(
    index,
    {
      method: 'POST',
      path: pathOf(index, '_search'),
      body: { _source: false, track_total_hits: false, ...body },
    },
    coverage.extend({ hits: z.object({ hits: z.array(hit) }) }),
  );
  requireWhole(index, reply);
  return reply.hits.hits;
}

export const within = (scope: Json, query: Json): Json => ({
  bool: { filter: scope, must: query },
});
