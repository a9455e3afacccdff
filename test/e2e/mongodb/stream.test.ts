import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Redis } from 'ioredis';
import { loadConfig } from '../../../src/config/load';
import { EVERY_TYPE, IDS, ONE_FIELD } from '../../sources/mongodb/every-type';
import { insertBytes } from '../../sources/mongodb/harness';
import { useDestination } from '../../support/destinations';
import { eventually } from '../../support/eventually';
import { useInstallation } from '../../support/installation';
import { createMongodb, useMongodb, useMongodbServer } from '../../support/mongodb';
import { servers } from '../../support/servers';
import { BIN } from '../../support/worker-process';
import { describeLifecycle } from '../lifecycle';
import { NEVER } from '../source-fixtures';
import { BULK, NO_DRIFT } from '../stream/shop';
import { useMongoShop } from './shop';

const keelsync = useInstallation({ heartbeatTimeout: '3s' });
const server = useMongodbServer();
const mongo = useMongodb(server);

const fixture = (streams: boolean) => async () => {
  const { db, url, close } = createMongodb(server.url);
  const items = db.collection<any>('items');
  return {
    connector: {
      source: { kind: 'mongodb', url, collections: ['items'] },
      ...(!streams && { schedule: NEVER }),
    },
    streams,
    put: (_id: string, text: string) => items.replaceOne({ _id }, { text }, { upsert: true }),
    remove: (_id: string) => items.deleteOne({ _id }),
    close,
  };
};

describeLifecycle(keelsync, {
  'a MongoDB stream': fixture(true),
  'a MongoDB scan': fixture(false),
});

describe.each(['opensearch', 'elasticsearch', 'redis'] as const)('into %s', (kind) => {
  const destination = useDestination(kind);

  /** Parsing would round the numbers. */
  async function storedText(id: string): Promise<string> {
    if (kind !== 'redis') {
      const url = `${destination.sink.url}/${destination.name}/_source/${encodeURIComponent(id)}`;
      return (await fetch(url)).text();
    }
    const redis = new Redis(servers.redisUrl);
    const key = (await redis.keys(`${destination.name}:*`)).find((one) => one.endsWith(`}:${id}`));
    return (await redis.get(key!).finally(() => redis.disconnect()))!;
  }

  test('every BSON type lands with all its digits, as a value and as an _id, with no dead letter', async () => {
    const [first, ...later] = ONE_FIELD;
    const insert = (documents: object[]) => mongo.db.command({ insert: 'items', documents });
    await insertBytes(mongo.url, 'items', EVERY_TYPE.bytes);
    await insert([first.document]);
    const source = { kind: 'mongodb', url: mongo.url, collections: ['items'] };
    await keelsync.apply({ shop: { source, sink: destination.sink } });
    await keelsync.ok('wait', 'shop');
    await insert([...later.map(({ document }) => document), ...IDS.map(([_id]) => ({ _id }))]);
    await keelsync.ok('wait', 'shop');

    const idOf = (key: string) => `${mongo.name}.items:${JSON.stringify([key])}`;
    for (const { document, json } of [
      { document: { _id: 'every' }, ...EVERY_TYPE },
      ...ONE_FIELD,
    ]) {
      const key = document._id === 'null' ? '"null"' : document._id;
      expect((await storedText(idOf(key))).slice(1 - json.length)).toBe(json.slice(1));
    }
    const ids = await destination.ids();
    expect(ids).toHaveLength(1 + ONE_FIELD.length + IDS.length);
    expect(ids).toEqual(
      expect.arrayContaining(IDS.flatMap(([, key]) => (key.length < 500 ? idOf(key) : []))),
    );
    expect(await keelsync.ok('status', 'shop')).toMatchObject({
      health: 'ok',
      stats: { errors: 0 },
    });
    for (const flags of [[], ['--deep']])
      expect((await keelsync.ok('verify', 'shop', ...flags)).drift).toEqual(NO_DRIFT);
  });
});

