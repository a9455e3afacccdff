import { setTimeout as delay } from 'node:timers/promises';
import { joinKey } from '../../../src/model/ids';
import type { Target } from '../../../src/model/target';
import { describeSource, listAll, readAll, type SourceFixture } from '../../conformance/source';
import { describeStream } from '../../conformance/stream';
import { eventually } from '../../support/eventually';
import { type CaptureMode, useStandIn } from '../../support/neo4j-capture/index';
import { servers } from '../../support/servers';
import { startTcpProxy } from '../../support/tcp-proxy';
import type { Projection } from './graph';
import { EDITS, SHAPES } from './shapes';
import { expanded, keysIn, useStreams } from './streams';

const { graph, open, follow } = useStreams();

const fixtureOf =
  (projection: Projection, mode: CaptureMode, scheme: string) =>
  async (): Promise<SourceFixture> => {
    await graph.setMode(mode);
    const proxy = await startTcpProxy(graph.source.url);
    // A routing driver would find its way around the proxy.
    const url = scheme === 'bolt' ? proxy.url : graph.source.url.replace(/^bolt/, scheme);
    return {
      open: (signal) => open([projection], { url }, signal),
      async put(n, text) {
        const [{ element }] = await graph.run(
          `MERGE (n:Item {number: toInteger($n), shop: 'a "b"'}) SET n.text = $text RETURN elementId(n) AS element`,
          { n, text },
        );
        return projection.key ? joinKey(['a "b"', String(n)]) : element;
      },
      remove: async (n) => void (await graph.run('MATCH (n:Item {number: $n}) DELETE n', { n })),
      cutOff: async () => proxy.refuse(),
      close: () => proxy.close(),
    };
  };

const COMPOSITE = { key: ['shop', 'number'] };
describeSource('Neo4j with change capture', fixtureOf(COMPOSITE, 'FULL', 'bolt'));
describeStream('Neo4j with element ids', fixtureOf({}, 'FULL', 'bolt'));
describeStream(
  'Neo4j with a composite key, in the mode DIFF and with routing',
  fixtureOf(COMPOSITE, 'DIFF', 'neo4j'),
);

test.each(['FULL', 'DIFF'] as const)(
  'in the mode %s, refreshing what the stream names keeps every shape exact',
  async (mode) => {
    await graph.setMode(mode);
    const { source, targets, drain } = await follow(SHAPES);
    const copies = targets.map(() => new Map<string, string>());
    async function refresh(copy: Map<string, string>, target: Target, keys: Iterable<string>) {
      for (const result of await readAll(
        source,
        target,
        [...new Set(keys)].map((key) => ({ key })),
      )) {
        if (result.status === 'gone') copy.delete(result.key);
        else
          copy.set(
            result.key,
            JSON.stringify('content' in result ? result.content : result.status),
          );
      }
      return copy;
    }

    let seed = 7;
    let edits = 0;
    const roll = (sides: number) => (seed = (seed * 48271) % 2147483647) % sides;
    for (let round = 0; round < 20; round++) {
      for (let left = round === 0 ? 30 : 1 + roll(24); left > 0; left--) {
        const edit = EDITS[roll(edits < 12 ? 3 : EDITS.length)];
        await graph.run(edit, {
          v: BigInt(++edits),
          x: BigInt(1 + roll(100)),
          y: BigInt(1 + roll(100)),
        });
      }
      const batches = await drain();
      for (const [at, target] of targets.entries()) {
        await refresh(copies[at], target, [
          ...keysIn(batches, target.name),
          ...(await expanded(source, target, batches)),
        ]);
        const fresh = await refresh(
          new Map(),
          target,
          (await listAll(source, target, false)).keys(),
        );
        expect([round, target.name, copies[at]]).toEqual([round, target.name, fresh]);
      }
    }
    expect(Math.min(...copies.map(({ size }) => size))).toBeGreaterThan(10);
  },
);

