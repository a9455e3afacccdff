import { allFindings, mirror, type Tables, useBench } from '../harness';

const bench = useBench();

beforeEach(() =>
  bench.query(`
    CREATE TABLE customers (id int PRIMARY KEY, name text);
    CREATE TABLE orders (id int PRIMARY KEY, customer_id int REFERENCES customers, "Odd name" text, address jsonb, size int);
    CREATE TABLE lines (id int PRIMARY KEY, order_id int REFERENCES orders, sku text, price numeric);
    CREATE INDEX ON lines (order_id); CREATE INDEX ON orders (customer_id);
    CREATE VIEW shown AS SELECT o.id, c.name FROM orders o JOIN customers c ON c.id = customer_id
      WHERE NOT EXISTS (SELECT FROM lines WHERE order_id = o.id AND sku = 'secret');
    CREATE VIEW recent AS SELECT id FROM orders WHERE now() > '2020-01-01';
    CREATE FUNCTION rate() RETURNS int LANGUAGE plpgsql STABLE AS 'BEGIN RETURN 2; END';
    INSERT INTO customers VALUES (1, 'Acme');
    INSERT INTO orders VALUES (1, 1, 'x', '{"city": "Oslo"}', 2), (2, 1, NULL, NULL, 0);
    INSERT INTO lines VALUES (1, 1, 'b', 1.5), (2, 1, 'a', 2), (3, 1, 'c', 3)`),
);

async function firstOrder(table: object) {
  const opened = bench.open([{ name: 'orders', columns: [], ...table }]);
  expect(await allFindings(opened)).toEqual([]);
  const copy = await mirror(opened);
  return { document: copy.documents()[1], fields: copy.targets[0].fields, copy };
}

test('fields are SQL on the row, typed by their result, and a dotted name makes an object', async () => {
  const fields = {
    number: 'id',
    odd: 'Odd name',
    'ship.city': "address->>'city' -- the town",
    'ship.double': 'orders.size * 2.5',
    size: 'size::text',
  };
  const { document, fields: types } = await firstOrder({ columns: ['size'], fields });
  expect(document).toEqual({ number: 1, odd: 'x', ship: { city: 'Oslo', double: 5 }, size: '2' });
  expect(types).toMatchObject({
    number: { type: 'integer' },
    size: { type: 'text' },
    ship: { fields: { double: { type: 'double' } } },
  });
});

test('embeds give values, aggregates and the first few, and follow the columns that they read', async () => {
  const lines = { table: 'lines', orderBy: 'price desc' };
  const { document, copy } = await firstOrder({
    embed: {
      buyer: { table: 'customers', value: 'upper(name)' },
      top: { ...lines, limit: 2, value: 'sku' },
      total: { ...lines, aggregate: 'sum(price)' },
      joined: { ...lines, limit: 2, aggregate: "string_agg(sku, '+')" },
      count: { ...lines, where: 'price > 1.5', aggregate: 'count(*)' },
      some: {
        ...lines,
        limit: 1,
        columns: [],
        fields: { cents: '(price * 100)::int' },
        nullIfEmpty: true,
      },
    },
  });
  expect(document).toEqual({
    buyer: 'ACME',
    top: ['c', 'a'],
    total: 6.5,
    joined: 'c+a',
    count: 2,
    some: [{ cents: 300 }],
  });
  expect(copy.documents()[2]).toEqual({
    buyer: 'ACME',
    top: [],
    total: null,
    joined: null,
    count: 0,
    some: null,
  });
  for (const name of ['Bolt', 'Cleat']) {
    await bench.query(`UPDATE customers SET name = '${name}'`);
    await copy.catchUp();
    expect(copy.documents()[1].buyer).toBe(name.toUpperCase());
  }
});

test('a field that fails on one row fails that row alone', async () => {
  const { source } = bench.open([{ name: 'orders', fields: { share: '10 / size' } }]);
  const [target] = await source.targets();
  expect(await source.read(target, [{ key: '1' }, { key: '2' }])).toMatchObject([
    { status: 'found' },
    { status: 'failed', reason: expect.stringContaining('division by zero') },
  ]);
});

test('a table that is listed again is a target of its own, and the first keeps its name and fingerprint', async () => {
  const [alone] = await bench.open(['orders']).source.targets();
  const copy = await mirror(
    bench.open([
      { name: 'orders', idPrefix: 'large', where: 'size > 1', columns: ['id'] },
      'orders',
    ]),
  );
  expect(copy.targets).toMatchObject([
    { name: 'large', ids: { prefix: 'large' } },
    { name: alone.name, fingerprint: alone.fingerprint },
  ]);
  await bench.query('UPDATE orders SET size = 2 - size');
  await copy.catchUp();
  expect(copy.documents('large')).toEqual({ 2: { id: 2 } });
  expect(copy.documents('public.orders')[1].size).toBe(0);
});

const FOLLOWS = {
  orders: 'id',
  lines: 'order_id',
  customers: 'SELECT id FROM orders WHERE customer_id = changed.id',
};

test('a view streams through the tables that it follows', async () => {
  const opened = bench.open([{ name: 'shown', key: ['id'], follows: FOLLOWS }]);
  expect(await allFindings(opened)).toEqual([]);
  const copy = await mirror(opened);
  for (const change of [
    `UPDATE customers SET name = 'Bolt'`,
    `UPDATE lines SET sku = 'secret' WHERE id = 1`,
    `UPDATE lines SET order_id = 2 WHERE id = 1`,
    `DELETE FROM lines WHERE id = 1`,
    `INSERT INTO orders (id, customer_id) VALUES (3, 1)`,
  ]) {
    await bench.query(change);
    expect((await copy.catchUp()).truncated).toEqual([]);
    expect(Object.values(copy.documents())).toEqual(
      await bench.query('SELECT * FROM shown ORDER BY id'),
    );
  }
});

