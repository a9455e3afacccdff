// Renders the documents of a target that has permissions. A document whose rule alone has changed
// is taken from the sink and given the new one, so that nothing is parsed or embedded.

import {
  type Access,
  hashOfRule,
  MAX_CLAUSES,
  only,
  type Rule,
  simplified,
} from '../../model/access';
import { hashOf, type Marks, marksOf } from '../../model/digest';
import type { ReadResult } from '../../model/source';
import { withoutRule, withRule } from '../../model/stored-rule';
import type { Target } from '../../model/target';
import type { LedgerRow } from '../../state/ledger';
import type { Job } from '../job/job';
import { distrusted, type Item, mapAnswers } from './reading';
import { render, type Rendered } from './render';

type Options = Parameters<typeof render>[4];

/** Both are null for a row that carries all that decides who may read it. */
export interface Ruling {
  rule: Rule | null;
  hash: string | null;
}

/** The rule that an item's document must have, or why it can have none. */
export function rulingOf(
  access: Access | undefined,
  result: ReadResult,
): Ruling | { failure: string } {
  const given = access?.own ? result.rule : access?.fixed ? [only(access.fixed)] : null;
  if (given === null) return { rule: null, hash: null };
  if (given === undefined) return { failure: 'the source did not say who may read it' };
  const rule = simplified(given);
  if (rule.length <= MAX_CLAUSES) return { rule, hash: hashOfRule(rule) };
  return {
    failure: `${rule.length} separate permissions guard it, and an index holds ${MAX_CLAUSES}; move it higher up`,
  };
}

/** A document's `hash` mark covers its rule, unless it is the source's own, whose digests must agree. */
export function ruledHash(hash: number, ruling: Ruling, result: ReadResult): number {
  const own = result.status === 'found' && 'marks' in result.content && result.content.marks;
  return own || ruling.hash === null ? hash : (hash ^ parseInt(ruling.hash.slice(0, 8), 16)) >>> 0;
}

function ruled(fate: Rendered, ruling: Ruling, result: ReadResult): Rendered {
  const { rule, hash: ruleHash } = ruling;
  if (fate.action === 'keep') return { ...fate, entry: fate.entry && { ...fate.entry, ruleHash } };
  if (fate.action !== 'put' || rule === null) return fate;
  const json = withRule(fate.json, rule);
  const marks: Marks = { ...fate.marks, hash: ruledHash(fate.marks.hash, ruling, result) };
  const entry = fate.entry && { ...fate.entry, ...marks, ruleHash, bodyHash: hashOf(json) };
  return { ...fate, json, marks, entry };
}

interface Outdated {
  item: Item;
  known: LedgerRow;
  fate: Extract<Rendered, { action: 'keep' }>;
}

/** By id: each document without its rule, if the sink holds it exactly as the ledger recorded it. */
async function reused(
  job: Job,
  target: Target,
  outdated: Outdated[],
): Promise<Map<string, Rendered>> {
  const fates = new Map<string, Rendered>();
  if (outdated.length === 0 || job.source.yields !== 'documents') return fates;
  const fetched = await job.sink.fetch(
    target,
    outdated.map(({ item }) => item.id),
    { bodies: true },
  );
  const bodies = new Map(fetched.map(({ id, json }) => [id, json]));
  for (const { item, known, fate } of outdated) {
    const json = bodies.get(item.id);
    if (json === undefined || hashOf(json) !== known.bodyHash) continue;
    const marks = marksOf(item.key as string, known.contentHash as string);
    fates.set(item.id, {
      action: 'put',
      json: withoutRule(json),
      marks,
      entry: fate.entry ?? known,
    });
  }
  return fates;
}

export async function renderRuled(
  job: Job,
  target: Target,
  given: Item[],
  answers: ReadResult[],
  options: Options,
): Promise<Rendered[]> {
  const rulings = answers.map((result) => rulingOf(target.access, result));
  const isOutdated = (at: number): boolean => {
    const ruling = rulings[at] as (typeof rulings)[number];
    return 'hash' in ruling && ruling.hash !== (given[at]?.known?.ruleHash ?? null);
  };
  const results = answers.map((result, at): ReadResult => {
    const ruling = rulings[at] as (typeof rulings)[number];
    const present = result.status === 'found' || result.status === 'unchanged';
    return present && 'failure' in ruling
      ? { key: result.key, status: 'failed', reason: ruling.failure }
      : result;
  });
  // A record that is in hand costs less to render again than to fetch.
  const items = given.map((item, at) =>
    job.source.yields === 'records' && results[at]?.status === 'found' && isOutdated(at)
      ? distrusted(item)
      : item,
  );
  const fates = await render(job, target, items, results, options);

  const outdated = items.flatMap((item, at): Outdated[] => {
    const fate = fates[at] as Rendered;
    return fate.action === 'keep' && item.known && isOutdated(at)
      ? [{ item, known: item.known, fate }]
      : [];
  });
  // Their versions had reason to change, so they are no sign of an unstable marker.
  options.counts.touched -= outdated.filter(
    ({ known, fate }) => known.version && fate.entry && fate.entry.version !== known.version,
  ).length;
  const copies = await reused(job, target, outdated);

  const lost = new Map(
    outdated.flatMap(({ item }) =>
      copies.has(item.id) ? [] : [[item.key, distrusted(item)] as const],
    ),
  );
  const remade = new Map(
    await mapAnswers(job, target, [...lost.values()], async (answer) => {
      const item = lost.get(answer.key) as Item;
      // Without its ledger row, it cannot be kept as it is a second time.
      const [fate] = await renderRuled(job, target, [{ ...item, known: null }], [answer], options);
      return [item.id, fate as Rendered] as const;
    }),
  );
  return items.map(
    ({ id }, at) =>
      remade.get(id) ??
      ruled(
        copies.get(id) ?? (fates[at] as Rendered),
        rulings[at] as Ruling,
        results[at] as ReadResult,
      ),
  );
}