test('in the mode DIFF, a key is found although later changes have covered it', async () => {
  await graph.setMode('DIFF');
  await graph.run(
    "CREATE (:Item {id: 1, a: 'a1', b: 'b1'}), (:Item {id: 2, a: 'a2', b: 'b2'}), (:Item {id: 3, a: 'a3', b: 'b3'})",
  );
  const { keys } = await follow([{ key: ['a', 'b'] }]);
  const edits = [
    [1, "SET n.a = 'x'"],
    [1, "SET n.b = 'y'"],
    [2, 'REMOVE n:Item'],
    [2, "SET n.a = 'z'"],
    [3, 'REMOVE n:Item'],
    [3, 'DELETE n'],
  ];
  for (const [id, edit] of edits) await graph.run(`MATCH (n {id: ${id}}) ${edit}`);
  expect(await keys()).toEqual(
    expect.arrayContaining(['["a1","b1"]', '["a2","b2"]', '["a3","b3"]', '["x","y"]']),
  );
});

test('a large transaction gives a position only at its end, and too many unclear keys refresh the whole target', async () => {
  await graph.setMode('DIFF');
  await graph.run('UNWIND range(1, 7500) AS id CREATE (:Item {id: id})');
  const { drain } = await follow([{ key: 'id' }]);
  await graph.run('MATCH (n:Item) REMOVE n:Item');
  const batches = (await drain()).filter(({ keys }) => keys.size > 0);
  expect(keysIn(batches)).toHaveLength(7500);
  expect(batches.map(({ position }) => position)).toEqual(Array(8).fill(null));
  expect(batches.flatMap(({ truncated }) => truncated)).toEqual(['items']);
  expect(Math.abs(Date.now() - batches[0].committedAt!)).toBeLessThan(3_600_000);
});

test('a change names only the documents that show it, and leaves a large fan-out to the backlog', async () => {
  await graph.run(`CREATE (few:Tag {name: 'few'}), (many:Tag {name: 'many'}), (:Item {id: 0})-[:TAGGED]->(few)
    WITH many UNWIND range(1, 2100) AS id CREATE (:Item {id: id})-[:TAGGED]->(many)`);
  const cypher = 'RETURN { tags: [(n)-[:TAGGED]->(t:Tag) | t.name] } AS doc';
  const { source, targets, drain, keys } = await follow([{ key: 'id', cypher }]);

  await graph.run(
    "MATCH (t:Tag {name: 'few'}), (n:Item {id: 5}) SET t.x = 1 CREATE (n)-[:OTHER]->(:Other)",
  );
  expect(await keys()).toEqual(['0']);
  await graph.run("MATCH (t:Tag {name: 'many'}) SET t.x = 1");
  const batches = await drain();
  expect(keysIn(batches)).toEqual([]);
  expect(await expanded(source, targets[0], batches)).toHaveLength(2100);
});

test('ranges give each node once, with the faulty ones as failures, in bounded reads', async () => {
  await graph.run(
    'UNWIND range(1, 400) AS id CREATE (:Item {id: CASE id % 3 WHEN 0 THEN id WHEN 1 THEN toFloat(id) ELSE "é" + id END, by: 1})',
  );
  await graph.run(
    "CREATE (:Item {id: '3', by: 1}), (:Item {by: 1}), (:Item {id: 'zero', by: 0}), (:Item {id: 'out', by: 100})",
  );
  const source = open([{ key: 'id', where: '10 / n.by > 0' }]);
  const [target] = await source.targets();
  const items = [];
  const ranges = await source.ranges!.split(target, 3);
  for (const range of ranges) {
    for (
      let page;
      (page = await source.ranges!.read(target, range, 2)).length > 0;
      range.after = page.at(-1)!.key
    )
      items.push(...page);
  }
  expect(ranges).toHaveLength(3);
  expect([items.length, new Set(items.map(({ key }) => key)).size]).toEqual([402, 402]);
  expect(items.flatMap((item) => (item.status === 'failed' ? item.reason : [])).sort()).toEqual([
    expect.stringContaining('duplicate key "3"'),
    expect.stringContaining('/ by zero'),
    expect.stringContaining('is null'),
  ]);

  await graph.run('UNWIND range(1, 40) AS id CREATE (:Large {text: $text})', {
    text: 'x'.repeat(2 ** 20),
  });
  const large = open([{ label: 'Large' }]);
  const [all] = await large.targets();
  const sizes = [];
  for (
    let page, after = null;
    (page = await large.ranges!.read(all, { after, until: null }, 2000)).length > 0;
    after = page.at(-1)!.key
  )
    sizes.push(page.length);
  expect(sizes).toEqual([16, 24]);
});

