// Finds which nodes and relationships a projection's Cypher can read, and by which routes from its
// node `n`. It errs on one side only: what it cannot trace to `n` is taken to matter to every document.

import type { ProjectionConfig } from '../config';
import { callAt } from './functions';
import { type Chain, chainAt, type Names, type Step } from './patterns';
import { is, nameOf, splitAtCommas, type Token, tokensOf, wordOf } from './tokens';

/** The steps from `n` to a node. Null for a node that is found in some other way. */
export type Route = Step[] | null;

export interface Reach {
  /** The nodes other than `n`. */
  nodes: { labels: Names; route: Route }[];
  /** Each with the route to the end at which its step begins. */
  relationships: { step: Step; route: Route }[];
  /** The functions whose results change while the graph stands. */
  unsteady: string[];
}

/** The variables that are known to hold a node. To forget one is safe, and to keep a stale one is not. */
type Scope = Map<string, Route>;

const CLAUSES = new Set(
  'MATCH OPTIONAL WHERE WITH RETURN UNWIND CALL UNION NEXT ORDER SKIP OFFSET LIMIT USING LET FILTER'.split(
    ' ',
  ),
);

function clauseAt(tokens: Token[], at: number): string | null {
  const word = wordOf(tokens[at]);
  const [twoBefore, before, after] = [tokens[at - 2], tokens[at - 1], tokens[at + 1]];
  if (!CLAUSES.has(word) || (word === 'ORDER' && wordOf(after) !== 'BY')) return null;
  // Cypher reserves no word, so each of these may also be a variable, a property or a label.
  const isName =
    is(before, '.:$,') ||
    is(after, ':=,') ||
    // After one of these comes an expression, unless it is itself a property's name, or part of a UNION.
    (['WITH', 'RETURN', 'DISTINCT', 'AS'].includes(wordOf(before)) &&
      !is(twoBefore, '.:') &&
      wordOf(twoBefore) !== 'UNION');
  const isOperator = word === 'WITH' && ['STARTS', 'ENDS'].includes(wordOf(before));
  return isName || isOperator ? null : word;
}

/** What a WITH or a RETURN with these items leaves of a scope. */
function projected(scope: Scope, tokens: Token[]): Scope {
  const items = splitAtCommas(wordOf(tokens[0]) === 'DISTINCT' ? tokens.slice(1) : tokens);
  const next: Scope = new Map(is(items[0]?.[0], '*') ? scope : []);
  for (const item of items) {
    const alias = wordOf(item.at(-2)) === 'AS' ? nameOf(item.at(-1)) : undefined;
    const bare = item.length === (alias === undefined ? 1 : 3) ? nameOf(item[0]) : undefined;
    const route = bare === undefined ? undefined : scope.get(bare);
    if (route !== undefined) next.set(alias ?? (bare as string), route);
    else if (alias !== undefined) next.delete(alias);
  }
  return next;
}

/** A list comprehension, a quantifier or `reduce` may give an outer variable's name to its own. */
function withoutShadowed(scope: Scope, tokens: Token[]): Scope {
  const inner = new Map(scope);
  for (const [first, second] of splitAtCommas(tokens)) {
    if (wordOf(second) === 'IN' || is(second, '=')) inner.delete(nameOf(first) ?? '');
  }
  return inner;
}

function reversed(step: Step): Step {
  return { ...step, direction: ({ out: 'in', in: 'out', both: 'both' } as const)[step.direction] };
}

function addChain(reach: Reach, scope: Scope, { nodes, steps }: Chain): void {
  const known = nodes.map(({ variable }) =>
    variable === undefined ? undefined : scope.get(variable),
  );
  const lengths = known.map((route) => route?.length ?? Infinity);
  const anchor = lengths.indexOf(Math.min(...lengths));

  function addNode(at: number, route: Route): void {
    const { variable, labels } = nodes[at] ?? { labels: null };
    if (known[at] !== undefined) return;
    reach.nodes.push({ labels, route });
    if (variable !== undefined) scope.set(variable, route);
  }

  addNode(anchor, null);
  for (const way of [1, -1]) {
    let route = known[anchor] ?? null;
    for (let at = anchor + way; nodes[at]; at += way) {
      const step = way === 1 ? (steps[at - 1] as Step) : reversed(steps[at] as Step);
      const onward = route && [...route, step];
      // Along a step of variable length lie nodes of any label, and it may go on from each.
      reach.relationships.push({ step, route: step.most === undefined ? route : onward });
      if (step.most !== undefined) reach.nodes.push({ labels: null, route: onward });
      addNode(at, onward);
      route = onward;
    }
  }
}

