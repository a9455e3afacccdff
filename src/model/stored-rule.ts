// How a document spells its rule. Each clause has fields of its own, because a nested query, which
// could take any number of them, cannot be the filter of a k-NN query over nested chunks.

import { z } from 'zod';
import { EVERYONE, MAX_CLAUSES, READERS_FIELD, type Rule, RULE_FIELD } from './access';
import { membersOf, withMember, withoutMember } from './raw-json';
import type { Field } from './target';

/**
 * Every rule fills this many `allow` fields, with `EVERYONE` where it has no clause. A filter can then
 * require a term in each, which is several times as fast as ruling out the documents that fail one.
 */
export const FILLED_SLOTS = 4;

export const slots = (length: number): number[] => Array.from({ length }, (_, slot) => slot);

/** A clause that shuts out everyone else is an `allow`. One that names whom is a `deny` with its `except`. */
export const RULE_LISTS = slots(MAX_CLAUSES).flatMap((slot) =>
  ['allow', 'deny', 'except'].map((list) => `${list}${slot}`),
);

/** `allows` and `denies` count the two kinds of clause. */
export const RULE_TYPE: Field = {
  type: 'object',
  fields: {
    allows: { type: 'integer' },
    denies: { type: 'integer' },
    ...Object.fromEntries(
      RULE_LISTS.map((name): [string, Field] => [name, { type: 'keyword', filterOnly: true }]),
    ),
  },
};

const names = z.array(z.string());
const count = z.int().min(0).max(MAX_CLAUSES);
const storedRule = z.looseObject({ allows: count, denies: count });

/** The rule must be simplified, and the document must have none yet. */
export function withRule(json: string, rule: Rule): string {
  const allows = rule.filter(({ deny }) => deny.includes(EVERYONE));
  const denies = rule.filter((clause) => !allows.includes(clause));
  const stored: Record<string, unknown> = { allows: allows.length, denies: denies.length };
  for (const slot of slots(Math.max(FILLED_SLOTS, allows.length)))
    stored[`allow${slot}`] = allows[slot]?.allow ?? [EVERYONE];
  for (const [slot, { deny, allow }] of denies.entries())
    Object.assign(stored, { [`deny${slot}`]: deny, [`except${slot}`]: allow });
  return withMember(json, RULE_FIELD, JSON.stringify(stored));
}

export const withoutRule = (json: string): string => withoutMember(json, RULE_FIELD);

function memberOf(json: string, name: string): unknown {
  return JSON.parse(membersOf(json).get(name) ?? 'null');
}

/** Null if the document has none. */
export function ruleIn(json: string): Rule | null {
  const stored = storedRule.safeParse(memberOf(json, RULE_FIELD)).data;
  if (!stored) return null;
  const list = (name: string): string[] | undefined => names.safeParse(stored[name]).data;
  return [
    ...slots(stored.denies).map((slot) => ({
      deny: list(`deny${slot}`) ?? [EVERYONE],
      allow: list(`except${slot}`) ?? [],
    })),
    ...slots(stored.allows).map((slot) => ({
      deny: [EVERYONE],
      allow: list(`allow${slot}`) ?? [],
    })),
  ];
}

/** The principals of a row. An index takes one text for a list of it, and passes over nulls. */
export function readersIn(json: string): string[] {
  return ([memberOf(json, READERS_FIELD)].flat(Infinity) as unknown[]).filter(
    (one) => typeof one === 'string',
  );
}
