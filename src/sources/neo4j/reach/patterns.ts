// Reads one path pattern, such as (n)-[:TAGGED]->(t:Tag), from Cypher's tokens.

import { is, nameOf, type Token, wordOf } from './tokens';

/** What matches has at least one of these labels or types. Null if it may have any. */
export type Names = string[] | null;

export interface Step {
  types: Names;
  direction: 'out' | 'in' | 'both';
  /** Set for a step of variable length, which is taken to be from none up to this many. */
  most?: number | 'any';
}

export interface NodePattern {
  variable: string | undefined;
  labels: Names;
}

export interface Chain {
  nodes: NodePattern[];
  /** Each leads from the node at its index to the next. */
  steps: Step[];
  /** The insides of its nodes and relationships, whose maps and conditions may hold patterns too. */
  insides: Token[][];
  /** The index of the token behind it. */
  end: number;
}

/** A node's or a relationship's tokens, up to its map or its condition. */
function headOf(items: Token[]): Token[] {
  const end = items.findIndex(
    (token, at) => is(token, '{') || (wordOf(token) === 'WHERE' && !is(items[at - 1], ':|&!')),
  );
  return end === -1 ? items : items.slice(0, end);
}

function namesIn(head: Token[]): Names {
  const start = head.findIndex((token) => is(token, ':'));
  const expression = head.slice(start);
  // With a negation, a wildcard or a computed name, no list of names says what can match.
  const isPlain = start !== -1 && expression.every((token) => is(token, ':|&') || nameOf(token));
  return isPlain ? expression.flatMap((token) => nameOf(token) ?? []) : null;
}

function nodeOf({ items }: Token): NodePattern {
  const head = headOf(items);
  // In (IS Label), the first word is no variable.
  const isNamed = !(wordOf(head[0]) === 'IS' && nameOf(head[1]));
  return { variable: isNamed ? nameOf(head[0]) : undefined, labels: namesIn(head) };
}

/** The upper bound in the tokens of `*1..3` or of `{1,3}`. */
function boundOf(tokens: Token[]): number | 'any' {
  const last = tokens.at(-1);
  return last?.kind === 'value' && /^\d{1,6}$/.test(last.text) ? Number(last.text) : 'any';
}

/** The relationship at `start`, if a node follows it, with the index of that node. */
function stepAt(
  tokens: Token[],
  start: number,
): { step: Step; inside: Token[]; next: number } | null {
  let at = start;
  const take = (signs: string): Token | undefined =>
    is(tokens[at], signs) ? tokens[at++] : undefined;
  const left = take('<');
  if (!take('-')) return null;
  const inside = take('[')?.items ?? [];
  if (!take('-')) return null;
  const right = take('>');
  const quantifier = take('+*{');
  if (!is(tokens[at], '(')) return null;

  const head = headOf(inside);
  const star = head.findIndex((token) => is(token, '*'));
  const step: Step = {
    types: namesIn(star === -1 ? head : head.slice(0, star)),
    direction: !left === !right ? 'both' : right ? 'out' : 'in',
  };
  if (star !== -1) step.most = boundOf(head.slice(star));
  if (quantifier) step.most = boundOf(quantifier.items);
  return { step, inside, next: at };
}

/** The pattern that starts with the parentheses at `start`. It may be a single node. */
export function chainAt(tokens: Token[], start: number): Chain {
  const chain: Chain = { nodes: [], steps: [], insides: [], end: start };
  for (let at = start; ;) {
    const node = tokens[at] as Token;
    chain.nodes.push(nodeOf(node));
    chain.insides.push(node.items);
    const found = stepAt(tokens, at + 1);
    if (!found) return { ...chain, end: at + 1 };
    chain.steps.push(found.step);
    chain.insides.push(found.inside);
    at = found.next;
  }
}
