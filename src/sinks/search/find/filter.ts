// The query that matches what a reader may read. It is made of term queries alone, so that it works
// without scripts, as the filter of a k-NN query, and as a role's document-level security.

import picomatch from 'picomatch';
import { z } from 'zod';
import {
  EVERYONE,
  MAX_CLAUSES,
  type Reader,
  READERS_FIELD,
  RULE_FIELD,
} from '../../../model/access';
import { KeelsyncError } from '../../../model/errors';
import { FILLED_SLOTS, RULE_LISTS, slots } from '../../../model/stored-rule';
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

/** How many clauses of each kind a filter looks at. */
interface Reach {
  allows: number;
  denies: number;
}

const inRule = (name: string): string => `${RULE_FIELD}.${name}`;
const exists = (field: string): Json => ({ exists: { field } });
const NOTHING = { match_none: {} };

const patterns = z.array(z.string()).catch([]);

function isDropped(mappings: Json, field: string): boolean {
  const { includes, excludes } = childOf(mappings, '_source') ?? {};
  const covers = (pattern: string): boolean => picomatch.isMatch(field, pattern);
  const kept = patterns.parse(includes);
  return (
    (kept.length > 0 && !kept.some(covers)) ||
    patterns.parse(excludes).some((pattern) => covers(pattern) || pattern.startsWith(`${field}.`))
  );
}

/** A field that is analysed, or not indexed, would match other names than the reader's, or miss a denial. */
function requireExact({ name, mappings }: Index, { access }: Target): void {
  const rule = fieldAt(mappings, RULE_FIELD);
  const paths = [
    ...(access?.rows && fieldAt(mappings, READERS_FIELD) ? [READERS_FIELD] : []),
    ...(rule ? RULE_LISTS.map(inRule) : []),
  ];
  const dropped = [RULE_FIELD, READERS_FIELD].find((field) => isDropped(mappings, field));
  if (dropped !== undefined) {
    throw new KeelsyncError('operator', {
      code: 'ACCESS_UNMAPPED',
      message: `index ${name} leaves ${dropped} out of _source, so a document cannot be hidden once it is there`,
      remedy:
        'Take it out of _source.excludes, or add it to _source.includes, then run keelsync rebuild.',
    });
  }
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
    return { allows: 0, denies: 0 };
  const most = z
    .object({ value: z.number().nullable() })
    .transform(({ value }) => Math.min(value ?? 0, MAX_CLAUSES));
  const aggs = {
    allows: { max: { field: inRule('allows') } },
    denies: { max: { field: inRule('denies') } },
  };
  const reply = await cluster.ask(
    index.name,
    {
      method: 'POST',
      path: pathOf(index.name, '_search'),
      body: { size: 0, track_total_hits: false, aggs },
    },
    coverage.extend({ aggregations: z.object({ allows: most, denies: most }) }),
  );
  requireWhole(index.name, reply);
  return reply.aggregations;
}

/** What a document's rule must and must not have. A clause that is beyond the filter's reach counts as failed. */
function ruleTest(
  { principals, doubt }: Reader,
  { allows, denies }: Reach,
): { filter: Json[]; must_not: Json[] } {
  const has = (list: string, slot: number, terms = principals): Json => ({
    terms: { [inRule(list + slot)]: terms },
  });
  const uses = (list: string, slot: number): Json => exists(inRule(list + slot));
  const unless = (filter: Json, excuse: Json): Json => ({ bool: { filter, must_not: excuse } });
  const filled = slots(FILLED_SLOTS);
  return {
    filter: filled.map((slot) =>
      has('allow', slot, slot < allows ? [EVERYONE, ...principals] : [EVERYONE]),
    ),
    must_not: [
      ...slots(allows)
        .slice(FILLED_SLOTS)
        .map((slot) => unless(uses('allow', slot), has('allow', slot))),
      uses('allow', Math.max(allows, FILLED_SLOTS)),
      ...slots(denies).map((slot) =>
        unless(doubt === undefined ? has('deny', slot) : uses('deny', slot), has('except', slot)),
      ),
      uses('deny', denies),
    ],
  };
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
    const test =
      used &&
      ruleTest(reader, {
        allows: Math.max(used.allows, spare, 1),
        denies: Math.max(used.denies, spare),
      });
    const ofRow = rows ? [{ terms: { [READERS_FIELD]: principals } }] : [];
    return { bool: { ...test, filter: [...owner, ...ofRow, ...(test?.filter ?? [])] } };
  });
  return filters.length === 1 ? (filters[0] as Json) : anyOf(...filters);
}

/** For a question without readers. A document keeps its rule for a while after `access` is turned off. */
export function unruled({ mappings }: Index, target: Target): Json {
  const ruled = [inRule('allows'), READERS_FIELD].filter((path) => fieldAt(mappings, path));
  const own = markedAs([target.ids]);
  return ruled.length === 0 ? own : { bool: { filter: own, must_not: ruled.map(exists) } };
}
