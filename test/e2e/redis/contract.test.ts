import { Redis } from 'ioredis';
import { startRedis } from '../../sinks/redis/private-redis';
import { redisStore } from '../../sinks/stores';
import { useDestination } from '../../support/destinations';
import { eventually } from '../../support/eventually';
import { useInstallation } from '../../support/installation';
import { uniqueName, useDatabase } from '../../support/postgres';
import { servers } from '../../support/servers';

const keelsync = useInstallation();
const db = useDatabase();
const destination = useDestination('redis');
const status = () => keelsync.ok('status', 'shop');
const slowly = { intervalMs: 300 };
const idsOf = (...keys: number[]) => keys.map((key) => `public.items:["${key}"]`);
const keyOf = (key: number) => `${destination.name}:{public.items}:${idsOf(key)}`;

let redis: Redis;
beforeAll(() => void (redis = new Redis(servers.redisUrl)));
afterAll(() => redis.quit());
beforeEach(() =>
  db.query(`create table items (id int primary key); insert into items values (1), (2), (3), (4)`),
);

async function start(sink: object, tables: unknown[] = ['public.items'], ...flags: string[]) {
  const source = { kind: 'postgres', url: db.url, tables };
  await keelsync.apply({ shop: { source, sink } }, ...flags);
  await keelsync.ok('wait', 'shop');
}

function slots() {
  return db.query(
    `select slot_name, confirmed_flush_lsn::text from pg_replication_slots
     where database = current_database()`,
  );
}

test.each(['standalone', 'cluster'] as const)(
  'on a %s server, an exclusive keyspace is cleared of exactly its targets, earlier ones too',
  async (mode) => {
    const store = redisStore(mode);
    const prefix = uniqueName('shop');
    const names = ['a[1]*', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'i', 'j', 'k', 'earlier'];
    const tables = names.map((idPrefix, at) => ({ name: `public.t${at}`, idPrefix }));
    for (const { name } of tables)
      await db.query(`create table ${name} (id int primary key); insert into ${name} values (1)`);
    const key = (target: string, id: number) => `${prefix}:{${target}}:${target}:["${id}"]`;
    const others = [key('a1x', 1), `${prefix}2:{b}:b:["1"]`, `${prefix}:settings`];
    try {
      await start(store.config(prefix), tables);
      await start(store.config(prefix), tables.slice(0, -1), '--prune');
      expect(await store.contents(prefix)).toContain(key('earlier', 1));
      await store.withClient(async (client) => {
        for (const stray of [...others, ...names.map((name) => key(name, 9))])
          await client.set(stray, '{}');
      });

      await keelsync.ok('rebootstrap', 'shop');
      await keelsync.ok('wait', 'shop');
      const documents = (await store.contents(prefix)).filter((it) => !it.endsWith('.keelsync'));
      expect(documents).toEqual([...others, ...names.slice(0, -1).map((it) => key(it, 1))].sort());

      await keelsync.ok('remove', 'shop', '--purge');
      expect(await store.contents(prefix)).toEqual(others.sort());
    } finally {
      await keelsync.reset();
      await store.destroy(prefix);
    }
  },
);

test('reconcile explains the contract, and verify reads an exclusive keyspace and repairs it', async () => {
  await start(destination.sink);
  const right = await destination.documents();
  expect(await keelsync.cli('reconcile', 'shop')).toMatchObject({
    status: 1,
    json: { error: { remedy: expect.stringContaining('keelsync rebootstrap shop') } },
  });

  await redis.multi().del(keyOf(1)).set(keyOf(2), 'not JSON').set(keyOf(9), '{}').exec();
  expect(await keelsync.ok('verify', 'shop', '--repair')).toMatchObject({
    drift: { missing: 1, stale: 1, orphaned: 1 },
  });
  expect(await destination.documents()).toEqual(right);

  await db.query('truncate items; insert into items values (5)');
  await keelsync.ok('wait', 'shop');
  expect(await destination.ids()).toEqual(idsOf(5));
});

