import { execFileSync } from 'node:child_process';
import { Client } from 'pg';
import { writeServerFile } from '../../../src/dev/account';
import { eventually } from '../../support/eventually';
import { createDatabase } from '../../support/postgres';
import { startPrivatePostgres } from '../../support/private-postgres';
import { idOf, useShop } from './shop';

const shop = useShop();
const { keelsync, db, index } = shop;

/** As when the state store was down while the sink was written. */
const UNRECORDED = 'a copy from after the last position on record';

test.each(['a restored copy', 'a promoted standby that lagged', UNRECORDED])(
  '%s, with the slot, is noticed and repaired',
  async (kind) => {
    const server = await startPrivatePostgres();
    const copy = `${server.dataDir}.copy`;
    try {
      const { url } = await createDatabase(server.url);
      const sql = async (text: string) => {
        const client = new Client({ connectionString: url });
        await client.connect();
        return client.query(text).finally(() => client.end());
      };
      await sql(`CREATE TABLE items (id int PRIMARY KEY, name text);
      INSERT INTO items SELECT n, 'old' FROM generate_series(1, 300) n`);
      await keelsync.apply({
        shop: { source: { kind: 'postgres', url, tables: ['items'] }, sink: index.sink },
      });
      await keelsync.ok('wait', 'shop');
      await keelsync.ok('pause', 'shop');
      const [{ position }] = await keelsync.state.query('SELECT position FROM keelsync.cursors');
      await server.stop();
      execFileSync('cp', ['-a', server.dataDir, copy]);
      await server.start();
      await keelsync.ok('resume', 'shop');
      await sql(`UPDATE items SET name = 'lost' WHERE id <= 100; DELETE FROM items WHERE id > 290;
      INSERT INTO items VALUES (1000, 'lost')`);
      await keelsync.ok('wait', 'shop');

      await keelsync.ok('pause', 'shop');
      await server.stop();
      if (kind === UNRECORDED)
        await keelsync.state.query('UPDATE keelsync.cursors SET position = $1', [position]);
      execFileSync('sh', ['-c', 'rm -rf "$0" && mv "$1" "$0"', server.dataDir, copy]);
      if (kind.includes('standby')) await writeServerFile(`${server.dataDir}/standby.signal`, '');
      await server.start();
      if (kind.includes('standby')) await sql('SELECT pg_promote()');
      // Enough log to pass the position that the connector has on record.
      await sql(
        `UPDATE items SET name = 'new' WHERE id = 200; CREATE TABLE filler AS SELECT generate_series(1, 50000)`,
      );
      await keelsync.ok('resume', 'shop');
      await keelsync.ok('wait', 'shop');

      const { rows } = await sql('SELECT * FROM items');
      expect(await index.documents()).toEqual(
        Object.fromEntries(rows.map((row) => [idOf('items', row.id), row])),
      );
      expect((await shop.status()).conditions).toMatchObject(
        kind === UNRECORDED ? [] : [{ code: 'CURSOR_LOST' }],
      );
      await keelsync.ok('drain', 'shop');
    } finally {
      await server.close();
    }
  },
);

test("a table that the user's own publication lacked for a while is repaired", async () => {
  await shop.createTable('items', 20);
  await db.query('CREATE PUBLICATION mine FOR TABLE items');
  const connector = shop.connector(['items']);
  await keelsync.apply({
    shop: { ...connector, source: { ...connector.source, publication: 'mine' } },
  });
  await keelsync.ok('wait', 'shop');
  await keelsync.ok('pause', 'shop');
  await db.query('ALTER PUBLICATION mine DROP TABLE items');
  await db.query(`UPDATE items SET name = 'unsent' WHERE id < 5; DELETE FROM items WHERE id = 9`);
  await db.query('ALTER PUBLICATION mine ADD TABLE items');
  await keelsync.ok('resume', 'shop');
  await shop.expectExact('items');
});

test('an integer that becomes numeric is searched right after a rebuild that nobody asked for', async () => {
  await db.query(
    `CREATE TABLE items (id int PRIMARY KEY, price int); INSERT INTO items VALUES (1, 1), (2, 2)`,
  );
  await shop.start(['items']);
  await db.query(
    'ALTER TABLE items ALTER price TYPE numeric; UPDATE items SET price = 1.5 WHERE id = 2',
  );
  await keelsync.ok('wait', 'shop');
  const found = async (price: number) =>
    (await index.rest('POST', `${index.name}/_count`, { query: { term: { price } } })).count;

  await eventually(
    async () => {
      expect([await found(1), await found(1.5)]).toEqual([1, 1]);
      expect(await shop.status()).toMatchObject({ health: 'ok' });
    },
    { timeoutMs: 120_000 },
  );
});

test('apply refuses a renamed table until it keeps its ids', async () => {
  await shop.createTable('items', 3);
  await shop.start(['items']);
  await db.query('ALTER TABLE items RENAME TO goods');
  keelsync.configure({ shop: shop.connector(['goods']) });
  const refused = await keelsync.cli('apply', '--prune');
  expect(refused.status).not.toBe(0);
  expect(JSON.stringify(refused)).toContain('idPrefix');

  await keelsync.apply(
    { shop: shop.connector([{ name: 'goods', idPrefix: 'public.items' }]) },
    '--prune',
  );
  await db.query('DELETE FROM goods WHERE id = 3');
  await keelsync.ok('wait', 'shop');
  expect(await index.ids()).toEqual([idOf('items', 1), idOf('items', 2)]);
});

test('an index that is restored in place from an older snapshot is repaired', async () => {
  await shop.createTable('items', 30);
  await shop.start(['items']);
  const repository = `_snapshot/${index.name}`;
  const [concrete] = Object.keys(await index.rest('GET', index.name));
  await index.rest('PUT', repository, { type: 'fs', settings: { location: index.name } });
  await index.rest('PUT', `${repository}/old?wait_for_completion=true`, {
    indices: concrete,
    include_global_state: false,
  });
  await db.query(
    `UPDATE items SET name = 'new' WHERE id < 5; DELETE FROM items WHERE id = 9; INSERT INTO items VALUES (31, 'new')`,
  );
  await shop.expectExact('items');

  await keelsync.ok('pause', 'shop');
  await index.rest('POST', `${concrete}/_close`);
  await index.rest('POST', `${repository}/old/_restore?wait_for_completion=true`);
  await index.rest('DELETE', repository);
  await keelsync.ok('resume', 'shop');
  await shop.expectExact('items');
});