test('an id from before capture was turned off is a lost cursor, also once it is on again', async () => {
  const { changes, feed, start } = await follow([{}]);
  await graph.setMode('OFF');
  await expect(feed.next(1)).rejects.toMatchObject({ code: 'CURSOR_LOST' });
  expect(await changes.inspect(start)).toEqual({
    status: 'lost',
    reason: expect.stringContaining('turned off'),
  });
  expect(await changes.check()).toMatchObject([
    { level: 'error', remedy: expect.stringMatching(/ALTER DATABASE .* txLogEnrichment/) },
  ]);
  await graph.setMode('FULL');
  expect(await changes.inspect(start)).toMatchObject({ status: 'lost' });
});

test('check refuses a server without capture and Cypher that reads the clock, and warns of a wide refresh', async () => {
  const community = {
    url: servers.neo4jUrl,
    user: servers.neo4jUser,
    password: servers.neo4jPassword,
    database: undefined,
  };
  expect(await open([{}], community).changes!.check()).toMatchObject([
    {
      level: 'error',
      code: 'NEO4J_NO_CHANGE_CAPTURE',
      remedy: expect.stringContaining('schedule'),
    },
  ]);
  const { changes } = open([...SHAPES, { name: 'recent', where: 'n.at > datetime()' }]);
  expect(await changes!.check()).toMatchObject([
    { level: 'warning', message: expect.stringMatching(/joined.* a Tag node /) },
    {
      level: 'error',
      code: 'NEO4J_PROJECTION_UNSTEADY',
      remedy: expect.stringContaining('schedule'),
    },
  ]);
  expect((await changes!.coverage()).get('recent')).toMatchObject({ lasting: true });
});

describe('on the stand-in', () => {
  const standIn = useStandIn(graph);

  test('a log that was pruned behind the position is a lost cursor, and an idle feed keeps ahead of that', async () => {
    const { changes, start, drain } = await follow([{}], standIn);
    await standIn.run('CREATE (:Unrelated)');
    const { position } = (await drain()).at(-1)!;
    await standIn.run('CALL standIn.prune()');
    expect(await changes.inspect(position!)).toMatchObject({ status: 'present' });
    expect(await changes.inspect(start)).toEqual({
      status: 'lost',
      reason: expect.stringContaining('no longer reaches'),
    });
  });

  test('a change that is streamed before it is visible is handed out only once any reader sees it', async () => {
    const [{ id }] = await standIn.run("CREATE (n:Item {text: 'old'}) RETURN id(n) AS id");
    const text = async () => (await standIn.run('MATCH (n:Item) RETURN n.text AS text'))[0].text;
    const current = async () => (await standIn.run('CALL db.cdc.current()'))[0].id;
    const { feed, changes } = await follow([{}], standIn);
    const before = await current();
    await standIn.run('CALL standIn.holdBack($id)', { id });
    const write = standIn.run("MATCH (n:Item) SET n.text = 'new'");
    try {
      await eventually(async () => (await current()) !== before);
      expect(await text()).toBe('old');
      const seen = [
        feed.next(1).then(({ keys }) => keys.size === 1 && text()),
        changes.create().then(text),
      ];
      // A feed that did not wait would answer within this time, with the old text.
      await Promise.race([...seen, delay(1000)]);
      await standIn.run('CALL standIn.release()');
      expect(await Promise.all(seen)).toEqual(['new', 'new']);
    } finally {
      await standIn.run('CALL standIn.release()');
      await write;
    }
  });
});
