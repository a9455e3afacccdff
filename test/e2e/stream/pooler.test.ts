import { startPgBouncer } from '../../support/pgbouncer';
import { useShop } from './shop';

const shop = useShop();
const { keelsync, db, index } = shop;
let pooler: Awaited<ReturnType<typeof startPgBouncer>>;
beforeEach(async () => void (pooler = await startPgBouncer(db.url)));
afterEach(() => pooler.close());

const SETTINGS = `SELECT name, setting FROM pg_settings WHERE name <> 'application_name' ORDER BY 1`;

test('a scan through a pooler leaves nothing on the connection that the application gets next', async () => {
  await shop.createTable('items', 20);
  await db.query('CREATE VIEW names AS SELECT * FROM items');
  const before = await pooler.query(SETTINGS);
  const source = {
    kind: 'postgres',
    url: pooler.url,
    tables: ['items', { name: 'names', key: ['id'] }],
  };
  await keelsync.apply({ shop: { source, sink: index.sink, schedule: '1h' } });
  await keelsync.ok('wait', 'shop');
  await keelsync.ok('check');

  expect(await index.ids()).toHaveLength(40);
  await pooler.query(`INSERT INTO items VALUES (21, 'new')`);
  expect(await pooler.query(SETTINGS)).toEqual(before);
  expect(await pooler.query(`SELECT name FROM pg_cursors WHERE name <> ''`)).toEqual([]);
});

test('a stream through a pooler asks for replicationUrl, and runs with it', async () => {
  await shop.createTable('items', 20);
  const source = { kind: 'postgres', url: pooler.url, tables: ['items'] };
  keelsync.configure({ shop: { source, sink: index.sink } });
  const refused = await keelsync.cli('check');
  expect(refused.status).not.toBe(0);
  expect(JSON.stringify(refused)).toContain('source.replicationUrl');

  await keelsync.apply({
    shop: { source: { ...source, replicationUrl: db.url }, sink: index.sink },
  });
  await shop.expectExact('items');
  await pooler.query(
    `UPDATE items SET name = 'changed' WHERE id < 5; DELETE FROM items WHERE id = 9`,
  );
  await shop.expectExact('items');
});
