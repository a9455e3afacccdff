import { listAll } from '../../../conformance/source';
import { listedKeys, mirror, readWhole, useBench } from '../harness';

const bench = useBench();

const KEYS: [type: string, literal: string, key: string][] = [
  ['int', '-7', '-7'],
  ['bigint', '9007199254740993', '9007199254740993'],
  ['uuid', 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'],
  ['numeric(6,2)', '1.5', '1.50'],
  ['text', 'a "b": c, {d} \\ é\n\u0001🚢', 'a "b": c, {d} \\ é\n\u0001🚢'],
  ['text', 'NULL', 'NULL'],
  ['text', '', ''],
  ['text', 'x'.repeat(600), 'x'.repeat(600)],
  ['varchar(5)', 'ab ', 'ab '],
  ['char(5)', 'ab', 'ab'],
  ['boolean', 't', 'true'],
  ['timestamptz', '2024-03-01 12:00:00.123456+02', '2024-03-01 10:00:00.123456+00'],
  ['date', '2024-03-01', '2024-03-01'],
  ['interval', '1 day 2 hours', 'P1DT2H'],
  ['float8', '0.30000000000000004', '0.30000000000000004'],
  ['bytea', '\\x00ff', '\\x00ff'],
  ['inet', '10.0.0.1', '10.0.0.1/32'],
  ['bit(3)', '101', '101'],
  ['int[]', '{1,2}', '{1,2}'],
  ['mood', 'so so', 'so so'],
  ['code', 'ab', 'ab'],
  ['extras.citext', 'MiXed', 'MiXed'],
];

test('a row has one key on every path, whatever its type and the defaults of the database', async () => {
  await bench.query(`
    CREATE TYPE mood AS ENUM ('fine', 'so so'); CREATE DOMAIN code AS char(4);
    CREATE SCHEMA extras; CREATE EXTENSION citext SCHEMA extras;
    ALTER DATABASE ${bench.name} SET TimeZone = 'Asia/Tokyo';
    ALTER DATABASE ${bench.name} SET DateStyle = 'German';
    ALTER DATABASE ${bench.name} SET extra_float_digits = -2;
    ALTER DATABASE ${bench.name} SET bytea_output = escape`);
  const cases = KEYS.flatMap(([type, literal, key], n) => [
    { name: `public.single${n}`, type, literal, primary: 'k', key },
    { name: `public.pair${n}`, type, literal, primary: 'k, a', key: JSON.stringify([key, '1']) },
  ]);
  for (const { name, type, primary } of cases) {
    await bench.query(`CREATE TABLE ${name} (a int, k ${type}, PRIMARY KEY (${primary}))`);
  }
  const copy = await mirror(bench.open(cases.map(({ name }) => name)));
  for (const { name, literal } of cases) {
    await bench.query(`INSERT INTO ${name} VALUES (1, $1)`, [literal]);
  }
  const expected = Object.fromEntries(cases.map(({ name, key }) => [name, [key]]));
  expect((await copy.catchUp()).keys).toEqual(expected);

  for (const target of copy.targets) {
    const ranged = await readWhole(copy.source, target);
    expect({
      listed: await listedKeys(copy.source, target),
      ranged: ranged.map(({ key }) => key),
      read: Object.keys(copy.texts(target.name)),
    }).toEqual({
      listed: expected[target.name],
      ranged: expected[target.name],
      read: expected[target.name],
    });
    expect(Object.values(copy.texts(target.name))).toEqual([ranged[0].content.json]);
  }

  await bench.query(cases.map(({ name }) => `DELETE FROM ${name}`).join(';'));
  expect((await copy.catchUp()).keys).toEqual(expected);
  expect(cases.flatMap(({ name }) => Object.keys(copy.texts(name)))).toEqual([]);
});

test('names that need quoting stay names, and a composite key keeps its declared order', async () => {
  await bench.query(`
    CREATE SCHEMA "My.Shop";
    CREATE TABLE "My.Shop"."Order" (a int, "b""; x" text, d0 int, t0 int, key int, doc int, PRIMARY KEY ("b""; x", a));
    INSERT INTO "My.Shop"."Order" VALUES (1, 'x', 2, 3, 4, 5)`);
  const copy = await mirror(bench.open(['"My.Shop".Order']));
  await bench.query(`UPDATE "My.Shop"."Order" SET a = 2`);
  await copy.catchUp();
  expect(copy.targets[0].ids).toEqual({ prefix: '"My.Shop".Order', parts: 2 });
  const row = { a: 2, 'b"; x': 'x', d0: 2, t0: 3, key: 4, doc: 5 };
  expect(copy.documents()).toEqual({ '["x","2"]': row });
});

test('numbers beyond 2^53 keep their digits, and a json column its content on one line', async () => {
  await bench.query(`CREATE TABLE t (id bigint PRIMARY KEY, data jsonb, raw json)`);
  const copy = await mirror(bench.open(['t']));
  await bench.query(`INSERT INTO t VALUES
    (9007199254740992, NULL, E'[1,\\n2]'), (9007199254740993, '{"n": 9007199254740993}', NULL)`);
  await copy.catchUp();
  expect(copy.texts()).toEqual({
    '9007199254740992': '{"id":9007199254740992,"data":null,"raw":[1, 2]}',
    '9007199254740993': '{"id":9007199254740993,"data":{"n": 9007199254740993},"raw":null}',
  });
});

test('a row answers only for its own spelling of the key', async () => {
  await bench.query(`CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (7)`);
  const { source } = bench.open(['t']);
  const [target] = await source.targets();
  const keys = ['007', '7', ' 7', 'seven', '7\0'].map((key) => ({ key }));
  const statuses = (await source.read(target, keys)).map(({ status }) => status);
  expect(statuses).toEqual(['gone', 'found', 'gone', 'gone', 'gone']);
});

test('ranges cover every row once, also when the key is declared against its index', async () => {
  await bench.query(`
    CREATE TABLE t (a int, b text, PRIMARY KEY (a, b));
    INSERT INTO t SELECT n % 50, md5(n::text) FROM generate_series(1, 12000) n`);
  const { source } = bench.open([{ name: 't', key: ['b', 'a'], where: 'a <> 0' }]);
  const [target] = await source.targets();
  const parts = [];
  for (const range of await source.ranges!.split(target, 4)) {
    parts.push((await readWhole(source, target, range)).map(({ key }) => key));
  }
  expect(parts.map((part) => part.length)).toEqual([2940, 2940, 2940, 2940]);
  expect(parts.flat()).toEqual(await listedKeys(source, target));
  expect(await source.ranges!.estimate(target)).toBe(11760);

  const pages = source.list(target, { versions: true })[Symbol.asyncIterator]();
  const { value: first } = await pages.next();
  const rest = [];
  for await (const page of source.list(target, { versions: false, after: first.cursor })) {
    rest.push(...page.items);
  }
  expect([...first.items, ...rest].map(({ key }) => key)).toEqual(parts.flat());
});

test('a table too large to count is split and estimated from a sample', async () => {
  await bench.query(`
    CREATE TABLE t (id int PRIMARY KEY, pad text) WITH (fillfactor = 10);
    INSERT INTO t SELECT n, repeat('x', 300) FROM generate_series(1, 4000) n`);
  const { source } = bench.open([{ name: 't', where: 'id > 0' }]);
  const [target] = await source.targets();
  expect(Math.abs((await source.ranges!.estimate(target)) - 4000)).toBeLessThan(1000);
  const sizes = [];
  for (const range of await source.ranges!.split(target, 2)) {
    sizes.push((await readWhole(source, target, range)).length);
  }
  expect(sizes[0] + sizes[1]).toBe(4000);
  expect(Math.min(...sizes)).toBeGreaterThan(1000);
});

test('a page of large rows is bounded in bytes, and none is skipped', async () => {
  await bench.query(`
    CREATE TABLE t (id int PRIMARY KEY, body text);
    INSERT INTO t SELECT n, repeat('x', 3000000) FROM generate_series(1, 7) n`);
  const { source } = bench.open(['t']);
  const [target] = await source.targets();
  expect(await source.ranges!.read(target, { after: null, until: null }, 1000)).toHaveLength(3);
  expect((await readWhole(source, target)).map(({ key }) => key).join()).toBe('1,2,3,4,5,6,7');
});

describe('a view', () => {
  async function openView(rows: string) {
    await bench.query(`CREATE VIEW v (id, body) AS ${rows}`);
    const { source } = bench.open([{ name: 'v', key: ['id'] }]);
    return { source, target: (await source.targets())[0] };
  }

  test('is listed in pages, with no transaction open between them', async () => {
    const { source, target } = await openView(`SELECT n, 'x' FROM generate_series(1, 10000) n`);
    let count = 0;
    for await (const { items } of source.list(target, { versions: true })) {
      count += items.length;
      const open = await bench.query(
        `SELECT FROM pg_stat_activity WHERE datname = current_database()
         AND application_name = 'keelsync' AND xact_start IS NOT NULL`,
      );
      expect(open).toEqual([]);
    }
    expect(count).toBe(10000);
  });

  test('with a null key is never listed as complete', async () => {
    const { source, target } = await openView(`VALUES (1, 'a'), (NULL, 'b')`);
    await expect(listAll(source, target)).rejects.toMatchObject({ code: 'KEY_NULL' });
  });

  test('with a duplicate key names it, in a listing and in a read', async () => {
    const { source, target } = await openView(`VALUES (1, 'a'), (2, 'b'), (1, 'c')`);
    const error = { code: 'KEY_DUPLICATE', message: 'several rows of public.v have the key 1' };
    await expect(listAll(source, target)).rejects.toMatchObject(error);
    await expect(source.read(target, [{ key: '1' }])).rejects.toMatchObject(error);
  });

  test('whose query fails on a row lists that row, and fails it alone', async () => {
    const { source, target } = await openView(`SELECT n, 1 / (n - 2) FROM generate_series(1, 3) n`);
    expect([...(await listAll(source, target)).keys()]).toEqual(['1', '2', '3']);
    expect(await source.read(target, [{ key: '1' }, { key: '2' }])).toMatchObject([
      { status: 'found' },
      { status: 'failed', reason: expect.stringContaining('division by zero') },
    ]);
  });
});
