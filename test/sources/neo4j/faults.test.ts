import { eventually } from '../../support/eventually';
import { servers } from '../../support/servers';
import { startTcpProxy } from '../../support/tcp-proxy';
import { useGraph } from './graph';

const graph = useGraph();

const problem = (code: string, text: string) => ({ code, message: expect.stringContaining(text) });
const failed = (text: string) => ({ status: 'failed', reason: expect.stringContaining(text) });
const addNodes = () => graph.run('UNWIND range(1, 5000) AS id CREATE (:Own {id: id})');

test.each([
  [{ cypher: 'RETRUN n AS doc' }, 'RETRUN'],
  [{ cypher: 'RETURN n { .* } AS document' }, '`doc` not defined'],
  [{ cypher: 'RETURN { a: $limit } AS doc' }, 'limit'],
  [{ cypher: 'RETURN { a: 1 / n.zero } AS doc' }, 'by zero'],
  [{ where: 'm.zero = 0' }, '`m` not defined'],
])(
  'invalid Cypher %j fails checks, listings and reads with the cause',
  async (projection, cause) => {
    await graph.run("CREATE (:Own {sku: 'a', zero: 0})");
    const { source, list, read } = await graph.open({ key: 'sku', ...projection });
    const expected = problem('NEO4J_CYPHER_INVALID', cause);
    expect(await source.check()).toMatchObject([{ level: 'error', ...expected }]);
    await expect(list()).rejects.toMatchObject({ ...expected, blame: 'config' });
    await expect(read('a')).rejects.toMatchObject(problem(expected.code, 'projection items'));
  },
);

test('a projection that writes is refused, and changes nothing', async () => {
  await graph.run("CREATE (:Own {sku: 'a'})");
  const { source, list } = await graph.open({ cypher: 'SET n.seen = true RETURN n {.*} AS doc' });
  const expected = problem('NEO4J_PROJECTION_WRITES', 'projection items');
  expect(await source.check()).toMatchObject([expected]);
  await expect(list()).rejects.toMatchObject(expected);
  expect(await graph.run('MATCH (n:Own) RETURN n.seen AS seen')).toEqual([{ seen: null }]);
});

test.each([
  ['no doc', 'UNWIND n.none AS x RETURN { x: x } AS doc'],
  ['several docs', 'UNWIND n.many AS x RETURN { x: x } AS doc'],
  ['a null doc', 'RETURN CASE n.sku WHEN "good" THEN {} END AS doc'],
  ['a doc that is not a map', 'RETURN CASE n.sku WHEN "good" THEN {} ELSE n.sku END AS doc'],
])('a node with %s fails alone, and leaves the listing incomplete', async (what, cypher) => {
  await graph.run(`CREATE (:Own {sku: 'bad', none: [], many: [1, 2]}),
    (:Own {sku: 'good', none: [1], many: [1]})`);
  const { list, read } = await graph.open({ key: 'sku', cypher });
  await expect(list()).rejects.toThrow(`projection items: cypher returned ${what}`);
  expect(await read('bad', 'good')).toMatchObject([failed(what), { status: 'found' }]);
});

test.each([
  ["'7'", "'7'"],
  ['7', "'7'"],
  ['7', '7.0'],
])('the keys %s and %s are duplicates, and neither node wins', async (first, second) => {
  await graph.run(`CREATE (:Own {sku: ${first}}), (:Own {sku: ${second}}), (:Own {sku: '07'})`);
  const { list, read } = await graph.open({ key: 'sku' });
  for (const versions of [true, false]) {
    await expect(list(versions)).rejects.toThrow('the duplicate key "7"');
  }
  expect(await read('7', '07')).toMatchObject([failed('duplicate key'), { status: 'found' }]);
});

test.each([
  ['null', 'is null'],
  ['[1, 2]', 'neither text nor a whole number'],
  ['1.5', 'neither text nor a whole number'],
  ["date('2024-01-01')", 'neither text nor a whole number'],
])('the key %s leaves the listing incomplete, and the node is named', async (value, cause) => {
  const [{ element }] = await graph.run(
    `CREATE (n:Own {sku: ${value}}) RETURN elementId(n) AS element`,
  );
  const { source, list } = await graph.open({ key: 'sku' });
  await expect(list()).rejects.toThrow(new RegExp(`key \\(sku\\) of node ${element}.*${cause}`));
  expect(await source.check()).toContainEqual(
    expect.objectContaining(problem('NEO4J_NODE_UNUSABLE', cause)),
  );
});

