import fc from 'fast-check';
import { listAll } from '../../../conformance/source';
import { allFindings, mirror, type Tables, useBench } from '../harness';

const bench = useBench();

beforeEach(() =>
  bench.query(`
    CREATE TABLE customers (id int PRIMARY KEY, name text);
    CREATE TABLE products (id int PRIMARY KEY, name text);
    CREATE TABLE tags (id int PRIMARY KEY, name text);
    CREATE TABLE orders (id int PRIMARY KEY, customer_id int REFERENCES customers ON DELETE SET NULL);
    CREATE TABLE items (id int PRIMARY KEY, order_id int REFERENCES orders ON DELETE CASCADE,
      product_id int REFERENCES products ON DELETE CASCADE, quantity int);
    CREATE TABLE order_tags (order_id int REFERENCES orders ON DELETE CASCADE,
      tag_id int REFERENCES tags ON DELETE CASCADE, PRIMARY KEY (order_id, tag_id));
    CREATE INDEX ON items (order_id);
    ALTER TABLE items REPLICA IDENTITY FULL;
    INSERT INTO customers VALUES (1, 'c1'), (2, 'c2');
    INSERT INTO products VALUES (1, 'p1'), (2, 'p2');
    INSERT INTO tags VALUES (1, 't1'), (2, 't2');
    INSERT INTO orders VALUES (1, 1), (2, 2), (3, NULL);
    INSERT INTO items VALUES (1, 1, 1, 1), (2, 1, 2, 5), (3, 2, 2, 1), (4, 2, 1, 0);
    INSERT INTO order_tags VALUES (1, 2), (1, 1), (2, 2)`),
);

const ORDERS: Tables = [
  {
    name: 'orders',
    columns: ['id'],
    embed: {
      customer: { table: 'customers', columns: ['name'] },
      tags: { table: 'tags', through: 'order_tags', columns: ['name'] },
      items: {
        table: 'items',
        columns: ['quantity'],
        where: 'quantity > 0',
        orderBy: 'quantity desc',
        embed: { product: { table: 'products', columns: ['name'] } },
      },
    },
  },
];

test('documents embed to-one, to-many, linked and nested rows, filtered and in order', async () => {
  const documents = (await mirror(bench.open(ORDERS))).documents();
  expect(documents[1]).toEqual({
    id: 1,
    customer: { name: 'c1' },
    tags: [{ name: 't1' }, { name: 't2' }],
    items: [
      { quantity: 5, product: { name: 'p2' } },
      { quantity: 1, product: { name: 'p1' } },
    ],
  });
  expect(documents[2].items).toEqual([{ quantity: 1, product: { name: 'p2' } }]);
  expect(documents[3]).toEqual({ id: 3, customer: null, tags: [], items: [] });
});

test('a change refreshes exactly the documents that embed its row, streamed or scanned', async () => {
  const copy = await mirror(bench.open(ORDERS));
  const changes: [sql: string, keys: string[]][] = [
    [`UPDATE customers SET name = 'x' WHERE id = 2`, ['2']],
    [`UPDATE products SET name = 'x' WHERE id = 1`, ['1']],
    [`UPDATE tags SET name = 'x' WHERE id = 2`, ['1', '2']],
    [`INSERT INTO products VALUES (3, 'unsold')`, []],
    ['INSERT INTO order_tags VALUES (3, 1)', ['3']],
    ['DELETE FROM tags WHERE id = 1', ['1', '3']],
    ['UPDATE items SET order_id = 3 WHERE id = 3', ['2', '3']],
    ['DELETE FROM items WHERE id = 3', ['3']],
  ];
  for (const [sql, keys] of changes) {
    const before = await listAll(copy.source, copy.targets[0]);
    await bench.query(sql);
    const streamed = (await copy.catchUp()).keys['public.orders'] ?? [];
    const scanned = [...(await listAll(copy.source, copy.targets[0])).values()]
      .filter(({ key, version }) => version !== before.get(key)!.version)
      .map(({ key }) => key);
    expect({ sql, streamed, scanned }).toEqual({ sql, streamed: keys, scanned: keys });
  }
  await bench.query('TRUNCATE order_tags');
  expect((await copy.catchUp()).truncated).toEqual(['public.orders']);
});

