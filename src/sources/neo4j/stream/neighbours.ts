// Finds the documents that show a changed neighbour or relationship, by walking a projection's
// routes backwards in the graph as it is now. If a part of a route has gone since the change, that
// was a change too, and it leads to the same documents.

import { hashOf } from '../../../model/digest';
import type { Key } from '../../../model/target';
import type { ProjectionConfig } from '../config';
import { keyColumns, type NodeRow, quote } from '../cypher';
import type { Graph, Query } from '../graph';
import { keyOrStandIn } from '../keys';
import type { Reach, Route } from '../reach/index';
import type { Names, Step } from '../reach/patterns';
import type { Change } from './log';

/** More keys than this are left to the backlog, so that they do not hold up other changes. */
const MAX_DIRECT_KEYS = 2000;

/** The token for all nodes of a projection. Any other is a route's name, a space and an element id. */
const EVERY_NODE = '*';

export interface Watched {
  projection: ProjectionConfig;
  reach: Reach;
}

const nameOfRoute = (route: Route): string => hashOf(JSON.stringify(route));

function shares(wanted: Names, ...lists: (string | null)[][]): boolean {
  return wanted === null || wanted.some((name) => lists.some((list) => list.includes(name)));
}

function backwards({ types, direction, most }: Step): string {
  const length = most === undefined ? '' : `*0..${most === 'any' ? '' : most}`;
  const inside = `[${types ? `:${types.map(quote).join('|')}` : ''}${length}]`;
  const arrow = { out: `<-${inside}-`, in: `-${inside}->`, both: `-${inside}-` }[direction];
  // Going on from distinct nodes keeps the work to the number of nodes, not of paths.
  return `MATCH (n)${arrow}(earlier) WITH DISTINCT earlier AS n`;
}

/** It ignores `where`, since a change may have made a node stop meeting it. */
function rootsOf(
  projection: ProjectionConfig,
  route: Step[],
  elements: Iterable<string>,
  limit = '',
): Query {
  const text = [
    'MATCH (n) WHERE elementId(n) IN $elements',
    ...route.toReversed().map(backwards),
    `WITH n WHERE n:${quote(projection.label)} RETURN ${keyColumns(projection)} ${limit}`,
  ];
  return { text: text.join('\n'), parameters: { elements: [...elements] } };
}

/** The routes that the changes lie on, each with the nodes at its end. */
function touchedRoutes(
  { nodes, relationships }: Reach,
  changes: Change[],
): Map<string, { route: Route; elements: Set<string> }> {
  const touched = new Map<string, { route: Route; elements: Set<string> }>();
  function add(route: Route, elements: (string | null)[]): void {
    if (elements.length === 0) return;
    const name = nameOfRoute(route);
    const entry = touched.get(name) ?? { route, elements: new Set<string>() };
    for (const element of elements) if (element !== null) entry.elements.add(element);
    touched.set(name, entry);
  }

  for (const { labels, route } of nodes) {
    const own = changes.filter(
      (one) => one.kind === 'n' && shares(labels, one.labels, one.labelsBefore, one.labelsAfter),
    );
    add(
      route,
      own.map(({ element }) => element),
    );
  }
  for (const { step, route } of relationships) {
    const own = changes.filter(({ kind, type }) => kind === 'r' && shares(step.types, [type]));
    add(
      route,
      own.flatMap(
        ({ start, end }) => ({ out: [start], in: [end], both: [start, end] })[step.direction],
      ),
    );
  }
  return touched;
}

export async function throughNeighbours(
  graph: Graph,
  { projection, reach }: Watched,
  changes: Change[],
): Promise<{ keys: Key[]; fanOuts: string[] }> {
  const found = { keys: [] as Key[], fanOuts: [] as string[] };
  for (const [name, { route, elements }] of touchedRoutes(reach, changes)) {
    if (route === null) {
      found.fanOuts.push(EVERY_NODE);
      continue;
    }
    const rows = await graph.rows<NodeRow>(
      rootsOf(projection, route, elements, `LIMIT ${MAX_DIRECT_KEYS + 1}`),
    );
    if (rows.length <= MAX_DIRECT_KEYS) found.keys.push(...rows.map(keyOrStandIn));
    else found.fanOuts.push(...[...elements].map((element) => `${name} ${element}`));
  }
  return found;
}

export async function* expandTokens(
  graph: Graph,
  { projection, reach }: Watched,
  tokens: string[],
): AsyncGenerator<Key[]> {
  const queries: Query[] = [];
  if (tokens.includes(EVERY_NODE)) {
    queries.push({ text: `MATCH (n:${quote(projection.label)}) RETURN ${keyColumns(projection)}` });
  } else {
    const routes = new Map(
      [...reach.nodes, ...reach.relationships].map(({ route }) => [nameOfRoute(route), route]),
    );
    for (const [name, route] of routes) {
      const elements = tokens.flatMap((token) =>
        token.startsWith(`${name} `) ? token.slice(name.length + 1) : [],
      );
      if (route !== null && elements.length > 0) queries.push(rootsOf(projection, route, elements));
    }
  }
  for (const query of queries) {
    for await (const rows of graph.pages<NodeRow>(query)) yield rows.map(keyOrStandIn);
  }
}