describe('a stream into OpenSearch', () => {
  const shop = useMongoShop(keelsync, mongo);
  const { items, index } = shop;

  test('a kill while bootstrapping, streaming or reconciling ends exact', async () => {
    /** Kills the worker while it waits for the answer to a write, in the given phase. */
    async function killIn(phase: string, action: string, cause: () => Promise<unknown>) {
      const held = shop.proxy().hold(({ path, body }) => BULK.test(path) && body.includes(action));
      await cause();
      await held.hit;
      expect((await shop.status()).phase).toBe(phase);
      await keelsync.workers[0].signal('SIGKILL');
      await items().updateOne({ _id: 4400 }, { $set: { name: `killed while ${phase}` } });
      await keelsync.startWorker();
      await shop.expectExact();
    }
    await shop.fill(4500);
    await killIn('bootstrapping', '"v2500"', () => keelsync.apply({ shop: shop.connector() }));
    await killIn('streaming', '{"delete":', () => items().deleteMany({ _id: { $lt: 100 } }));
    await keelsync.ok('drain', 'shop');
    await items().deleteMany({ _id: { $lt: 500 } });
    await killIn('reconciling', '{"delete":', () => keelsync.ok('resume', 'shop', '--no-wait'));
    expect(await shop.kinds()).toEqual(['bootstrap', 'reconcile', 'bootstrap']);
  });

  test('a collection that is dropped or replaced is followed, and one that is renamed away is held', async () => {
    await shop.fill(20);
    await shop.start();
    await items().drop();
    await shop.fill(5, 18);
    await shop.expectExact();

    await items()
      .aggregate([{ $set: { _id: { $add: ['$_id', 3] } } }, { $out: 'items' }])
      .toArray();
    await shop.expectExact();

    await items().rename('away');
    await eventually(async () => (await shop.status()).held === 5);
    expect(await index.ids()).toHaveLength(5);
    await mongo.db.collection<any>('away').insertOne({ _id: 99 });
    await mongo.db.collection('away').rename('items');
    await eventually(shop.expectExact);
  });

  test('verify finds and repairs drift, and a rebuild maps the fields again', async () => {
    await shop.fill(30);
    await shop.start();
    const path = (n: number) =>
      `${index.name}/_doc/${encodeURIComponent(`${mongo.name}.items:["${n}"]`)}?refresh`;
    await index.rest('DELETE', path(1));
    await index.rest('PUT', path(2), { name: 'edited' });
    await index.rest('PUT', path(77), { name: 'stray' });
    expect((await keelsync.cli('verify', 'shop')).json.drift).toEqual({
      missing: 1,
      stale: 1,
      orphaned: 1,
    });
    await keelsync.ok('verify', 'shop', '--repair');
    await keelsync.ok('rebuild', 'shop');
    await shop.expectExact();
    const query = { term: { 'name.keyword': 'v2' } };
    expect((await index.rest('POST', `${index.name}/_count`, { query })).count).toBe(1);
  });

  test('a document enters and leaves with its filter, under a plain id and through a transform', async () => {
    writeFileSync(
      join(keelsync.dir, 'tag.js'),
      'module.exports = (doc, { key }) => ({ ...doc, key });',
    );
    await items().insertMany([
      { _id: 'ada', active: true, note: 'x' },
      { _id: 7, active: false },
    ]);
    const collection = {
      name: 'items',
      filter: { active: true },
      project: { note: 0 },
      ids: 'plain',
      transform: './tag.js',
    };
    // Under Jest, only a worker can load a transform.
    await keelsync.apply({ shop: shop.connector({ collections: [collection] }) }, '--skip-check');
    await keelsync.ok('wait', 'shop');
    expect(await index.documents()).toEqual({ ada: { active: true, key: ['ada'] } });
    await items().updateMany({}, [{ $set: { active: { $not: '$active' } } }]);
    await keelsync.ok('wait', 'shop');
    expect(await index.documents()).toEqual({ 7: { active: true, key: ['7'] } });
    expect((await keelsync.cli('explain', 'shop', '--key', 'ada')).json.verdict).toBe('excluded');
  });

  test('init writes the collections of a URL with several hosts, and says what it left out', async () => {
    await items().insertOne({ login: { password: 'x' } });
    await mongo.db.createCollection('shown', { viewOn: 'items', pipeline: [] });
    const { host } = new URL(mongo.url);
    const url = mongo.url.replace(host, `${host},${host}`).replace('directConnection=true', '');
    const file = join(keelsync.dir, 'starter.yaml');
    const { stderr } = await promisify(execFile)(process.execPath, [
      BIN,
      'init',
      url,
      '--config',
      file,
    ]);
    expect(stderr).toMatch(/shown[^]*items\.login\.password/);
    expect(Object.values(loadConfig(file).config.connectors)).toMatchObject([
      { source: { kind: 'mongodb', url, collections: ['items'] } },
    ]);
  });
});
