import { rmSync } from 'node:fs';
import { inspect } from 'node:util';
import { eventually } from '../../support/eventually';
import { servers } from '../../support/servers';
import { startTcpProxy } from '../../support/tcp-proxy';
import { issueCertificates } from '../certificates';
import {
  at,
  cleared,
  codes,
  listed,
  put,
  puts,
  remove,
  sortedIds,
  statuses,
  table,
  uniqueName,
  useSinks,
  write,
} from '../fixtures';
import { freePort, startRedis } from './private-redis';

const sinks = useSinks();
const orders = table('shop.orders');
const ACL = '~shop:* +ping +select +info +eval +scan +hmget +hset +hdel +set +mget +unlink';

const open = (config: object) =>
  sinks.open({ kind: 'redis', prefix: 'shop', ownership: 'exclusive', ...config });

async function prepared(config: object) {
  const sink = await open(config);
  await sink.prepare([orders]);
  await sink.claim!(orders, 1n);
  return sink;
}

async function started(settings?: string[], flags?: string[]) {
  const server = await startRedis(settings, flags);
  sinks.defer(server.stop);
  return server;
}

const checked = async (config: object) => (await open(config)).check([orders]);

test('READONLY is retried, and the same writes land once the server is a master again', async () => {
  const [{ url, admin }, master] = [await started(), await started()];
  const sink = await prepared({ url });
  // A master that never lets it sync, so that the replica keeps its keys.
  await master.admin.call('ACL', 'SETUSER', 'default', '-psync', '-sync');
  await admin.replicaof('127.0.0.1', master.port);
  const writes = [put(orders, 1), remove(orders, 2)];
  expect(await write(sink, orders, writes, at(1))).toEqual(
    writes.map(() => ({ status: 'retry', reason: expect.stringContaining('READONLY') })),
  );
  expect(await sink.check([orders])).toMatchObject([{ remedy: expect.stringMatching('master') }]);
  await admin.replicaof('NO', 'ONE');
  expect(statuses(await write(sink, orders, writes, at(1)))).toEqual(['created', 'absent']);
});

test('OOM in the middle of a batch reports as written exactly what was written', async () => {
  const { url, admin } = await started();
  const sink = await prepared({ url });
  const used = Number(/used_memory:(\d+)/.exec(await admin.info('memory'))![1]);
  await admin.config('SET', 'maxmemory', used + 6e6);
  const json = JSON.stringify({ text: 'x'.repeat(1000) });
  const writes = Array.from({ length: 10_000 }, (_, n) => put(orders, n, json));
  const results = await write(sink, orders, writes, at(1));
  const made = statuses(results).indexOf('retry');
  expect(made).toBeGreaterThan(0);
  expect(results.slice(made)).toEqual(
    writes.slice(made).map(() => ({ status: 'retry', reason: expect.stringContaining('OOM') })),
  );
  expect(sortedIds(await listed(sink, orders))).toEqual(sortedIds(writes.slice(0, made)));

  await admin.config('SET', 'maxmemory', 1);
  expect(await cleared(sink, orders, 2)).toBe(made);
  await admin.config('SET', 'maxmemory', 0);
  expect(new Set(statuses(await write(sink, orders, writes, at(2))))).toEqual(new Set(['created']));
});

test('an eviction policy that could drop documents is a warning', async () => {
  const { url } = await started(['maxmemory 100mb', 'maxmemory-policy allkeys-lru']);
  expect(await checked({ url })).toMatchObject([{ level: 'warning', code: 'KEYS_EVICTABLE' }]);
});

test('a lost or stalled connection fails the write, and the next write connects anew', async () => {
  const proxy = await startTcpProxy((await started()).url);
  sinks.defer(() => proxy.close());
  const sink = await prepared({ url: proxy.url, timeout: '1s' });
  for (const fault of [proxy.refuse, proxy.stall]) {
    fault();
    await expect(write(sink, orders, [put(orders, 1)], at(1))).rejects.toMatchObject({
      code: 'SINK_UNREACHABLE',
      blame: 'transient',
    });
    proxy.restore();
    expect(statuses(await write(sink, orders, [remove(orders, 2)], at(1)))).toEqual(['absent']);
  }
  await sink.close();
  await eventually(() => proxy.connections === 0);
});

test('the documented ACL is enough, and a wrong password or missing right is named', async () => {
  const { address, url, admin } = await started();
  await admin.call('ACL', 'SETUSER', 'sync', 'on', '>p@ss/word', ...ACL.split(' '));
  const user = { url: `redis://sync:p%40ss%2Fword@${address}/3` };
  expect(await checked(user)).toEqual([]);
  const sink = await prepared(user);
  await write(sink, orders, puts(orders, 3), at(1));
  expect(await admin.info('keyspace')).toContain('db3:keys=4');
  expect(await cleared(sink, orders, 2)).toBe(3);

  const wrong = await open({ url, user: 'sync', password: 'hunter2' });
  const error: unknown = await wrong.identity(orders).catch((thrown: unknown) => thrown);
  expect(error).toMatchObject({ code: 'SINK_UNAUTHORIZED' });
  expect(inspect(error, { depth: null })).not.toContain('hunter2');
  expect(codes(await checked({ ...user, prefix: 'other' }))).toEqual(['SINK_FORBIDDEN']);
  expect(codes(await checked({ url: `${url}/99` }))).toEqual(['SINK_REFUSED']);
  await admin.call('ACL', 'SETUSER', 'sync', '-unlink');
  expect(await checked(user)).toMatchObject([{ message: expect.stringContaining('UNLINK') }]);
  await expect(write(sink, orders, [remove(orders, 1)], at(2))).rejects.toMatchObject({
    blame: 'operator',
  });
});

