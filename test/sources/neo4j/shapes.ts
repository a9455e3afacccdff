// Projections of each way to reach other nodes, and the edits that a random history is made of.

import type { Projection } from './graph';

const sorted = (list: string) => `COLLECT { ${list} AS value ORDER BY value }`;
export const SHAPES: Projection[] = [
  { name: 'plain' },
  { name: 'keyed', key: 'a', where: 'n.v % 4 <> 0 OR (n)-[:R]->(:Tag)' },
  {
    name: 'near',
    key: ['a', 'b'],
    cypher: `RETURN { tags: ${sorted('MATCH (n)-[r:R]->(t:Tag) RETURN t.v + r.v')}, links: COUNT { (n)-[:S]-() } } AS doc`,
  },
  {
    name: 'far',
    cypher: `OPTIONAL MATCH (n)<-[:R]-(m) WITH m OPTIONAL MATCH (m)-[:S]->(t:Tag) RETURN { sum: sum(t.v) } AS doc`,
  },
  {
    name: 'deep',
    cypher: `RETURN { all: ${sorted('MATCH (n)-[:S*1..3]->(t:Tag) RETURN t.v')} } AS doc`,
  },
  {
    name: 'joined',
    cypher: `RETURN { same: COUNT { MATCH (t:Tag) WHERE t.v % 3 = n.v % 3 } } AS doc`,
  },
];

const NODE = (name: string) =>
  `MATCH (${name}) WITH * ORDER BY (${name}.v * $${name}) % 101, ${name}.v LIMIT 1`;
export const EDITS = [
  'CREATE (:Item {a: $v, b: 0, v: $v})',
  'CREATE (:Item:Tag {a: toString($v), b: 0, v: $v})',
  'CREATE (:Tag {a: $v, b: 0, v: $v})',
  ...['R', 'R', 'S', 'S', 'S'].map(
    (type) => `${NODE('x')} ${NODE('y')} CREATE (x)-[:${type} {v: $v}]->(y)`,
  ),
  ...[
    'SET x.v = $v',
    'SET x.a = $v',
    'SET x.b = $v',
    'REMOVE x.a',
    'SET x:Item',
    'REMOVE x:Item',
    'SET x:Tag',
    'REMOVE x:Tag',
    'DETACH DELETE x',
  ].map((edit) => `${NODE('x')} ${edit}`),
  ...['SET r.v = $v', 'DELETE r'].map(
    (edit) => `${NODE('x')} MATCH (x)-[r]-() WITH r LIMIT 1 ${edit}`,
  ),
];
