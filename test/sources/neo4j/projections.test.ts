import { encodeId } from '../../../src/model/ids';
import { servers } from '../../support/servers';
import { useGraph } from './graph';

const graph = useGraph();

const TAGS = 'RETURN n { .*, tags: [(n)-[:TAGGED]->(t) | t.name] } AS doc';

test('an id is the projection with the element id, or with the key', async () => {
  const [{ element }] = await graph.run("CREATE (n:Own {sku: 'a'}) RETURN elementId(n) AS element");
  const idsOf = async (key?: string) => {
    const { target, keys } = await graph.open({ key });
    return (await keys()).map((it) => encodeId(target.ids, it));
  };
  expect(await idsOf()).toEqual([`items:${element}`]);
  expect(await idsOf('sku')).toEqual(['items:["a"]']);
});

test('a change in a neighbour changes the document, and no other', async () => {
  await graph.run("CREATE (:Own {sku: 'a'})-[:TAGGED]->(:OwnTag {name: 'old'}), (:Own {sku: 'b'})");
  const { list, json } = await graph.open({ key: 'sku', cypher: TAGS });
  const before = await list();
  await graph.run("MATCH (t:OwnTag) SET t.name = 'new'");
  const after = await list();
  expect(after.get('a')!.version).not.toBe(before.get('a')!.version);
  expect(after.get('b')!.version).toBe(before.get('b')!.version);
  expect(await json('a')).toBe('{"sku":"a","tags":["new"]}');
});

test('integers beyond 2^53 stay intact, in keys and in documents', async () => {
  await graph.run(`UNWIND [9007199254740992, 9007199254740993] AS id
    CREATE (:Own {id: id, least: [-9223372036854775808], price: 10.0})`);
  const { keys, json } = await graph.open({ key: 'id' });
  expect(await keys()).toEqual(['9007199254740992', '9007199254740993']);
  expect(await json('9007199254740993')).toBe(
    '{"id":9007199254740993,"least":[-9223372036854775808],"price":10.0}',
  );
});

test('temporal values, points, bytes and nested nodes arrive intact', async () => {
  await graph.run(
    `CREATE (:Own {
      id: 1, day: date('1969-07-20'), at: datetime('2024-03-01T10:00:00.123456789+05:30'),
      zoned: datetime('2024-10-27T02:30:00+01:00[Europe/Berlin]'),
      local: localdatetime('2024-03-01T10:00'), time: time('10:00:01-02:00'),
      span: duration('P1Y2M3DT4.5S'), place: point({longitude: 13.4, latitude: 52.5}),
      spot: point({x: 1, y: 2, z: 3}), bytes: $bytes, unknown: 0.0 / 0.0
    })-[:TAGGED {since: 2020}]->(:OwnTag {name: 'x'})`,
    { bytes: Int8Array.of(-1, 0, 1) },
  );
  const cypher = 'MATCH (n)-[r]->(t) RETURN n { .*, tag: t, link: r } AS doc';
  expect(JSON.parse(await (await graph.open({ key: 'id', cypher })).json('1'))).toEqual({
    id: 1,
    day: '1969-07-20',
    at: '2024-03-01T10:00:00.123456789+05:30',
    zoned: '2024-10-27T02:30:00+01:00[Europe/Berlin]',
    local: '2024-03-01T10:00:00',
    time: '10:00:01-02:00',
    span: 'P1Y2M3DT4.500000000S',
    place: { srid: 4326, x: 13.4, y: 52.5 },
    spot: { srid: 9157, x: 1, y: 2, z: 3 },
    bytes: '/wAB',
    unknown: 'NaN',
    tag: { name: 'x' },
    link: { since: 2020 },
  });
});

test('unusual temporal values are written so that Neo4j reads them back as equal', async () => {
  const values = [
    ['duration', '-P1Y2M3DT4H5M6.5S'],
    ['duration', 'PT-0.000000001S'],
    ['duration', 'P1M-1DT25H'],
    ['duration', 'PT0S'],
    ['date', '-0044-03-15'],
    ['date', '+12024-01-01'],
    ['datetime', '1969-12-31T23:59:59.999999999-03:30'],
    ['datetime', '2024-10-27T02:30:00+02:00[Europe/Berlin]'],
  ];
  const literals = values.map(([type, text]) => `${type}('${text}')`);
  await graph.run('CREATE (:Own {id: 1})');
  const cypher = `RETURN { texts: [${literals.join()}] } AS doc`;
  const { texts } = JSON.parse(await (await graph.open({ key: 'id', cypher })).json('1'));
  const again = values.map(([type], index) => `toString(${type}($texts[${index}]))`);
  const [{ read, written }] = await graph.run(
    `RETURN [${again.join()}] AS read, [x IN [${literals.join()}] | toString(x)] AS written`,
    { texts },
  );
  expect(read).toEqual(written);
});

test.each([undefined, 'sku'])(
  'a node that loses one of two labels is gone from that projection only (key: %s)',
  async (key) => {
    await graph.run("CREATE (:Own:OwnSale {sku: 'a'})");
    const all = await graph.open({ key });
    const sale = await graph.open({ key, label: `${graph.label}Sale` });
    const [node] = await sale.keys();
    await graph.run('MATCH (n:Own) REMOVE n:OwnSale');
    expect([await sale.keys(), await sale.statuses(node)]).toEqual([[], ['gone']]);
    expect([await all.keys(), await all.statuses(node)]).toEqual([[node], ['found']]);
  },
);