test('TLS trusts only the given CA, and presents a client certificate', async () => {
  const { folder, ...tls } = issueCertificates();
  sinks.defer(() => rmSync(folder, { recursive: true }));
  const port = await freePort();
  await started([
    `tls-port ${port}`,
    `tls-cert-file ${tls.cert}`,
    `tls-key-file ${tls.key}`,
    `tls-ca-cert-file ${tls.ca}`,
  ]);
  const url = `rediss://127.0.0.1:${port}`;
  expect(await checked({ url })).toMatchObject([
    { code: 'SINK_UNREACHABLE', message: expect.stringContaining('certificate') },
  ]);
  expect(codes(await checked({ url, tls: { ca: tls.ca } }))).toEqual(['SINK_UNREACHABLE']);
  const sink = await prepared({ url, tls });
  expect(statuses(await write(sink, orders, [put(orders, 1)], at(1)))).toEqual(['created']);
});

test('Sentinel leads to the new master after a failover, with documents and epoch', async () => {
  const master = await started(['repl-diskless-sync-delay 0']);
  const replica = await started([`replicaof 127.0.0.1 ${master.port}`]);
  await eventually(async () => (await master.admin.info('replication')).includes('state=online'));
  const sentinel = await started(
    [`sentinel monitor main 127.0.0.1 ${master.port} 1`],
    ['--sentinel'],
  );
  const nodes = [sentinel.address];
  expect(codes(await checked({ sentinel: { nodes, name: 'typo' } }))).toEqual(['SINK_UNREACHABLE']);

  const sink = await prepared({ sentinel: { nodes, name: 'main' } });
  await write(sink, orders, [put(orders, 1)], at(5));
  const identity = await sink.identity(orders);
  await eventually(async () => (await replica.admin.dbsize()) === 2);
  await eventually(() => sentinel.admin.call('SENTINEL', 'FAILOVER', 'main'));
  await eventually(async () => {
    await write(sink, orders, [put(orders, 2)], at(5));
    return (await replica.admin.dbsize()) === 3 && (await replica.admin.role())[0] === 'master';
  });
  await master.stop();
  await eventually(async () => {
    expect(await write(sink, orders, [put(orders, 3)], at(4))).toEqual([
      { status: 'conflict', stamp: 5n },
    ]);
  });
  expect(await sink.identity(orders)).toBe(identity);
});

test('a Cluster with TLS and the documented ACL is followed through a failover', async () => {
  const { folder, ...tls } = issueCertificates();
  sinks.defer(() => rmSync(folder, { recursive: true }));
  async function node() {
    const [tlsPort, busPort] = [await freePort(), await freePort()];
    const server = await started([
      ...['cluster-enabled yes', `cluster-port ${busPort}`, 'repl-diskless-sync-delay 0'],
      ...[`tls-port ${tlsPort}`, `tls-cert-file ${tls.cert}`, `tls-key-file ${tls.key}`],
      ...[`tls-ca-cert-file ${tls.ca}`, `user sync on >secret ${ACL} +cluster|slots`],
      'cluster-announce-ip 127.0.0.1',
    ]);
    return { ...server, tlsPort, busPort };
  }
  const [master, replica] = [await node(), await node()];
  await master.admin.call('CLUSTER', 'ADDSLOTSRANGE', 0, 16383);
  await replica.admin.call('CLUSTER', 'MEET', '127.0.0.1', master.port, master.busPort);
  const masterId = await master.admin.cluster('MYID');
  await eventually(() => replica.admin.cluster('REPLICATE', masterId));
  const nodes = [master, replica].map(({ tlsPort }) => `127.0.0.1:${tlsPort}`);
  const config = { cluster: { nodes }, tls, user: 'sync', password: 'secret' };
  await eventually(async () => (await master.admin.cluster('INFO')).includes('state:ok'));
  expect(await checked(config)).toEqual([]);
  expect(codes(await checked({ ...config, password: 'wrong' }))).toEqual(['SINK_UNAUTHORIZED']);

  const sink = await prepared(config);
  await write(sink, orders, puts(orders, 3), at(1));
  await eventually(async () => (await replica.admin.dbsize()) === 4);
  await master.stop();
  await expect(listed(sink, orders)).rejects.toMatchObject({ blame: 'transient' });
  await replica.admin.cluster('FAILOVER', 'TAKEOVER');
  await eventually(async () => {
    expect(statuses(await write(sink, orders, [put(orders, 9)], at(1)))).toEqual(['created']);
  });
  expect(await cleared(sink, orders, 2)).toBe(4);
});

test('a Cluster given as url, and a lone server given as cluster, are told apart', async () => {
  const prefix = uniqueName();
  const findings = await Promise.all(
    servers.redisCluster.map((node) => checked({ url: `redis://${node}`, prefix })),
  );
  expect(codes(findings.flat())).toEqual(Array(3).fill('SINK_CONFIG_INVALID'));
  expect(await checked({ cluster: { nodes: [(await started()).address] } })).toMatchObject([
    { code: 'SINK_CONFIG_INVALID' },
  ]);
});

test.each([
  { url: 'http://127.0.0.1' },
  { url: 'redis://:hunter2@127.0.0.1/zero' },
  { cluster: { nodes: ['no-port'] } },
])('the address %j is refused without being repeated', async (config) => {
  await expect(open(config)).rejects.toMatchObject({
    code: 'SINK_CONFIG_INVALID',
    message: expect.not.stringContaining('hunter2'),
  });
});
