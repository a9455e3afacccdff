import { eventually } from '../../support/eventually';
import { BULK, idOf, idsSent, NO_DRIFT, useShop } from './shop';

const shop = useShop();
const { keelsync, db, index } = shop;

test('a row keeps one id through bootstrap, stream and reconcile, whatever its key', async () => {
  const uuid = '0b0e7c3a-5d1f-4c55-9a52-3f4f1f6f7a10';
  const [text, long] = ['a"b:c,d\'e', 'k'.repeat(600)];
  await db.query(`
    CREATE TABLE "Order" (id uuid PRIMARY KEY, v text);
    CREATE TABLE prices (id numeric(6,2) PRIMARY KEY, v text);
    CREATE TABLE pairs (a int, b text, v text, PRIMARY KEY (b, a));
    CREATE TABLE big (id bigint PRIMARY KEY, v text, extra jsonb);
    CREATE TABLE words (id text PRIMARY KEY, v text);
    INSERT INTO "Order" VALUES ('${uuid}');
    INSERT INTO prices VALUES (1.5);
    INSERT INTO pairs VALUES (1, $$${text}$$);
    INSERT INTO big VALUES (9007199254740992, null, null),
      (9007199254740993, null, '{"n": 9007199254740993}');
    INSERT INTO words VALUES ('${long}'), ('${long}x'), ('a'), ('b'), ('c')`);
  const tables = ['Order', 'prices', 'pairs', 'big', 'words'];
  // One index cannot map `id` as five types, and the ids are what this test is about.
  await shop.start(tables, { mappings: { properties: { id: { type: 'keyword' } } } });
  const ids = await index.ids();
  expect(ids.filter((id) => !id.startsWith('public.words'))).toEqual([
    idOf('Order', uuid),
    idOf('big', '9007199254740992'),
    idOf('big', '9007199254740993'),
    idOf('pairs', text, 1),
    idOf('prices', '1.50'),
  ]);
  expect(ids.filter((id) => /^public\.words:#[0-9a-f]{64}$/.test(id))).toHaveLength(2);

  await db.query(tables.map((table) => `UPDATE "${table}" SET v = 'new'`).join(';'));
  await keelsync.ok('wait', 'shop');
  for (let round = 0; round < 2; round++)
    expect((await keelsync.ok('reconcile', 'shop')).stats.deleted).toBe(0);
  const documents = await index.documents();
  expect(Object.keys(documents).sort()).toEqual(ids);
  expect(Object.values(documents).map(({ v }) => v)).toEqual(ids.map(() => 'new'));
  const id = encodeURIComponent(idOf('big', '9007199254740993'));
  const stored = await fetch(`${index.sink.url}/${index.name}/_source/${id}`);
  expect((await stored.text()).match(/(?<!")9007199254740993/g)).toHaveLength(2);

  await db.query(`DELETE FROM words WHERE id = '${long}'`);
  await keelsync.ok('wait', 'shop');
  expect(await index.ids()).toHaveLength(ids.length - 1);
  await keelsync.ok('drain', 'shop');
  await db.query(`DELETE FROM words WHERE id = '${long}x'`);
  await keelsync.ok('resume', 'shop');
  expect(await index.ids({ refresh: true })).toEqual(ids.filter((one) => !one.includes('#')));
});

test('key changes, out-of-line values, partitions and TRUNCATE leave an exact index', async () => {
  await shop.createTable('a', 30);
  await shop.createTable('third', 3);
  await db.query(`
    CREATE TABLE b (id int PRIMARY KEY, a int REFERENCES a);
    INSERT INTO b VALUES (1, 1), (2, 2);
    CREATE TABLE notes (id int PRIMARY KEY, n int, body text,
      twice int GENERATED ALWAYS AS (n * 2) STORED);
    INSERT INTO notes SELECT 1, 1, string_agg(md5(n::text), ' ') FROM generate_series(1, 1600) n;
    CREATE TABLE parts (id int PRIMARY KEY, name text) PARTITION BY RANGE (id);
    CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (10);
    INSERT INTO parts VALUES (1, 'moves'), (2, 'stays')`);
  const tables = ['a', 'b', 'third', 'notes', 'parts'];
  await shop.start(tables);

  await db.query(`UPDATE third SET id = 9 WHERE id = 1; INSERT INTO third VALUES (1, 'again')`);
  await db.query('UPDATE notes SET n = 21');
  await db.query(`TRUNCATE a, b CASCADE; INSERT INTO a VALUES (7, 'only')`);
  await shop.expectExact(...tables);
  await db.query(`CREATE TABLE high PARTITION OF parts FOR VALUES FROM (10) TO (20);
    INSERT INTO parts VALUES (12, 'new'); UPDATE parts SET id = 11 WHERE id = 1`);
  await shop.expectExact(...tables);
  expect(await shop.status()).toMatchObject({ health: 'ok', held: 0 });
});

test('refused documents become dead letters until mended, and hold up no other', async () => {
  await db.query(`CREATE TABLE items (id int PRIMARY KEY, data jsonb);
    INSERT INTO items VALUES (1, '{"n": 1}')`);
  const data = { type: 'object', dynamic: true, properties: { n: { type: 'integer' } } };
  await shop.start([{ name: 'items', mappings: { properties: { data } } }]);
  const busy = shop.proxy().fail(BULK, { status: 429 });
  await db.query(`INSERT INTO items VALUES (2, '{"n": "text"}'), (4, '{"n": 4}'),
    (3, (SELECT jsonb_object_agg('k' || n, n) FROM generate_series(1, 1100) n))`);
  await keelsync.cli('wait', 'shop');
  expect(busy.hits).toBe(1);
  expect(await index.ids()).toEqual([idOf('items', 1), idOf('items', 4)]);
  expect(await shop.status()).toMatchObject({ phase: 'streaming', deadLetters: 2 });
  const reasons = JSON.stringify((await keelsync.cli('errors', 'shop')).json);
  expect(reasons).toMatch(/data\.n/);
  expect(reasons).toMatch(/total fields/);

  await db.query(`UPDATE items SET data = '{"n": 2}' WHERE id = 2; DELETE FROM items WHERE id = 3`);
  await shop.expectExact('items');
  expect(await shop.status()).toMatchObject({ health: 'ok', deadLetters: 0 });
});

test('a changed joined row reaches every document, although the worker dies halfway', async () => {
  await db.query(`
    CREATE TABLE brands (id int PRIMARY KEY, name text);
    CREATE TABLE items (id int PRIMARY KEY, brand_id int REFERENCES brands);
    CREATE TABLE tags (id int PRIMARY KEY, item_id int REFERENCES items);
    ALTER TABLE tags REPLICA IDENTITY FULL;
    CREATE INDEX ON items (brand_id);
    CREATE INDEX ON tags (item_id);
    INSERT INTO brands VALUES (1, 'old');
    INSERT INTO items SELECT n, 1 FROM generate_series(1, 7000) n;
    ANALYZE`);
  const embed = { brand: { table: 'brands' }, tags: { table: 'tags', columns: ['id'] } };
  await shop.start([{ name: 'items', embed }]);

  const held = shop.proxy().hold(BULK, { skip: 2, times: Infinity });
  await db.query(`UPDATE brands SET name = 'new'`);
  await held.hit;
  await keelsync.workers[0].signal('SIGKILL');
  const named = async (name: string) =>
    Object.values(await index.documents({ refresh: true })).filter(
      (doc) => doc.brand.name === name,
    );
  await eventually(async () => expect((await named('new')).length).toBeGreaterThan(0));
  expect((await named('old')).length).toBeGreaterThan(0);
  held.release();

  await db.query('INSERT INTO tags SELECT n, n FROM generate_series(1, 2000) n');
  await db.query('UPDATE tags SET item_id = 3000 WHERE id IN (1, 2)');
  await db.query('DELETE FROM tags WHERE id = 2');
  await keelsync.startWorker();
  await keelsync.ok('wait', 'shop');
  const documents = await named('new');
  expect(documents).toHaveLength(7000);
  const tagsOf = (id: number) => (id === 3000 ? [1] : id > 2 && id <= 2000 ? [id] : []);
  expect(
    documents.filter(({ id, tags }) => `${tags.map((tag: any) => tag.id)}` !== `${tagsOf(id)}`),
  ).toEqual([]);
  expect((await keelsync.ok('verify', 'shop')).drift).toEqual(NO_DRIFT);
});

test('a stream that is behind writes a row once, however often it has changed', async () => {
  await shop.createTable('items', 1500);
  await shop.start(['items']);
  await shop.keelsync.ok('pause', 'shop');
  for (let pass = 0; pass < 20; pass++) await shop.db.query(`UPDATE items SET name = 'p${pass}'`);
  await shop.db.query('DELETE FROM items WHERE id <= 100');
  shop.proxy().requests.length = 0;
  await shop.keelsync.ok('resume', 'shop');
  await shop.expectExact('items');
  // A busy machine may pause the feed, which ends a gathering early.
  expect(idsSent(shop.proxy().requests, 'index').length).toBeLessThan(10_000);
});