test('after a reload, old element ids are gone, while keys and their versions stand', async () => {
  await graph.run("UNWIND ['a', 'b'] AS sku CREATE (:Own {sku: sku, x: 1, y: 2})");
  const plain = await graph.open();
  const keyed = await graph.open({ key: 'sku' });
  const old = await plain.keys();
  const before = await keyed.list();
  await graph.run('MATCH (n:Own) CREATE (:Own {y: 2, x: 1, sku: n.sku}) DELETE n');

  expect(await plain.statuses(...old)).toEqual(['gone', 'gone']);
  expect(await plain.statuses(...(await plain.keys()))).toEqual(['found', 'found']);
  const after = await keyed.list();
  for (const key of ['a', 'b']) expect(after.get(key)!.version).toBe(before.get(key)!.version);
  const stale = [{ key: 'a', hint: before.get('a')!.hint }];
  expect(await keyed.source.read(keyed.target, stale)).toMatchObject([{ status: 'found' }]);
});

test('an element id from another database is gone, although its number is in use', async () => {
  await graph.run('CREATE (:Own)');
  const { keys, statuses } = await graph.open();
  const [live] = await keys();
  const foreign = live.replace(/:.*:/, ':00000000-0000-4000-8000-000000000000:');
  expect(await statuses(foreign, live)).toEqual(['gone', 'found']);
});

test('a node that leaves the where is gone', async () => {
  await graph.run("CREATE (:Own {sku: 'a', sold: false}), (:Own {sku: 'b', sold: true})");
  const where = "n.sku = 'x' OR NOT n.sold // a closing comment";
  const { keys, statuses } = await graph.open({ key: 'sku', where });
  expect(await keys()).toEqual(['a']);
  expect(await statuses('a', 'b')).toEqual(['found', 'gone']);
});

test.each([
  'RETURN n { .sku } AS doc;\n',
  'RETURN n { .sku } AS doc // a closing comment',
  'WITH n.sku AS sku\r\nRETURN { sku: sku } AS doc',
  'OPTIONAL MATCH (n)--(t) WITH n, count(t) AS links RETURN n { .sku } AS doc, links',
])('Cypher written as %j works', async (cypher) => {
  await graph.run("CREATE (:Own {sku: 'a'})");
  expect(await (await graph.open({ key: 'sku', cypher })).json('a')).toBe('{"sku":"a"}');
});

test('a label or key with backticks and spaces stays a name', async () => {
  await graph.run("CREATE (:Own:`Own ``) x` {`the ``key`: 'a'}), (:Own {`the ``key`: 'b'})");
  const { keys } = await graph.open({ label: `${graph.label} \`) x`, key: 'the `key' });
  expect(await keys()).toEqual(['a']);
});

test.each([2000, 2001])('%i nodes are listed in pages, and read in batches', async (count) => {
  await graph.run('UNWIND range(1, toInteger($count)) AS id CREATE (:Own {id: id})', { count });
  const { source, target, keys, statuses } = await graph.open({ key: 'id', cypher: TAGS });
  const sizes: number[] = [];
  for await (const { items } of source.list(target, { versions: true })) sizes.push(items.length);
  expect(Math.max(...sizes)).toBe(1000);
  expect(await statuses(...(await keys()))).toEqual(Array(count).fill('found'));
});

test('a neo4j:// URL and a named database reach the same graph', async () => {
  await graph.run("CREATE (:Own {sku: 'a'})");
  const url = servers.neo4jUrl.replace('bolt:', 'neo4j:');
  const { source, keys } = await graph.open({ key: 'sku' }, { url, database: 'neo4j' });
  expect(await keys()).toEqual(['a']);
  expect(await source.identity()).toMatch(/^\w{16,}$/);
  expect(await source.identity()).toBe(await graph.source([{}]).identity());
});

test('discovery gives labels with their properties and keys, and follows changes', async () => {
  await graph.run('CREATE CONSTRAINT Own FOR (n:Own) REQUIRE n.sku IS UNIQUE');
  await graph.run(`CREATE (:Own {sku: 'a', size: 1}), (:Own:OwnSale {sku: 'b', size: 'XL'}),
    (:OwnBare)`);
  const source = graph.source([{}]);
  const discover = async () =>
    (await source.discover!()).filter(({ name }) => name.startsWith(graph.label));
  const sku = { name: 'sku', type: 'String' };
  expect(await discover()).toMatchObject([
    { name: graph.label, key: ['sku'], fields: [{ name: 'size', type: 'Long | String' }, sku] },
    { name: `${graph.label}Bare`, key: [], fields: [] },
    { name: `${graph.label}Sale`, key: [], fields: [{ name: 'size', type: 'String' }, sku] },
  ]);
  await graph.run("MATCH (n:Own) REMOVE n.size, n:OwnSale SET n.added = date('2024-01-01')");
  expect(await discover()).toMatchObject([
    { fields: [{ name: 'added', type: 'Date' }, sku] },
    { name: `${graph.label}Bare` },
  ]);
});
