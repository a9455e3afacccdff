import { reachOf, type Route } from '../../../src/sources/neo4j/reach/index';
import type { Step } from '../../../src/sources/neo4j/reach/patterns';

const stepText = ({ types, direction, most }: Step) =>
  `${direction === 'in' ? '<' : ''}${types?.join('|') ?? '_'}${most ? `*${most}` : ''}${direction === 'out' ? '>' : ''}`;
const routeText = (route: Route) => (route === null ? '?' : route.map(stepText).join(' '));

/** Each node that the Cypher reads, as its route from `n` and its labels. `?` is no route. */
function nodesOf(cypher: string) {
  return reachOf({ cypher }).nodes.map(
    ({ route, labels }) => `${routeText(route)} (${labels?.join('|') ?? ''})`,
  );
}

test.each<[string, string[]]>([
  ['RETURN n { .*, total: (n.a - -n.b) < -(n.c), size: size(n.list) } AS doc', []],
  [`RETURN { a: '(n)-->(x)', b: "it\\"s (n)--(y)" } AS doc // MATCH (z)\n/* MATCH (w) */`, []],
  [
    'RETURN { a: [(n)-[:A]->(t:Tag) | t.x], b: [(t)-[:B|C]->(n) | t.x] } AS doc',
    ['A> (Tag)', '<B|C ()'],
  ],
  [
    'optional match (n)-[:A]->(order) with order, n, 1 as x match (order)<-[:B]-(b:`X y`:Z) return {} as doc',
    ['A> ()', 'A> <B (X y|Z)'],
  ],
  [
    'MATCH (n)-[:A]->(a) WITH a AS b WHERE b.x STARTS WITH "a" MATCH (b)--(c) RETURN {} AS doc',
    ['A> ()', 'A> _ ()'],
  ],
  [
    'RETURN { n: COUNT { (n)<-[:A]-(:User) }, l: COLLECT { MATCH (n)-[:B]->(b) RETURN b.x } } AS doc',
    ['<A (User)', 'B> ()'],
  ],
  [
    'CALL (n) { MATCH (n)-[:A]->(a) RETURN a UNION MATCH (n)-[:B]->(a) RETURN a } RETURN {} AS doc',
    ['A> ()', 'B> ()'],
  ],
  ['MATCH (n)-[:A*1..3]->(a:Top) RETURN {} AS doc', ['A*3> ()', 'A*3> (Top)']],
  ['MATCH (n)-[:A]->+(a:!Top) RETURN {} AS doc', ['A*any> ()', 'A*any> ()']],
  ['MATCH (n)-[r:A WHERE r.x]->(a WHERE (a)-[:B]->(:C)) RETURN {} AS doc', ['A> ()', 'A> B> (C)']],
  ['MATCH (n)\u2014[:A]\u2014\uff1e\\u0028a) RETURN {} AS doc', ['A> ()']],
])('the routes of %s are traced', (cypher, nodes) => expect(nodesOf(cypher)).toEqual(nodes));

test.each<[string, string]>([
  ['MATCH (c:Rate { code: n.code }) RETURN {} AS doc', '? (Rate)'],
  ['MATCH (n)-->(a), (c:Rate) RETURN {} AS doc', '? (Rate)'],
  ['RETURN { any: EXISTS { (:Rate) } } AS doc', '? (Rate)'],
  ['RETURN { a: [(n)-->(t) | 1], b: COLLECT { MATCH (t:Rate) RETURN 1 } } AS doc', '? (Rate)'],
  ['WITH n.x AS x MATCH (n:Rate) RETURN {} AS doc', '? (Rate)'],
  ['MATCH (n)-->(t) WITH *, head([]) AS t MATCH (t)-->(:Rate) RETURN {} AS doc', '? (Rate)'],
  ['MATCH (n)-->(t) RETURN { a: [t IN [] | [(t)-->(:Rate) | 1]] } AS doc', '? (Rate)'],
  ['CALL { MATCH (n:Rate) RETURN n.x AS x } RETURN {} AS doc', '? (Rate)'],
  ['CALL () { MATCH (n:Rate) RETURN n.x AS x } RETURN {} AS doc', '? (Rate)'],
  ['RETURN {} AS doc UNION ALL MATCH (n:Rate) RETURN {} AS doc', '? (Rate)'],
  ['MATCH (n) ((a)-[:A]->(b:Rate)){1,3} (c) RETURN {} AS doc', '? (Rate)'],
  ['CALL apoc.path.expand(n, "", "", 1, 2) YIELD path RETURN {} AS doc', '? ()'],
  ['RETURN { d: apoc.node.degree(n) } AS doc', '? ()'],
])('what %s reads without a route from n matters to every document', (cypher, node) =>
  expect(nodesOf(cypher)).toContain(node),
);

test('functions of the clock or of chance are found, and those of stored values are not', () => {
  const unsteady = (where: string) => reachOf({ where }).unsteady;
  for (const call of [
    'datetime()',
    'Date ( )',
    'timestamp()',
    'rand()',
    'date.realtime()',
    "date({timezone: 'Z'})",
    "date.truncate('day')",
  ])
    expect([call, unsteady(`n.x > (${call})`).length]).toEqual([call, 1]);
  expect(
    unsteady(
      "date(n.x) > date({year: 2020}) AND date.truncate('day', n.x) = n.date AND n.y = 'rand()'",
    ),
  ).toEqual([]);
});