test('check warns of an unknown label, and its statement constrains a key', async () => {
  const { source, keys } = await graph.open({ key: ['shop', 'sku'] });
  const findings = await source.check();
  expect(findings).toMatchObject([
    { level: 'warning', ...problem('NEO4J_NO_NODES', graph.label) },
    { level: 'warning', code: 'NEO4J_KEY_UNCONSTRAINED' },
  ]);
  await graph.run(findings[1].remedy.replace('CONSTRAINT', 'CONSTRAINT Own'));
  await graph.run("CREATE (:Own {shop: 1, sku: 'a'})");
  expect(await source.check()).toEqual([]);
  expect(await keys()).toEqual(['["1","a"]']);
});

test.each([
  [{ password: 'not-the-password' }, problem('NEO4J_AUTH_FAILED', 'credentials')],
  [{ password: undefined }, problem('NEO4J_AUTH_FAILED', 'credentials')],
  [{ database: 'absent' }, problem('NEO4J_DATABASE_MISSING', 'absent')],
])('the settings %j fail every call with the cause', async (settings, expected) => {
  const { source, list, read } = await graph.open({}, settings);
  for (const call of [source.check, source.identity, list, () => read('a')]) {
    await expect(call()).rejects.toMatchObject(expected);
  }
});

test.each([
  (url: string) => url.replace('bolt:', 'http:'),
  (url: string) => url.replace('//', '//neo4j:hidden@'),
  (url: string) => `${url}/neo4j`,
  (url: string) => `${url}?policy=eu`,
])('a URL that the driver would misread is refused: %#', (change) => {
  expect(() => graph.source([{}], { url: change(servers.neo4jUrl) })).toThrow(
    expect.objectContaining({
      code: 'NEO4J_CONFIG_INVALID',
      message: expect.not.stringContaining('hidden'),
    }),
  );
});

test('a connection lost halfway fails the listing', async () => {
  await addNodes();
  const proxy = await startTcpProxy(servers.neo4jUrl);
  const { source, target } = await graph.open({}, { url: proxy.url });
  const listing = async () => {
    for await (const { items } of source.list(target, { versions: true })) {
      if (items.length > 0) proxy.refuse();
    }
  };
  await expect(listing()).rejects.toMatchObject({ code: 'NEO4J_UNREACHABLE', blame: 'transient' });
  await proxy.close();
});

test('an abort ends the wait for a silent server, and the source still closes', async () => {
  const proxy = await startTcpProxy(servers.neo4jUrl);
  const controller = new AbortController();
  const { source, list } = await graph.open({}, { url: proxy.url }, controller.signal);
  await source.identity();
  proxy.stall();
  const listing = list();
  controller.abort(new Error('paused'));
  await expect(listing).rejects.toThrow('paused');
  await source.close();
  await proxy.close();
});

test('a listing streams: its query stays open behind a slow reader, and ends when abandoned', async () => {
  await addNodes();
  const running = async () =>
    (
      await graph.run(
        'SHOW TRANSACTIONS YIELD currentQuery WHERE currentQuery CONTAINS $label RETURN 1',
        { label: graph.label },
      )
    ).length;
  const { source, target } = await graph.open();
  const pages = source.list(target, { versions: true })[Symbol.asyncIterator]();
  await pages.next();
  expect(await running()).toBe(1);
  await pages.return!();
  await eventually(async () => (await running()) === 0);
});

test('a query that outlasts source.timeout fails with the setting to raise', async () => {
  await graph.run('CREATE (:Own)');
  const cypher = `UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b
    WITH count(*) AS pairs RETURN { pairs: pairs } AS doc`;
  const { list } = await graph.open({ cypher }, { timeout: '100ms' });
  await expect(list()).rejects.toMatchObject({
    code: 'NEO4J_TIMEOUT',
    remedy: expect.stringContaining('source.timeout'),
  });
});
