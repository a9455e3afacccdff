import { execFileSync } from 'node:child_process';
import { chmodSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { escapeLiteral } from 'pg';
import { useDestination } from '../../support/destinations';
import { eventually } from '../../support/eventually';
import { useInstallation } from '../../support/installation';
import { createDatabase, type TestDatabase } from '../../support/postgres';
import { type PrivatePostgres, startPrivatePostgres } from '../../support/private-postgres';
import { NO_DRIFT } from '../stream/shop';
import { EDGES, TYPES_SQL } from './edge-values';

const keelsync = useInstallation();
let server: PrivatePostgres;
let db: TestDatabase;

beforeAll(async () => {
  const locales = mkdtempSync(join(tmpdir(), 'locales-'));
  chmodSync(locales, 0o755);
  execFileSync('localedef', ['-i', 'ja_JP', '-f', 'UTF-8', join(locales, 'ja_JP.UTF-8')]);
  server = await startPrivatePostgres({ pgvector: true, env: { LOCPATH: locales } });
});
beforeEach(async () => void (db = await createDatabase(server.url)));
afterEach(() => db.drop());
afterAll(() => server.close());

describe.each(['opensearch', 'elasticsearch'] as const)('in %s', (kind) => {
  const index = useDestination(kind);
  const connector = (table: object = {}, more: object = {}) => ({
    source: { kind: 'postgres', url: db.url, tables: [{ name: 't', ids: 'plain', ...table }] },
    sink: index.sink,
    ...more,
  });

  async function expectSynced() {
    await keelsync.ok('wait', 'shop');
    expect(await keelsync.ok('errors', 'shop')).toEqual([]);
    expect(await keelsync.ok('verify', 'shop', '--deep')).toMatchObject({ drift: NO_DRIFT });
  }
  async function start(sql: string, ...config: Parameters<typeof connector>) {
    await db.query(sql);
    await keelsync.apply({ shop: connector(...config) });
    await expectSynced();
  }
  async function find(query: object, more: object = {}): Promise<string[]> {
    const { hits } = await index.rest('POST', `${index.name}/_search`, {
      query,
      _source: false,
      size: 500,
      ...more,
    });
    return hits.hits.map(({ _id }: any) => _id).sort();
  }
  const anywhere = (query: string) =>
    find({ multi_match: { query, type: 'phrase', lenient: true } });

  test('any value of a schemaless column lands whole, and is found by its words and its paths', async () => {
    await start(
      `CREATE TABLE t (id int PRIMARY KEY, v jsonb, raw json); INSERT INTO t VALUES (0, '{"p": 10}')`,
    );
    const values = [
      { p: 10.99 },
      [1, 'anchor', { b: 2 }],
      { k: { x: 'bow' } },
      { k: 'cleat' },
      { a: 'deck', 'a.b': 'ensign' },
      { '': 'fender' },
      'Grand galley',
      { '.': { ' ': ['hull'] } },
    ];
    for (const [at, value] of values.entries())
      await db.query('INSERT INTO t VALUES ($1, $2)', [at + 1, JSON.stringify(value)]);
    await db.query(`INSERT INTO t VALUES (20, $1, '{"twice": "first", "twice": "jib"}')`, [
      { p: 'long', text: `keel ${'é'.repeat(40_000)}` },
    ]);
    await expectSynced();

    const documents = await index.documents();
    expect(values.map((_, at) => documents[at + 1].v)).toEqual(values);
    expect(documents[20].raw).toEqual({ twice: 'jib' });
    expect([documents[20].v.text].flat().join('')).toHaveLength(40_005);
    const words = {
      anchor: 2,
      bow: 3,
      cleat: 4,
      deck: 5,
      ensign: 5,
      fender: 6,
      galley: 7,
      hull: 8,
      jib: 20,
      keel: 20,
      '10.99': 1,
    };
    for (const [word, id] of Object.entries(words))
      expect([word, await anywhere(word)]).toEqual([word, [String(id)]]);
    const paths = [
      ['v.p', 10, 0],
      ['v.p', 10.99, 1],
      ['v.p', 'long', 20],
      ['v.k.x', 'bow', 3],
      ['v.k', 'cleat', 4],
    ] as const;
    for (const [path, value, id] of paths)
      expect(await find({ term: { [path]: value } })).toEqual([String(id)]);
  });

  test('paths that are declared in fields or mappings are typed', async () => {
    await start(
      `CREATE TABLE t (id int PRIMARY KEY, v jsonb, tags jsonb, lat float8, lon float8); INSERT INTO t VALUES (1, '{"p": 9}', '["red"]', 59.9, 10.7), (2, '{"p": 10.5}', '[]', 0, 0)`,
      {
        fields: {
          price: "(v->>'p')::numeric",
          place: { sql: "json_build_object('lat', lat, 'lon', lon)", type: 'geo_point' },
        },
        mappings: { properties: { 'v.p': { type: 'double' }, tags: { type: 'keyword' } } },
      },
    );
    for (const field of ['price', 'v.p'])
      expect(await find({ range: { [field]: { gt: 10 } } })).toEqual(['2']);
    expect(await find({ term: { tags: 'red' } })).toEqual(['1']);
    expect(await find({ geo_distance: { distance: '5km', place: [10.7, 59.9] } })).toEqual(['1']);
  });

  test('columns whose names an index refuses land under names that check reports', async () => {
    await start(
      `CREATE TABLE t (id int PRIMARY KEY, size int, "size.unit" text, _id text, id_ text, "a..b" text, "x.y" text); INSERT INTO t VALUES (1, 2, 'cm', 'own', 'taken', 'dots', 'kept')`,
    );
    expect(await index.documents()).toEqual({
      1: {
        id: 1,
        size: 2,
        size_unit: 'cm',
        id__: 'own',
        id_: 'taken',
        a__b: 'dots',
        'x.y': 'kept',
      },
    });
    expect(JSON.stringify(await keelsync.ok('check'))).toMatch(/size\.unit.*size_unit.*_id.*id__/);
  });

  test('money is a number, in the currency of the database', async () => {
    await db.query(`ALTER DATABASE ${db.name} SET lc_monetary = 'ja_JP.UTF-8'`);
    await start(
      `SET lc_monetary = 'ja_JP.UTF-8'; CREATE TABLE t (id int PRIMARY KEY, price money); INSERT INTO t VALUES (1, 1500::numeric)`,
    );
    expect(await index.documents()).toEqual({ 1: { id: 1, price: 1500 } });
    expect(await find({ range: { price: { gt: 999 } } })).toEqual(['1']);
  });

  test('every type lands at its edge values, and each can be searched', async () => {
    const types = Object.keys(EDGES);
    const rows = types.flatMap((type, column) =>
      EDGES[type].map((edge) => ({
        type,
        column: `c${column}`,
        ...(typeof edge === 'string' ? { sql: edge, find: edge } : edge),
      })),
    );
    await start(`${TYPES_SQL}; CREATE TABLE t (id int PRIMARY KEY, ${types.map((type, at) => `c${at} ${type}`).join()});
      ${rows.map(({ column, sql }, id) => `INSERT INTO t (id, ${column}) VALUES (${id}, ${escapeLiteral(sql)});`).join('')}`);

    const unfound = [];
    for (const [id, { type, column, find: query }] of rows.entries()) {
      const fields = [column, 'keelsync_words'];
      if (
        query !== null &&
        !(await find({ multi_match: { query, fields, lenient: true, operator: 'and' } })).includes(
          String(id),
        )
      )
        unfound.push([type, query.slice(0, 40)]);
    }
    expect(unfound).toEqual([]);

    const rowOf = (sql: string) => ({
      id: String(rows.findIndex((row) => row.sql === sql)),
      ...rows.find((row) => row.sql === sql)!,
    });
    const [place, embedding] = [rowOf('(10.75,59.9)'), rowOf('[1,2.5,-3]')];
    expect(
      await find({ geo_distance: { distance: '1km', [place.column]: { lon: 10.75, lat: 59.9 } } }),
    ).toEqual([place.id]);
    const knn =
      kind === 'opensearch'
        ? { [embedding.column]: { vector: [1, 2, -3], k: 1 } }
        : { field: embedding.column, query_vector: [1, 2, -3] };
    expect(await find({ knn }, { size: 1 })).toEqual([embedding.id]);
  });

  test('an index with earlier mappings keeps them, and status says that a rebuild would help', async () => {
    const properties = {
      v: { properties: { p: { type: 'long' } } },
      price: { type: 'keyword' },
      at: { type: 'keyword' },
    };
    await index.rest('PUT', `${index.name}-000001`, {
      mappings: { properties },
      aliases: { [index.name]: {} },
    });
    await start(
      `CREATE TABLE t (id int PRIMARY KEY, v jsonb, price money, at point); INSERT INTO t VALUES (1, '{"p": 10.99}', 2, '(1,2)')`,
    );
    const codes = async () =>
      (await keelsync.ok('status', 'shop')).conditions.map(({ code }: any) => code);
    await eventually(async () => expect(await codes()).toEqual(['REBUILD_WOULD_HELP']));
    expect(await keelsync.ok('status', 'shop')).toMatchObject({
      health: 'ok',
      reason: expect.stringMatching(/(?=.*\bv\b)(?=.*price)(?=.*\bat\b)/),
    });
    expect(await find({ term: { 'v.p': 10 } })).toEqual(['1']);

    await keelsync.ok('rebuild', 'shop');
    expect(await find({ term: { 'v.p': 10 } })).toEqual([]);
    await eventually(async () => expect(await codes()).toEqual([]));
  });

  test('check names an index that requires a routing', async () => {
    await index.rest('PUT', index.name, { mappings: { _routing: { required: true } } });
    await db.query('CREATE TABLE t (id int PRIMARY KEY)');
    keelsync.configure({ shop: connector() });
    expect(JSON.stringify((await keelsync.cli('check')).json)).toContain('requires a routing');
  });

  // The test build of Elasticsearch has no ingest processors.
  if (kind === 'opensearch') {
    test("what an index's ingest pipeline adds is no drift, and a stale document still is", async () => {
      await index.rest('PUT', `_ingest/pipeline/${index.name}`, {
        processors: [{ set: { field: 'seen', value: true } }],
      });
      await start(
        'CREATE TABLE t AS SELECT 1 AS id; ALTER TABLE t ADD PRIMARY KEY (id)',
        {},
        { sink: { ...index.sink, settings: { default_pipeline: index.name } } },
      );
      expect(await index.documents()).toEqual({ 1: { id: 1, seen: true } });
      await index.rest('PUT', `${index.name}/_doc/1?refresh`, { id: 2 });
      expect((await keelsync.cli('verify', 'shop', '--deep')).json.drift).not.toEqual(NO_DRIFT);
      await index.rest('DELETE', `${index.name}-000001`);
      await index.rest('DELETE', `_ingest/pipeline/${index.name}`);
    });
  }
});
