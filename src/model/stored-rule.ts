// How a document spells its rule. Each clause has fields of its own, because a nested query, which
// could take any number of them, cannot be the filter of a k-NN query over nested chunks.

import { z } from 'zod';
import { EVERYONE, MAX_CLAUSES, READERS_FIELD, type Rule, RULE_FIELD } from './access';
import { membersOf, withMember, withoutMember } from './raw-json';
import type { Field, Fields } from './target';

const SLOTS = Array.from({ length: MAX_CLAUSES }, (_, slot) => slot);

/** `clauses` counts them all, and `naming` the first ones, which name whom they keep out. */
export const RULE_TYPE: Field = {
  type: 'object',
  fields: {
    clauses: { type: 'integer' },
    naming: { type: 'integer' },
    ...(Object.fromEntries(
      SLOTS.flatMap((slot) => [`deny${slot}`, `allow${slot}`]).map((name) => [
        name,
        { type: 'keyword' },
      ]),
    ) as Fields),
  },
};

const names = z.array(z.string());
const storedRule = z.object({ clauses: z.int().max(MAX_CLAUSES) }).catchall(names.or(z.int()));

/** The rule must be simplified, and the document must have none yet. */
export function withRule(json: string, rule: Rule): string {
  const stored = Object.fromEntries([
    ['clauses', rule.length],
    ['naming', rule.filter(({ deny }) => !deny.includes(EVERYONE)).length],
    ...rule.flatMap(({ deny, allow }, slot) => [
      [`deny${slot}`, deny],
      [`allow${slot}`, allow],
    ]),
  ]) as object;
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
  return SLOTS.slice(0, stored.clauses).map((slot) => ({
    deny: names.catch([EVERYONE]).parse(stored[`deny${slot}`]),
    allow: names.catch([]).parse(stored[`allow${slot}`]),
  }));
}

/** The principals of a row. An index takes one text for a list of it, and passes over nulls. */
export function readersIn(json: string): string[] {
  return ([memberOf(json, READERS_FIELD)].flat(Infinity) as unknown[]).filter(
    (one) => typeof one === 'string',
  );
}
