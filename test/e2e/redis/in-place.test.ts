import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client } from 'pg';
import { startRedis } from '../../sinks/redis/private-redis';
import { eventually } from '../../support/eventually';
import { useInstallation } from '../../support/installation';
import { useDatabase } from '../../support/postgres';

const keelsync = useInstallation();
const db = useDatabase();
const keyOf = (id: number) => `shop:{public.items}:public.items:["${id}"]`;

let settings: string[];
let redis: Awaited<ReturnType<typeof startRedis>>;
beforeEach(async () => {
  settings = [`dir ${mkdtempSync(join(tmpdir(), 'redis-'))}`, 'save ""'];
  redis = await startRedis(settings);
  await db.query(`CREATE TYPE mood AS ENUM ('good');
    CREATE TABLE items (id int PRIMARY KEY, name text, mood mood);
    INSERT INTO items SELECT n, 'old' FROM generate_series(1, 50) n`);
});
afterEach(() => redis.stop());

async function start(more: object = {}) {
  const sink = { kind: 'redis', url: redis.url, prefix: 'shop', ownership: 'exclusive' };
  await keelsync.apply({
    shop: { source: { kind: 'postgres', url: db.url, tables: ['items'] }, sink, ...more },
  });
  await keelsync.ok('wait', 'shop');
}

const stored = async (id: number) => JSON.parse((await redis.admin.get(keyOf(id))) ?? 'null');

test('a change of the schema overwrites keys in place', async () => {
  await start();
  for (const change of [
    `ALTER TABLE items ADD size int DEFAULT 7`,
    `ALTER TYPE mood ADD VALUE 'bad'`,
  ]) {
    await db.query(change);
    await keelsync.ok('wait', 'shop');
  }
  expect(await stored(50)).toMatchObject({ size: 7 });
  expect((await keelsync.ok('status', 'shop')).stats.deleted).toBe(0);
});

test.each([
  ['stream', 'wait', {}],
  ['scan', 'sync', { schedule: '1000h' }],
])('a %s repairs a Redis that restarted without its last writes', async (_mode, command, more) => {
  await start(more);
  await redis.admin.save();
  await db.query(`UPDATE items SET name = 'new' WHERE id = 1; DELETE FROM items WHERE id = 2;
    INSERT INTO items VALUES (51, 'new')`);
  await keelsync.ok(command, 'shop');
  await keelsync.ok('pause', 'shop');
  await redis.stop();
  redis = await startRedis(settings, [], redis.port);
  expect(await stored(2)).not.toBeNull();

  await keelsync.ok('resume', 'shop');
  await keelsync.ok('wait', 'shop');
  expect([await stored(1), await stored(2), await stored(51)]).toMatchObject([
    { name: 'new' },
    null,
    { name: 'new' },
  ]);
});

test('a verify that waits for the stream gives way to a bootstrap that the stream waits for', async () => {
  await start();
  await keelsync.ok('pause', 'shop');
  await db.query(`UPDATE items SET name = 'new'`);
  const session = new Client({ connectionString: db.url });
  await session.connect();
  await session.query('BEGIN; LOCK TABLE items');
  await keelsync.ok('resume', 'shop');
  const status = () => keelsync.ok('status', 'shop');
  await eventually(async () => expect((await status()).reason).toContain('locked'));
  const verified = keelsync.cli('verify', 'shop');
  await eventually(async () =>
    expect((await status()).running).toMatchObject([{ kind: 'verify' }]),
  );

  await session.query('ALTER TABLE items DROP mood; COMMIT').finally(() => session.end());
  await verified;
  await keelsync.ok('wait', 'shop');
  expect(await stored(1)).toEqual({ id: 1, name: 'new' });
});
