import { useDestination } from '../../support/destinations';
import { eventually } from '../../support/eventually';
import { useInstallation } from '../../support/installation';
import { useCapturedGraph } from '../../support/neo4j-capture/index';
import { describeLifecycle } from '../lifecycle';
import { BULK, useSinkProxy } from '../scan/fixtures';
import { NEVER } from '../source-fixtures';

const keelsync = useInstallation({ heartbeatTimeout: '3s' });
const graph = useCapturedGraph();

describeLifecycle(keelsync, {
  'Neo4j streamed': async () => ({
    connector: { source: { ...graph.source, projections: [{ name: 'items', label: 'Item' }] } },
    streams: true,
    put: (key, text) => graph.run('MERGE (n:Item {key: $key}) SET n.text = $text', { key, text }),
    remove: (key) => graph.run('MATCH (n:Item {key: $key}) DELETE n', { key }),
    close: async () => {},
  }),
});

describe('with a projection that shows its neighbours', () => {
  const index = useDestination();
  const proxy = useSinkProxy();
  const cypher = 'RETURN { text: n.text, tag: head([(n)-[:TAGGED]->(t:Tag) | t.name]) } AS doc';
  const connector = (settings: object = {}) => ({
    source: {
      ...graph.source,
      projections: [{ name: 'items', label: 'Item', cypher }],
      ...settings,
    },
    sink: { ...index.sink, url: proxy.url },
  });
  const fill = (count: number) =>
    graph.run(
      `CREATE (t:Tag {name: 'red'}) WITH t UNWIND range(1, ${count}) AS id CREATE (:Item {id: id, text: 'v' + id})-[:TAGGED]->(t)`,
    );
  const runs = async () =>
    (await keelsync.ok('runs', 'graph')).map((run: any) => run.kind).reverse();

  async function expectExact() {
    await keelsync.ok('wait', 'graph');
    const rows = await graph.run(
      'MATCH (n:Item) OPTIONAL MATCH (n)-[:TAGGED]->(t) RETURN elementId(n) AS id, n.text AS text, t.name AS tag',
    );
    expect(await index.documents()).toEqual(
      Object.fromEntries(rows.map(({ id, ...document }) => [`items:${id}`, document])),
    );
  }

  /** Kills the worker at its first matching request behind `skip` others. That request never lands. */
  async function killAt(match: RegExp, cause: () => Promise<unknown>, skip = 0) {
    let alive = true;
    const held = proxy.hold(({ path }) => alive && match.test(path), { skip, times: Infinity });
    await cause();
    await held.hit;
    await keelsync.workers[0].signal('SIGKILL');
    alive = false;
    await keelsync.startWorker();
  }

  test('a kill while bootstrapping, streaming, fanning out, scrolling or deleting ends exact', async () => {
    await fill(4500);
    await killAt(BULK, () => keelsync.apply({ graph: connector() }), 1);
    await expectExact();
    await killAt(BULK, () =>
      graph.run("MATCH (a:Item {id: 1}), (b:Item {id: 2}) SET a.text = 'new' DETACH DELETE b"),
    );
    await expectExact();
    await killAt(BULK, () => graph.run("MATCH (t:Tag) SET t.name = 'blue'"), 2);
    await expectExact();
    expect(await runs()).toEqual(['bootstrap']);

    await keelsync.ok('drain', 'graph');
    await graph.run('MATCH (n:Item) WHERE n.id <= 1500 DETACH DELETE n');
    await killAt(/scroll/, () => keelsync.ok('resume', 'graph', '--no-wait'));
    await killAt(BULK, async () => {});
    await expectExact();
    expect(await runs()).toEqual(['bootstrap', 'reconcile', 'bootstrap']);
  });

  test('a void change id is reported and repaired, once capture is on again', async () => {
    await fill(20);
    await keelsync.apply({ graph: connector() });
    await expectExact();

    await graph.setMode('OFF');
    await graph.run(
      "MATCH (a:Item {id: 1}), (b:Item {id: 2}) SET a.text = 'unseen' DETACH DELETE b",
    );
    const status = async () => JSON.stringify(await keelsync.ok('status', 'graph'));
    await eventually(async () => (await status()).includes('NEO4J_CHANGE_CAPTURE_OFF'));
    await graph.setMode('DIFF');
    await eventually(async () => (await runs()).length === 3, { timeoutMs: 120_000 });
    await expectExact();
    expect(await runs()).toEqual(['bootstrap', 'reconcile', 'bootstrap']);
    expect(await status()).toContain('CURSOR_LOST');
  });

  test('a scan that turns into a stream keeps its ids and documents', async () => {
    await fill(20);
    await keelsync.apply({
      graph: { ...connector({ changeCapture: undefined }), schedule: NEVER },
    });
    await expectExact();
    await graph.run('MATCH (n:Item {id: 1}) DETACH DELETE n');
    await keelsync.apply({ graph: connector() });
    await expectExact();
    await graph.run('MATCH (:Item {id: 2})-[r]->() DELETE r');
    await expectExact();
    expect(await keelsync.ok('verify', 'graph')).toMatchObject({
      drift: { missing: 0, stale: 0, orphaned: 0 },
    });
    expect(await keelsync.ok('status', 'graph')).toMatchObject({
      phase: 'streaming',
      health: 'ok',
    });
  });
});
