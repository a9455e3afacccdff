import { joinKey } from '../../../src/model/ids';
import { describeSource, type SourceFixture } from '../../conformance/source';
import { servers } from '../../support/servers';
import { startTcpProxy } from '../../support/tcp-proxy';
import { useGraph, type Projection } from './graph';

const graph = useGraph();

const fixtureOf =
  (projection: Projection, keyOf: (n: number, element: string) => string) =>
  async (): Promise<SourceFixture> => {
    const proxy = await startTcpProxy(servers.neo4jUrl);
    return {
      open: (signal) => graph.source([projection], { url: proxy.url }, signal),
      async put(n, text) {
        const [{ element }] = await graph.run(
          `MERGE (n:Own {number: toInteger($n), shop: 'a "b", c'}) SET n.text = $text
           RETURN elementId(n) AS element`,
          { n, text },
        );
        return keyOf(n, element);
      },
      remove: async (n) => void (await graph.run('MATCH (n:Own {number: $n}) DELETE n', { n })),
      cutOff: async () => proxy.refuse(),
      close: () => proxy.close(),
    };
  };

describeSource(
  'a Neo4j label with element ids',
  fixtureOf({}, (_n, element) => element),
);

describeSource(
  'a Neo4j projection with Cypher and a composite key',
  fixtureOf(
    { key: ['shop', 'number'], where: 'n.number > 0', cypher: 'RETURN n { .text } AS doc' },
    (n) => joinKey(['a "b", c', String(n)]),
  ),
);
