import { readFileSync } from 'node:fs';
import { eventually } from '../../support/eventually';
import { idOf, idsSent, useShop } from './shop';

const shop = useShop();
const { keelsync, db, index } = shop;

/** The most memory that the worker has had so far. Only Linux keeps that figure. */
function peakMiB() {
  const status = readFileSync(`/proc/${keelsync.workers[0].pid}/status`, 'utf8');
  return Number(/VmHWM:\s*(\d+)/.exec(status)![1]) / 1024;
}

async function startFamily(children: number) {
  await db.query(`CREATE TABLE parents (id int PRIMARY KEY, text bytea, seen int);
    CREATE TABLE children (id int PRIMARY KEY, parent_id int REFERENCES parents);
    CREATE INDEX ON children (parent_id);
    INSERT INTO parents VALUES (1, '', 0);
    INSERT INTO children SELECT n, 1 FROM generate_series(1, ${children}) n`);
  const tables = [{ name: 'children', embed: { parent: { table: 'parents', columns: ['text'] } } }];
  return tables;
}

test('updates of a column that no document holds rewrite nothing after the first', async () => {
  await shop.start(await startFamily(2500));
  await db.query('UPDATE parents SET seen = 1');
  await keelsync.ok('wait', 'shop');
  const before = shop.proxy().requests.length;
  for (let seen = 2; seen < 30; seen++) await db.query(`UPDATE parents SET seen = ${seen}`);
  await keelsync.ok('wait', 'shop');
  expect(idsSent(shop.proxy().requests.slice(before), 'index')).toEqual([]);

  await db.query(`UPDATE parents SET text = 'a'`);
  await keelsync.ok('wait', 'shop');
  const texts = Object.values(await index.documents()).map(({ parent }) => parent.text);
  expect(new Set(texts)).toEqual(new Set(['\\x61']));
});

test('fan-outs of one parent coalesce, count as lag, and end at its last value', async () => {
  await shop.start(await startFamily(4500));
  const held = shop.proxy().hold(/_bulk/);
  for (let n = 1; n <= 20; n++) await db.query(`UPDATE parents SET text = '${'a'.repeat(n)}'`);
  await eventually(async () => expect((await shop.status()).lagSeconds).toBeGreaterThan(3));
  const [{ queued }] = await keelsync.state.query(
    'SELECT count(*)::int AS queued FROM keelsync.queue',
  );
  expect(queued).toBeLessThanOrEqual(4501);

  held.release();
  await keelsync.ok('wait', 'shop');
  const texts = Object.values(await index.documents()).map(({ parent }) => parent.text);
  expect(new Set(texts)).toEqual(new Set([`\\x${'61'.repeat(20)}`]));
});

test('a row of 270 MB is a dead letter, and the worker stays under 512 MiB', async () => {
  await db.query(
    `CREATE TABLE blobs (id int PRIMARY KEY, data bytea); INSERT INTO blobs VALUES (1, 'a')`,
  );
  await shop.start(['blobs']);
  await db.query(
    `INSERT INTO blobs VALUES (2, convert_to(repeat('x', 270000000), 'UTF8')), (3, 'c')`,
  );
  await keelsync.ok('wait', 'shop');
  await keelsync.ok('rebootstrap', 'shop', '--yes');
  await keelsync.ok('wait', 'shop');

  expect(await index.ids()).toEqual([idOf('blobs', 1), idOf('blobs', 3)]);
  expect(JSON.stringify(await keelsync.ok('errors', 'shop'))).toContain('source.maxSize');
  expect(peakMiB()).toBeLessThan(512);
});

test('a parent that grows to 200 kB in 4,100 documents leaves the worker under 512 MiB', async () => {
  const [table] = await startFamily(4100);
  // The proxy would keep every request, and the index need not search the bytes.
  const mappings = { properties: { parent: { type: 'object', enabled: false } } };
  await shop.start([{ ...table, mappings }], index.sink);
  await db.query(`UPDATE parents SET text = convert_to(repeat('x', 100000), 'UTF8')`);
  await keelsync.ok('wait', 'shop');

  expect((await shop.status()).stats.modified).toBe(4100);
  expect(peakMiB()).toBeLessThan(512);
});