test('after random changes the documents equal those joined from the plain tables', async () => {
  const copy = await mirror(bench.open(ORDERS));
  const upsert = (table: string, values: string, set: string) =>
    `INSERT INTO ${table} VALUES (${values}) ON CONFLICT (id) DO UPDATE SET ${set}`;
  const moves = (a: number, b: number, c: number, n: number) => [
    ...['customers', 'products', 'tags'].map((t) => upsert(t, `${a}, 'n'`, `name = 'n${n}'`)),
    upsert('orders', `${a}, ${b}`, `customer_id = ${b}`),
    upsert('items', `${a + 6 * (n % 3)}, ${b}, ${c}, ${n % 4}`, `order_id = ${b}`),
    `UPDATE items SET product_id = ${b}, quantity = ${c - 1} WHERE id = ${a}`,
    `INSERT INTO order_tags VALUES (${a}, ${b})`,
    `UPDATE order_tags SET order_id = ${c} WHERE order_id = ${a} AND tag_id = ${b}`,
    `DELETE FROM ${['customers', 'products', 'tags', 'orders', 'items'][n % 5]} WHERE id = ${a}`,
  ];
  const id = fc.integer({ min: 1, max: 6 });
  const draws = fc.sample(fc.noBias(fc.tuple(fc.nat(8), id, id, id)), { seed: 7, numRuns: 600 });
  for (const [n, [move, a, b, c]] of draws.entries()) {
    await bench.query(`DO $$ BEGIN ${moves(a, b, c, n)[move]};
      EXCEPTION WHEN integrity_constraint_violation THEN NULL; END $$`);
    if (n % 20 !== 19) continue;
    await copy.catchUp(1 + (n % 7));
    const [customers, products, tags, orders, items, links] = await Promise.all(
      ['customers', 'products', 'tags', 'orders', 'items', 'order_tags'].map((table) =>
        bench.query(`SELECT * FROM ${table} ORDER BY 1, 2`),
      ),
    );
    const named = (rows: any[], wanted: number) =>
      rows.filter((row) => row.id === wanted).map(({ name }) => ({ name }))[0] ?? null;
    expect(Object.values(copy.documents())).toEqual(
      orders.map((order) => ({
        id: order.id,
        customer: named(customers, order.customer_id),
        tags: links.filter((l) => l.order_id === order.id).map((l) => named(tags, l.tag_id)),
        items: items
          .filter((item) => item.order_id === order.id && item.quantity > 0)
          .sort((x, y) => y.quantity - x.quantity)
          .map((item) => ({ quantity: item.quantity, product: named(products, item.product_id) })),
      })),
    );
  }
});

test.each([1, 10, 1000])(
  '2,000 children in one statement reach their parents at batch size %i',
  async (limit) => {
    await bench.query('INSERT INTO orders SELECT generate_series(11, 2010); ANALYZE');
    const copy = await mirror(
      bench.open([{ name: 'orders', embed: { items: { table: 'items' } } }]),
    );
    await bench.query('INSERT INTO items SELECT n, n FROM generate_series(11, 2010) n');
    await copy.catchUp(limit);
    const parents = Object.values(copy.documents()).filter(({ id, items }) => items[0]?.id === id);
    expect(parents.filter(({ id }) => id > 10)).toHaveLength(2000);
  },
);

test('a large fan-out comes as one token, which a later reader expands in pages', async () => {
  await bench.query('INSERT INTO orders SELECT n, 1 FROM generate_series(11, 5009) n');
  const tables = [{ name: 'orders', embed: { customer: { table: 'customers' } } }];
  const copy = await mirror(bench.open(tables));
  await bench.query(`UPDATE customers SET name = 'x' WHERE id = 1`);
  const { batches, keys } = await copy.catchUp();
  const tokens = batches.flatMap(({ fanOuts }) => fanOuts?.get('public.orders') ?? []);
  expect([keys, tokens.length]).toEqual([{}, 1]);

  const sizes: number[] = [];
  for await (const page of bench.open(tables).changes.expand!(copy.targets[0], tokens))
    sizes.push(page.length);
  expect(sizes).toEqual([2000, 2000, 1000]);
});

