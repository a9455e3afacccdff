// Who may read a document. A rule is a list of clauses, and a reader must pass every one of them.

import { hashOf } from './digest';

/** The member of a document that holds its rule. */
export const RULE_FIELD = '_keelsync_rule';
/** The member of a row that holds the principals which its `access` expression gave. */
export const READERS_FIELD = '_keelsync_readers';

/** Stands for all readers in a clause's `deny`. No principal is spelled like it. */
export const EVERYONE = '*';

/** An index has fields for each clause, so their number is fixed. */
export const MAX_CLAUSES = 32;

/** Keeps out whoever has a principal in `deny`, unless they also have one in `allow`. */
export interface Clause {
  allow: string[];
  deny: string[];
  /** Where it comes from, in words, such as a folder with its mode. It is not stored. */
  origin?: string;
}

/** Without any clause, it lets everyone in. */
export type Rule = Clause[];

/** One person, with every principal that stands for them, spelled as the rules spell it. */
export interface Reader {
  principals: string[];
  /** Set if they may have further principals. Every `deny` is then taken to name them. */
  doubt?: string;
}

/** Where the rules of a target's documents come from. A reader must pass all that are set. */
export interface Access {
  /** The source gives each item's rule. */
  own?: true;
  /** Each record carries `READERS_FIELD`. */
  rows?: true;
  /** The same list for every item. */
  fixed?: string[];
}

export function only(allow: string[], origin?: string): Clause {
  return { allow, deny: [EVERYONE], origin };
}

export function passes({ allow, deny }: Clause, { principals, doubt }: Reader): boolean {
  const names = (list: string[]): boolean => list.some((one) => principals.includes(one));
  const shut = deny.includes(EVERYONE) || (doubt === undefined ? names(deny) : deny.length > 0);
  return !shut || names(allow);
}

const sorted = (list: string[]): string[] => [...new Set(list)].sort();

function isWithin(part: string[], whole: string[]): boolean {
  const members = new Set(whole);
  return part.every((one) => members.has(one));
}

/** Whether whoever passes `strict` passes `loose` too. */
function implies(strict: Clause, loose: Clause): boolean {
  return (
    isWithin(strict.allow, loose.allow) &&
    (strict.deny.includes(EVERYONE) || isWithin(loose.deny, strict.deny))
  );
}

/**
 * The same readers in the fewest clauses that are easy to find, and in one spelling. Clauses that
 * name whom they keep out come first.
 */
export function simplified(rule: Rule): Rule {
  const denied = new Map<string, string[]>();
  for (const { allow, deny } of rule) {
    const key = JSON.stringify(sorted(allow));
    const effective = deny.filter((one) => !allow.includes(one));
    if (effective.length > 0) denied.set(key, [...(denied.get(key) ?? []), ...effective]);
  }
  const clauses = [...denied.keys()].sort().map((key): Clause => {
    const deny = denied.get(key) as string[];
    return {
      allow: JSON.parse(key) as string[],
      deny: deny.includes(EVERYONE) ? [EVERYONE] : sorted(deny),
    };
  });
  return clauses
    .filter((clause) => !clauses.some((other) => other !== clause && implies(other, clause)))
    .sort((a, b) => Number(a.deny.includes(EVERYONE)) - Number(b.deny.includes(EVERYONE)));
}

export function hashOfRule(rule: Rule): string {
  return hashOf(JSON.stringify(simplified(rule)));
}

/** An item's version that also changes with a rule, of which the item itself shows no sign. */
export function versionWithRule(version: string, ruleHash: string): string {
  return `${version}|${ruleHash}`;
}

/** What `versionWithRule` was given, so that a source can tell that only the rule has changed. */
export function versionOfContent(version: string | undefined): string | undefined {
  return version?.replace(/\|[^|]*$/, '');
}
