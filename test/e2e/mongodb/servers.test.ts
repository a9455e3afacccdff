// What needs a server of the test's own: one that is restored, overflows, lags or asks for a login.

import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { writeServerFile } from '../../../src/dev/account';
import { readStarter } from '../../../src/sources/mongodb/starter';
import { issueCertificates } from '../../sinks/certificates';
import { useSources } from '../../sources/mongodb/harness';
import { eventually } from '../../support/eventually';
import { useInstallation } from '../../support/installation';
import {
  type PrivateMongodbOptions,
  runCommand,
  startPrivateMongodb,
  useMongodb,
} from '../../support/mongodb';
import type { PrivateServer } from '../../support/private-server';
import { useMongoShop } from './shop';

const keelsync = useInstallation({ heartbeatTimeout: '3s' });
const sources = useSources();
const run = promisify(execFile);

function useServer(options: PrivateMongodbOptions = {}): PrivateServer {
  const server = {} as PrivateServer;
  beforeAll(async () => void Object.assign(server, await startPrivateMongodb(options)));
  afterAll(() => server.close());
  return server;
}

describe('a replica set with logins and an oplog of one megabyte', () => {
  const server = useServer({
    async flags(folder) {
      await writeServerFile(join(folder, 'key'), randomBytes(32).toString('hex'));
      // The oplog keeps what the last checkpoint and the window for snapshot reads still need.
      const forgetful = [
        '--syncdelay',
        '1',
        '--setParameter',
        'minSnapshotHistoryWindowInSeconds=0',
      ];
      return ['--keyFile', join(folder, 'key'), '--oplogSize', '1', ...forgetful];
    },
  });
  const as = (user: string, url: string) =>
    Object.assign(new URL(url), { username: user, password: 'keelsync-dev' }).href;
  const root = { url: '' };
  beforeAll(async () => {
    await runCommand(server.url, { createUser: 'root', pwd: 'keelsync-dev', roles: ['root'] });
    root.url = as('root', server.url);
  });
  const mongo = useMongodb(root);
  const shop = useMongoShop(keelsync, mongo);

  async function userWith(...databases: string[]): Promise<string> {
    const roles = databases.map((db) => ({ role: 'read', db }));
    await runCommand(root.url, { createUser: mongo.name, pwd: 'keelsync-dev', roles });
    return as(mongo.name, mongo.url);
  }

  test('check prints the grants that are missing, and they are enough', async () => {
    await shop.fill(1);
    async function findings(url: string): Promise<any[]> {
      keelsync.configure({ shop: shop.connector({ url }) });
      const { json } = await keelsync.cli('check');
      return json.findings.filter(({ code }: any) => code.startsWith('MONGODB'));
    }
    expect(await findings(as('nobody', mongo.url))).toMatchObject([{ code: 'MONGODB_AUTH' }]);
    const url = await userWith();
    for (const code of ['MONGODB_PRIVILEGE', 'MONGODB_OPLOG_UNREADABLE']) {
      const [finding, ...others] = await findings(url);
      expect([finding.code, others]).toEqual([code, []]);
      const [, home, user, db] =
        /getSiblingDB\("(\w+)"\).grantRolesToUser\("(\w+)", \[\{ role: "read", db: "(\w+)" \}\]\)/.exec(
          finding.remedy,
        )!;
      await mongo.client
        .db(home)
        .command({ grantRolesToUser: user, roles: [{ role: 'read', db }] });
    }
    expect(await findings(url)).toEqual([]);
  });

  describe.each([
    ['may read the oplog', ['local']],
    ['may not read the oplog', []],
  ])('for a user who %s', (_, more) => {
    const told = () => keelsync.workers.map((worker) => worker.log()).join();

    test('a position that the oplog has dropped is reported and repaired', async () => {
      await shop.fill(20);
      await shop.start({ url: await userWith(mongo.name, ...more) });
      await keelsync.ok('pause', 'shop');
      await shop.items().deleteMany({ _id: { $lt: 5 } });
      const oplog = mongo.client.db('local').collection('oplog.rs');
      const { operationTime } = await runCommand(root.url, { hello: 1 });
      await eventually(
        async () => {
          await mongo.db.collection('filler').insertOne({ bytes: randomBytes(1e6) });

          return (await oplog.countDocuments({ ts: { $lte: operationTime } })) === 0;
        },
        { what: 'the oplog to drop the position', timeoutMs: 20_000 },
      );
      await keelsync.ok('resume', 'shop');
      await shop.expectExact();
      expect(await shop.kinds()).toEqual(['bootstrap', 'reconcile', 'bootstrap']);
      expect(JSON.stringify(await shop.status())).toMatch(/CURSOR_LOST.*oplog no longer reaches/);
    });

    test('a restart costs no bootstrap, and a restore from a copy is noticed and repaired', async () => {
      const [data, copy] = [join(server.folder, 'data'), join(server.folder, 'copy')];
      await shop.fill(20);
      await shop.start({ url: await userWith(mongo.name, ...more) });
      await server.stop();
      await run('cp', ['-a', data, copy]);
      await server.start();
      await shop.items().deleteMany({ _id: { $lt: 5 } });
      await shop.items().updateOne({ _id: 10 }, { $set: { name: 'taken back' } });
      await shop.fill(3, 100);
      await eventually(shop.expectExact);
      expect(await shop.kinds()).toEqual(more.length > 0 ? ['bootstrap'] : ['bootstrap', 'verify']);

      await server.stop();
      await run('sh', ['-c', 'rm -rf "$0" && mv "$1" "$0"', data, copy]);
      await server.start();
      await shop.fill(1, 200);
      await eventually(shop.expectExact);
      if (more.length > 0) expect(told()).toContain('as after a restore');
    });
  });
});