test('a child under the default replica identity leaves its former parent, in any partition', async () => {
  await bench.query(`
    CREATE TABLE notes (id int PRIMARY KEY, order_id int REFERENCES orders) PARTITION BY RANGE (id);
    CREATE INDEX ON notes (order_id);
    CREATE TABLE notes_a PARTITION OF notes FOR VALUES FROM (0) TO (10);
    CREATE TABLE notes_b PARTITION OF notes FOR VALUES FROM (10) TO (20);
    ALTER TABLE notes REPLICA IDENTITY FULL; ALTER TABLE notes_a REPLICA IDENTITY FULL;
    INSERT INTO notes VALUES (11, 1)`);
  const opened = bench.open([{ name: 'orders', embed: { notes: { table: 'notes' } } }]);
  const copy = await mirror(opened);
  await bench.query('UPDATE notes SET order_id = 2');
  expect((await copy.catchUp()).keys).toEqual({ 'public.orders': ['1', '2'] });

  await bench.query(`
    CREATE TABLE notes_c PARTITION OF notes FOR VALUES FROM (20) TO (30); INSERT INTO notes VALUES (21, 1)`);
  await copy.catchUp();
  await bench.query('UPDATE notes SET order_id = 3 WHERE id = 21');
  await copy.catchUp();
  expect(Object.values(copy.documents()).map(({ notes }) => notes.length)).toEqual([0, 1, 1]);
});

test('tables of one name in two schemas stay apart', async () => {
  await bench.query(`
    CREATE SCHEMA old; CREATE TABLE old.customers (id int PRIMARY KEY, name text);
    INSERT INTO old.customers VALUES (1, 'o1'), (2, 'o2')`);
  const embed = {
    now: { table: 'customers' },
    then: { table: 'old.customers', on: { customer_id: 'id' } },
  };
  const copy = await mirror(bench.open([{ name: 'orders', embed }, 'customers', 'old.customers']));
  await bench.query(`UPDATE old.customers SET name = 'x' WHERE id = 1`);
  expect((await copy.catchUp()).keys).toEqual({ 'public.orders': ['1'], 'old.customers': ['1'] });
  expect(copy.documents()[1]).toMatchObject({ now: { name: 'c1' }, then: { name: 'x' } });
});

test('two foreign keys to one table are a config error whose choices both work', async () => {
  await bench.query(`
    ALTER TABLE orders ADD payer_id int REFERENCES customers; UPDATE orders SET payer_id = 2`);
  const open = (on?: string | Record<string, string>) =>
    bench.open([{ name: 'orders', embed: { who: { table: 'customers', on } } }]);
  expect((await allFindings(open()))[0]).toMatchObject({
    code: 'JOIN_AMBIGUOUS',
    remedy:
      'Choose one of: on: { customer_id: id } (orders_customer_id_fkey); on: { payer_id: id } (orders_payer_id_fkey).',
  });
  expect((await mirror(open({ customer_id: 'id' }))).documents()[1].who.name).toBe('c1');
  expect((await mirror(open('orders_payer_id_fkey'))).documents()[1].who.name).toBe('c2');
});

test('a table embeds itself in both directions, by a composite key', async () => {
  await bench.query(`
    CREATE TABLE staff (site char(4), id int, boss int, name text, PRIMARY KEY (site, id));
    ALTER TABLE staff REPLICA IDENTITY FULL;
    INSERT INTO staff VALUES ('a', 1, NULL, 's1'), ('a', 2, 1, 's2'), ('a', 3, 2, 's3'), ('b', 3, 2, 's4')`);
  const embed = {
    manager: { table: 'staff', on: { site: 'site', boss: 'id' }, columns: ['name'] },
    reports: { table: 'staff', on: { site: 'site', id: 'boss' }, columns: ['name'] },
  };
  const copy = await mirror(bench.open([{ name: 'staff', columns: ['name'], embed }]));
  await bench.query(`UPDATE staff SET name = 'x' WHERE id = 2`);
  const { keys } = await copy.catchUp();
  expect(keys['public.staff']).toEqual(['["a","1"]', '["a","2"]', '["a","3"]']);
  expect(copy.documents()['["a","1"]']).toMatchObject({ manager: null, reports: [{ name: 'x' }] });
  expect(copy.documents()['["a","3"]']).toMatchObject({ manager: { name: 'x' }, reports: [] });
});