test('a row with a null still leads to keys by its other columns', async () => {
  await bench.query(`CREATE TABLE accounts (id int PRIMARY KEY); INSERT INTO accounts VALUES (1), (2);
      CREATE TABLE transfers (id int PRIMARY KEY, payer int, payee int); INSERT INTO transfers VALUES (1, NULL, 2);
      CREATE VIEW used AS SELECT a.id, (SELECT count(*) FROM transfers WHERE a.id IN (payer, payee)) AS n FROM accounts a`);
  const stream = await mirror(
    bench.open([
      {
        name: 'used',
        key: ['id'],
        follows: {
          accounts: 'id',
          transfers: 'SELECT id FROM accounts WHERE id IN (changed.payer, changed.payee)',
        },
      },
    ]),
  );
  await bench.query(
    'INSERT INTO transfers VALUES (2, 1, NULL); DELETE FROM transfers WHERE id = 1',
  );
  await stream.catchUp();
  expect(stream.documents()).toEqual({ 1: { id: 1, n: 1 }, 2: { id: 2, n: 0 } });
});

const field = (sql: string) => ({ name: 'orders', fields: { f: sql } });
const embed = (more: object) => ({ name: 'orders', embed: { e: { table: 'lines', ...more } } });
const view = (follows: object, name = 'shown') => ({ name, key: ['id'], follows });

test.each<[string, string, object]>([
  ['QUERY_INVALID', '.fields.f', field('sise + 1')],
  ['QUERY_INVALID', '.fields.f', field('1), (2')],
  ['QUERY_INVALID', '.fields.f', field('1; DROP TABLE lines')],
  ['QUERY_INVALID', '.fields.f', field('$1')],
  ['QUERY_INVALID', '.fields.f', field('count(*)')],
  ['QUERY_INVALID', '.fields.f', field('generate_series(1, size)')],
  ['QUERY_INVALID', '.embed.e.aggregate', embed({ aggregate: 'price' })],
  ['QUERY_INVALID', '.embed.e.value', embed({ value: 'size' })],
  ['EMBED_CONFLICT', '.embed.e', embed({ value: 'sku', columns: ['id'] })],
  ['COLUMN_MISSING', '.embed.e.exclude', embed({ exclude: ['cost'] })],
  ['COLUMN_MISSING', '.routing', { name: 'orders', routing: 'tenant' }],
  ['COLUMN_MISSING', '.key', { name: 'orders', key: ['code'] }],
  ['FIELD_NAME', '.fields.size.unit', { name: 'orders', fields: { 'size.unit': "'cm'" } }],
  ['EXPRESSION_UNSTEADY', '.fields.f', field('now()')],
  ['EXPRESSION_UNSTEADY', '.fields.f', field("CURRENT_DATE - '2020-01-01'")],
  ['EXPRESSION_UNSTEADY', '.fields.f', field('size * random()')],
  ['EXPRESSION_UNSTEADY', '.fields.f', field('size * rate()')],
  ['EXPRESSION_UNSTEADY', '.fields.f', field('(SELECT max(id) FROM customers)')],
  [
    'EXPRESSION_UNSTEADY',
    '.fields.f',
    field('(SELECT count(*) FROM jsonb_each(address) WHERE key > now()::text)'),
  ],
  ['EXPRESSION_UNSTEADY', '.embed.e.aggregate', embed({ aggregate: 'sum(price * rate())' })],
  ['FOLLOWS_INCOMPLETE', '.follows', view({ orders: 'id' })],
  ['FOLLOWS_INVALID', '.follows.lines', view({ ...FOLLOWS, lines: ['id', 'order_id'] })],
  [
    'QUERY_INVALID',
    '.follows.customers',
    view({ ...FOLLOWS, customers: 'SELECT nothing FROM orders WHERE id = changed.id' }),
  ],
])('%s names source.tables[1]%s for %j', async (code, place, table) => {
  const errors = (await allFindings(bench.open(['customers', table] as Tables))).filter(
    ({ level }) => level === 'error',
  );
  expect(errors[0]).toMatchObject({
    code,
    message: expect.stringContaining(`source.tables[1]${place}`),
  });
});

test('a stream refuses a view that follows the clock, and takes a subquery on the row itself', async () => {
  expect(await allFindings(bench.open([view({ orders: 'id' }, 'recent')] as Tables))).toMatchObject(
    [{ code: 'EXPRESSION_UNSTEADY' }],
  );
  expect(
    await allFindings(bench.open([field('(SELECT count(*) FROM jsonb_each(address))')])),
  ).toEqual([]);
});

test('a unique, non-null column is the key of a table without a primary key', async () => {
  await bench.query(
    `CREATE TABLE parts (loose text UNIQUE, code text NOT NULL UNIQUE); INSERT INTO parts VALUES (NULL, 'a')`,
  );
  const { source } = bench.open(['parts']);
  expect(await source.check()).toEqual([]);
  const [target] = await source.targets();
  expect(await source.read(target, [{ key: 'a' }])).toMatchObject([{ status: 'found' }]);
});