test('a shared keyspace refuses drain, rebootstrap and purge before anything changes', async () => {
  await start({ ...destination.sink, ownership: undefined });
  await keelsync.ok('pause', 'shop');
  await db.query('delete from items where id = 4');
  const snapshot = async () => [await slots(), await destination.documents()];
  const before = await snapshot();

  for (const [command, ...flags] of [
    ['drain'],
    ['drain', '--force'],
    ['rebootstrap'],
    ['rebootstrap', '--target', 'public.items'],
    ['remove', '--purge'],
    ['reconcile'],
  ]) {
    const { status, json } = await keelsync.cli(command, 'shop', ...flags);
    expect({ command, status }).toEqual({ command, status: 1 });
    expect(json.error.remedy).toContain('exclusive');
  }
  const agent = keelsync.temporal.workflow.getHandle(`${keelsync.taskQueue}/shop`);
  for (const signal of ['drain', 'rebootstrap']) {
    await agent.signal(signal);
    const refusal = { desired: 'paused', reason: expect.stringMatching(new RegExp(signal)) };
    await eventually(async () => expect(await status()).toMatchObject(refusal), slowly);
    expect(await agent.query('status')).toMatchObject(refusal);
  }
  expect(await snapshot()).toEqual(before);

  await keelsync.ok('resume', 'shop');
  await keelsync.ok('wait', 'shop');
  expect(await destination.ids()).toEqual(idsOf(1, 2, 3));
  expect(await keelsync.ok('runs', 'shop')).toHaveLength(1);
});

test('in a shared keyspace, a TRUNCATE and a lost slot are left for the operator', async () => {
  await start({ ...destination.sink, ownership: 'shared' });
  await db.query('truncate items; insert into items values (5)');
  await keelsync.ok('wait', 'shop');
  expect(await status()).toMatchObject({
    health: 'attention',
    reason: expect.stringContaining('truncated'),
  });

  await keelsync.ok('pause', 'shop');
  const [{ slot_name }] = await slots();
  await eventually(() => db.query('select pg_drop_replication_slot($1)', [slot_name]));
  await db.query('insert into items values (6)');
  expect((await keelsync.cli('resume', 'shop')).status).toBe(1);
  expect(await status()).toMatchObject({
    phase: 'failed',
    reason: expect.stringContaining('slot'),
  });
  expect(await destination.ids()).toEqual(idsOf(1, 2, 3, 4, 5));

  await keelsync.ok('resume', 'shop');
  await redis.del(keyOf(5));
  expect(await keelsync.cli('verify', 'shop', '--repair')).toMatchObject({
    status: 3,
    json: { drift: { missing: 1, stale: 0, orphaned: 4 }, driftLeft: 4 },
  });
  expect(await destination.ids()).toEqual(idsOf(1, 2, 3, 4, 5, 6));
});

test('the cursor waits while Redis answers OOM or READONLY', async () => {
  const { admin, url, stop } = await startRedis();
  try {
    await start({ kind: 'redis', url, prefix: 'shop' });
    // A replica of itself never gets a primary, so it keeps its keys and refuses writes.
    const faults = [
      ['OOM', ['config', 'set', 'maxmemory', '1'], ['config', 'set', 'maxmemory', '0']],
      ['READONLY', ['replicaof', '127.0.0.1', new URL(url).port], ['replicaof', 'no', 'one']],
    ] as const;
    for (const [at, [answer, [command, ...strike], [, ...heal]]] of faults.entries()) {
      await admin.call(command, ...strike);
      await db.query('insert into items values ($1)', [10 + at]);
      const [{ lsn }] = await db.query('select pg_current_wal_lsn()::text as lsn');
      await eventually(async () => expect((await status()).reason).toContain(answer), slowly);
      const [{ confirmed_flush_lsn }] = await slots();
      const [{ waits }] = await db.query('select $1::pg_lsn < $2::pg_lsn as waits', [
        confirmed_flush_lsn,
        lsn,
      ]);
      expect(waits).toBe(true);

      await admin.call(command, ...heal);
      await keelsync.ok('wait', 'shop');
      expect(await admin.exists(`shop:{public.items}:${idsOf(10 + at)}`)).toBe(1);
    }
    expect(await status()).toMatchObject({ health: 'ok', deadLetters: 0 });
  } finally {
    await keelsync.reset();
    await stop();
  }
});
