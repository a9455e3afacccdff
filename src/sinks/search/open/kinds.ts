// The kinds of value that a field of an open target can be mapped for.

import { typeOf } from '../json';
import { partsOf } from '../../../model/raw-json';
import type { Json } from '../vendor';

/** Of two kinds that suit as many values, the earlier is chosen. */
const KINDS = ['date', 'double', 'long', 'boolean', 'text', 'object'] as const;

export type Kind = (typeof KINDS)[number];

const DATE = String.raw`"\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])(?:T(?:[01]\d|2[0-3])(?::[0-5]\d){2}(?:\.\d{1,9})?(?:Z|[+-]\d\d:\d\d)?)?"`;
/** A longer whole number is more than a double can tell from its neighbours. */
const DOUBLE = String.raw`-?\d{1,15}(?:\.\d{1,40})?(?:[eE][+-]?\d\d?)?`;
const BOOLEAN = 'true|false';

/** The JSON values that a field of each kind indexes as they are, as regular expressions. */
export const TAKES: Record<Exclude<Kind, 'object'>, string> = {
  date: DATE,
  double: DOUBLE,
  long: String.raw`-?(?:\d{1,18}|[1-8]\d{18}|9[01]\d{17})`,
  boolean: BOOLEAN,
  text: String.raw`"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*|${BOOLEAN}`,
};

const TESTS = new Map(
  Object.entries(TAKES).map(([kind, pattern]) => [kind as Kind, new RegExp(`^(?:${pattern})$`)]),
);

/** The values of a field, which are its elements if it is a list. Null is no value. */
export function valuesOf(json: string): string[] {
  if (json.startsWith('[')) return partsOf(json).flatMap((part) => valuesOf(part.trim()));
  return json === 'null' ? [] : [json];
}

export function takes(kind: Kind, value: string): boolean {
  if (kind === 'text' && value.startsWith('"')) return true;
  return TESTS.get(kind)?.test(value) ?? value.startsWith('{');
}

/** Counts a value for each kind that suits it. Text would take any scalar, and suits only a string. */
export function vote(votes: Map<Kind, number>, value: string): void {
  for (const kind of KINDS) {
    const suits = kind === 'text' ? value.startsWith('"') : takes(kind, value);
    if (suits) votes.set(kind, (votes.get(kind) ?? 0) + 1);
  }
}

/** Only a number that no field holds exactly gets no vote. */
export function winnerOf(votes: Map<Kind, number>): Kind {
  const most = Math.max(...votes.values());
  return KINDS.find((kind) => votes.get(kind) === most) ?? 'double';
}

/** Undefined for a mapping that only a user can have chosen. */
export function kindOfMapping(mapping: Json): Kind | undefined {
  const type = typeOf(mapping);
  if (TESTS.has(type as Kind)) return type as Kind;
  return ['flat_object', 'flattened'].includes(type) || mapping.enabled === false
    ? 'object'
    : undefined;
}