describe('a replica set of two', () => {
  const [primary, secondary] = [useServer(), useServer({ as: 'member' })];
  const hostOf = ({ url }: PrivateServer) => new URL(url).host;
  const replication = (mode: string) =>
    runCommand(secondary.url, { configureFailPoint: 'rsSyncApplyStop', mode });
  beforeAll(async () => {
    const { config } = await runCommand(primary.url, { replSetGetConfig: 1 });
    config.members.push({ _id: 1, host: hostOf(secondary), priority: 0, votes: 0 });
    await runCommand(primary.url, { replSetReconfig: { ...config, version: config.version + 1 } });
    await eventually(async () => (await runCommand(secondary.url, { hello: 1 })).secondary);
  });
  afterEach(() => replication('off'));
  const mongo = useMongodb(primary);
  const shop = useMongoShop(keelsync, mongo);

  test('a change that is streamed before the secondary that serves reads has it is not lost', async () => {
    await shop.fill(5);
    await shop.start({
      url: `mongodb://${hostOf(primary)}/${mongo.name}?replicaSet=rs0&readPreference=secondary`,
    });
    await replication('alwaysOn');
    await shop.items().updateOne({ _id: 1 }, { $set: { name: 'unseen' } });
    await shop.fill(1, 50);
    await eventually(async () => {
      const { inprog } = await runCommand(secondary.url, { currentOp: 1, 'command.find': 'items' });
      return inprog.length > 0;
    });
    await replication('off');
    await shop.expectExact();
  });
});

describe('a standalone server behind TLS', () => {
  const { folder: issued, ...pems } = issueCertificates();
  afterAll(() => rmSync(issued, { recursive: true }));
  const server = useServer({
    as: 'standalone',
    async flags(folder) {
      const [own, ca] = [join(folder, 'server.pem'), join(folder, 'ca.pem')];
      await writeServerFile(own, [pems.cert, pems.key].map((file) => readFileSync(file)).join(''));
      await writeServerFile(ca, readFileSync(pems.ca));
      return ['--tlsMode', 'allowTLS', '--tlsCertificateKeyFile', own, '--tlsCAFile', ca];
    },
  });
  const mongo = useMongodb(server);

  test('is scanned and not streamed, as check and init say, and must show a trusted certificate', async () => {
    await mongo.db.collection<any>('things').insertOne({ _id: 1, a: 2 });
    const { source, json } = await sources.first(mongo.url, ['things'], { tls: pems });
    expect(await json('1')).toBe('{"a":2}');
    expect(await source.changes!.check()).toMatchObject([
      { code: 'MONGODB_NO_REPLICA_SET', remedy: expect.stringContaining('schedule') },
    ]);
    expect(await readStarter(mongo.url)).toMatchObject({ schedule: '5m' });
    const distrusting = sources.open(`${mongo.url}&tls=true&serverSelectionTimeoutMS=1000`);
    await expect(distrusting.identity()).rejects.toMatchObject({ code: 'MONGODB_TLS' });
  });
});
