// The query that matches what a reader may read. It is made of term queries alone, so that it works
// without scripts, as the filter of a k-NN query, and as a role's document-level security.

import { z } from 'zod';
import {
  EVERYONE,
  MAX_CLAUSES,
  type Reader,
  READERS_FIELD,
  RULE_FIELD,
} from '../../../model/access';
import { KeelsyncError } from '../../../model/errors';
import type { Target } from '../../../model/target';
import { type Cluster, pathOf } from '../cluster';
import type { Index } from '../indexes';
import { childOf, fieldAt } from '../json';
import { anyOf, coverage, markedAs, requireWhole } from '../queries';
import type { Json } from '../vendor';

/**
 * A filter repeats the reader's principals for each clause that it looks at. While they are few, it
 * looks at this many whatever the index holds, so that it stays exact as permissions change.
 */
const SPARE_CLAUSES = 8;
const FEW_PRINCIPALS = 100;

/** How many clauses a filter looks at, and in how many of those for the names that they keep out. */
interface Reach {
  clauses: number;
  naming: number;
}

const inRule = (name: string): string => `${RULE_FIELD}.${name}`;
const exists = (field: string): Json => ({ exists: { field } });
const NOTHING = { match_none: {} };

/** A field that is analysed, or not indexed, would match other names than the reader's, or miss a denial. */
function requireExact({ name, mappings }: Index, { access }: Target): void {
  const rule = fieldAt(mappings, RULE_FIELD);
  const paths = [
    ...(access?.rows && fieldAt(mappings, READERS_FIELD) ? [READERS_FIELD] : []),
    ...Array.from({ length: rule ? MAX_CLAUSES : 0 }, (_, slot) => [
      inRule(`deny${slot}`),
      inRule(`allow${slot}`),
    ]).flat(),
  ];
  const wrong = paths.find((path) => {
    const {
      type,
      normalizer,
      index,
      ignore_above: longest = Infinity,
    } = fieldAt(mappings, path) ?? {};
    return (
      type !== 'keyword' || normalizer !== undefined || index === false || Number(longest) < 1024
    );
  });
  if (wrong === undefined) return;
  throw new KeelsyncError('operator', {
    code: 'ACCESS_UNMAPPED',
    message: `index ${name} does not map ${wrong} as a plain keyword, so no filter can be trusted on it`,
    remedy: 'Take that field out of mappings and index templates, then run keelsync rebuild.',
  });
}

async function reachOf(cluster: Cluster, index: Index | null): Promise<Reach> {
  if (!index || !childOf(fieldAt(index.mappings, RULE_FIELD) ?? {}, 'properties'))
    return { clauses: 0, naming: 0 };
  const most = z.object({ value: z.number().nullable() }).transform(({ value }) => value ?? 0);
  const aggs = {
    clauses: { max: { field: inRule('clauses') } },
    naming: { max: { field: inRule('naming') } },
  };
  const reply = await cluster.ask(
    index.name,
    {
      method: 'POST',
      path: pathOf(index.name, '_search'),
      body: { size: 0, track_total_hits: false, aggs },
    },
    coverage.extend({ aggregations: z.object({ clauses: most, naming: most }) }),
  );
  requireWhole(index.name, reply);
  return reply.aggregations;
}

/** The clauses that a reader fails. One that is beyond the filter's reach counts as failed. */
function failures({ principals, doubt }: Reader, reach: Reach): Json[] {
  const clauses = Math.min(reach.clauses, MAX_CLAUSES);
  const naming = doubt === undefined ? reach.naming : 0;
  const failed = Array.from({ length: clauses }, (_, slot) => {
    const [deny, allow] = [inRule(`deny${slot}`), inRule(`allow${slot}`)];
    const filter = slot < naming ? { terms: { [deny]: [EVERYONE, ...principals] } } : exists(deny);
    return { bool: { filter, must_not: { terms: { [allow]: principals } } } };
  });
  return [...failed, exists(inRule(`deny${clauses}`))];
}

export async function filterFor(
  cluster: Cluster,
  index: Index | null,
  target: Target,
  given: Reader[],
): Promise<Json> {
  const { own, rows, fixed } = target.access ?? {};
  // Whoever has left the list finds nothing at once, while documents still carry the earlier one.
  const readers = given.filter(
    ({ principals }) => !fixed || fixed.some((one) => principals.includes(one)),
  );
  if (!target.access || readers.length === 0) return NOTHING;
  if (index) requireExact(index, target);
  const used = own || fixed ? await reachOf(cluster, index) : null;
  const owner = [
    { term: { '_keelsync.connector': cluster.context.connectorId } },
    markedAs([target.ids]),
  ];
  const filters = readers.map((reader): Json => {
    const { principals } = reader;
    const spare = own && principals.length * readers.length <= FEW_PRINCIPALS ? SPARE_CLAUSES : 0;
    const reach = used && {
      clauses: Math.max(used.clauses, spare, 1),
      naming: Math.max(used.naming, spare),
    };
    return {
      bool: {
        filter: [
          ...owner,
          ...(rows ? [{ terms: { [READERS_FIELD]: principals } }] : []),
          ...(reach ? [exists(inRule('clauses'))] : []),
        ],
        ...(reach && { must_not: failures(reader, reach) }),
      },
    };
  });
  return filters.length === 1 ? (filters[0] as Json) : anyOf(...filters);
}

/** For a question without readers. A document keeps its rule for a while after `access` is turned off. */
export function unruled({ mappings }: Index, target: Target): Json {
  const ruled = [inRule('clauses'), READERS_FIELD].filter((path) => fieldAt(mappings, path));
  const own = markedAs([target.ids]);
  return ruled.length === 0 ? own : { bool: { filter: own, must_not: ruled.map(exists) } };
}