function addEverything(reach: Reach): void {
  reach.nodes.push({ labels: null, route: null });
  reach.relationships.push({ step: { types: null, direction: 'both' }, route: null });
}

/** `patterns` starts where parentheses are patterns. `subquery` sees only what its first WITH imports. */
type Kind = 'plain' | 'patterns' | 'subquery';

function walkGroup(
  reach: Reach,
  scope: Scope,
  tokens: Token[],
  at: number,
  matching: boolean,
): void {
  const group = tokens[at] as Token;
  const [before, twoBefore] = [tokens[at - 1], tokens[at - 2]];
  if (!is(group, '{')) {
    const call = is(group, '(') ? callAt(tokens, at) : null;
    if (call?.dependsOn === 'unsteady') reach.unsteady.push(call.name);
    if (call?.dependsOn === 'graph') addEverything(reach);
    walk(reach, withoutShadowed(scope, group.items), group.items, matching ? 'patterns' : 'plain');
  } else if (wordOf(before) === 'CALL') walk(reach, scope, group.items, 'subquery');
  else if (wordOf(twoBefore) === 'CALL' && before)
    walk(reach, projected(scope, before.items), group.items, 'plain');
  else
    walk(
      reach,
      scope,
      group.items,
      ['EXISTS', 'COUNT'].includes(wordOf(before)) ? 'patterns' : 'plain',
    );
}

function walk(reach: Reach, outer: Scope, tokens: Token[], kind: Kind): void {
  const scopeFrom = (at: number): Scope =>
    new Map(kind === 'subquery' && wordOf(tokens[at]) !== 'WITH' ? [] : outer);
  let scope = scopeFrom(0);
  let matching = kind === 'patterns';
  /** Where the items of an unfinished WITH or RETURN begin. */
  let itemsAt: number | null = null;

  for (let at = 0; at < tokens.length; at++) {
    const token = tokens[at] as Token;
    const clause = clauseAt(tokens, at);
    if (clause !== null) {
      if (itemsAt !== null) scope = projected(scope, tokens.slice(itemsAt, at));
      itemsAt = clause === 'WITH' || clause === 'RETURN' ? at + 1 : null;
      matching = clause === 'MATCH';
      if (clause === 'UNION')
        scope = scopeFrom(at + (['ALL', 'DISTINCT'].includes(wordOf(tokens[at + 1])) ? 2 : 1));
      if (clause === 'CALL' && !is(tokens[at + 1], '({')) addEverything(reach);
    }
    if (token.kind !== 'group') continue;

    const holdsPath = is(token.items[0], '(') || is(token.items[1], '=');
    const chain = is(token, '(') && !holdsPath ? chainAt(tokens, at) : null;
    if (chain && (matching || chain.steps.length > 0)) {
      addChain(reach, scope, chain);
      for (const inside of chain.insides) walk(reach, scope, inside, 'plain');
      at = chain.end - 1;
    } else walkGroup(reach, scope, tokens, at, matching);
  }
}

export function reachOf({ where, cypher }: Pick<ProjectionConfig, 'where' | 'cypher'>): Reach {
  const reach: Reach = { nodes: [], relationships: [], unsteady: [] };
  const scope: Scope = new Map([['n', []]]);
  walk(reach, scope, tokensOf(where ?? ''), 'plain');
  // This is how the projection's query wraps it.
  walk(reach, scope, tokensOf(`WITH n\n${cypher ?? ''}`), 'subquery');
  return reach;
}
