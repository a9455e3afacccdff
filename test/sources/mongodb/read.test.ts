import { Decimal128, Long, ObjectId } from 'mongodb';
import { useMongodb } from '../../support/mongodb';
import { EVERY_TYPE, IDS } from './every-type';
import { documentOf, element, followFrom, insertBytes, readByRanges, useSources } from './harness';

const sources = useSources();
const mongo = useMongodb();
const things = () => mongo.db.collection<any>('things');
const open = (settings = {}) => sources.first(mongo.url, [{ name: 'things', ...settings }]);
const keysOf = (items: { key: string }[]) => items.map(({ key }) => key);

test('every BSON type becomes JSON with all its digits, and of a repeated name the last counts', async () => {
  await insertBytes(mongo.url, 'things', EVERY_TYPE.bytes);
  await insertBytes(
    mongo.url,
    'things',
    documentOf({ _id: 'twice', a: 1, b: Long.MAX_VALUE }, { a: 2 }),
  );
  const { json } = await open();
  expect(await json('every')).toBe(EVERY_TYPE.json);
  expect(await json('twice')).toBe('{"a":2,"b":9223372036854775807}');
});

test('a decimal is spelled as the library spells it', async () => {
  const texts = [
    '0',
    '-0',
    '0.000000',
    '0.0000001',
    '12.50',
    '-7',
    '1E+3',
    '9007199254740.991',
    '9007199254740.993',
  ];
  const decimals = texts.map((text) => Decimal128.fromString(text));
  await things().insertOne({ _id: 'd', decimals });
  expect(await (await open()).json('d')).toBe(`{"decimals":[${decimals}]}`);
});

test('each _id has a key of its own, which a listing, every range, a read and the stream agree on', async () => {
  const { source, keys, json } = await open();
  const start = await source.changes!.create();
  const documents = IDS.map(([_id], n) => ({ _id, n }));
  await mongo.db.command({ insert: 'things', documents });
  const expected = IDS.map(([, key]) => key).sort();
  expect(new Set(expected).size).toBe(IDS.length);

  expect(await keys()).toEqual(expected);
  for (const [n, [, key]] of IDS.entries())
    expect([key, await json(key)]).toEqual([key, `{"n":${n}}`]);
  for (const [parts, limit] of [
    [1, 1],
    [5, 3],
    [IDS.length, 100],
  ])
    expect(keysOf(await readByRanges(source, parts, limit)).sort()).toEqual(expected);
  expect((await followFrom(source, start)).keys.sort()).toEqual(expected);
});

test('a key is never taken for a condition, and answers only in its own spelling', async () => {
  await mongo.db.createCollection('things', { collation: { locale: 'en', strength: 2 } });
  await things().insertMany([{ _id: 'Ada' }, { _id: 'bob' }, { _id: 'Cy' }, { _id: 7 }]);
  const { statuses, source } = await open();
  const strangers = [
    '{"$ne":null}',
    '{"$gt":0}',
    'BSON(11,2e0000)',
    '[7]',
    '7.0',
    '"Ada"',
    'ada',
    '{"a":',
    'Date(x)',
  ];
  expect(await statuses(...strangers, 'Ada', '7')).toEqual([
    ...strangers.map(() => 'gone'),
    'found',
    'found',
  ]);
  expect(keysOf(await readByRanges(source, 2, 1))).toEqual(['7', 'Ada', 'bob', 'Cy']);
});

test('an _id that the driver cannot send stops no other document', async () => {
  await things().insertMany([{ _id: 'a' }, { _id: 'z' }]);
  await insertBytes(mongo.url, 'things', documentOf(element(2, '_id', '030000006de900')));
  await insertBytes(mongo.url, 'things', documentOf(element(9, '_id', 'ffffffffffffff7f')));
  const { source, keys, statuses } = await open();
  const all = ['a', 'BSON(2,030000006de900)', 'z', 'Date(+292278994-08-17T07:12:55.807Z)'];
  expect(keysOf(await readByRanges(source, 1, 1))).toEqual(all);
  expect(await keys()).toEqual(all.toSorted());
  expect(await statuses(...all)).toEqual(['found', 'failed', 'found', 'failed']);
});

test('a filter takes Extended JSON, a projection computes, and explain names the filter', async () => {
  const owner = new ObjectId();
  await things().insertMany([
    { _id: 1, owner, name: 'kept', at: new Date('2024-06-01'), a: { b: 1, c: 2 } },
    { _id: 2, owner, name: 'kept', at: new Date('2020-06-01') },
    { _id: 3, owner, name: 'knot', at: new Date('2024-06-01') },
  ]);
  const filter = {
    owner: { $oid: owner.toHexString() },
    at: { $gt: { $date: '2024-01-01T00:00:00Z' } },
    name: { $regex: '^k', $ne: 'knot' },
  };
  const { source, target, list, json, statuses } = await open({
    filter,
    project: { 'a.b': 1, id: '$_id', loud: { $toUpper: '$name' } },
  });
  for (const versions of [true, false]) expect([...(await list(versions)).keys()]).toEqual(['1']);
  expect(await json('1')).toBe('{"a":{"b":1},"id":1,"loud":"KEPT"}');
  expect(await statuses('2', '3')).toEqual(['gone', 'gone']);
  expect((await source.whyExcluded!(target, '2'))!.remedy).toContain(
    'source.collections[0].filter',
  );
  expect(await source.whyExcluded!(target, '4')).toBeNull();
  expect(target.fingerprint).not.toBe((await open({ filter })).target.fingerprint);
});

test('a document on which the filter fails is the only one that fails', async () => {
  await things().insertMany(Array.from({ length: 20 }, (_, _id) => ({ _id, n: _id - 7 })));
  const { source, list, statuses } = await open({
    filter: { $expr: { $gt: [{ $divide: [1, '$n'] }, 0] } },
  });
  expect(await statuses('6', '7', '8')).toEqual(['gone', 'failed', 'found']);
  const items = await readByRanges(source, 2, 5);
  expect(items.map(({ status }) => status)).toEqual(['failed', ...Array(12).fill('found')]);
  expect((await list(false)).size).toBe(13);
  expect(await source.check()).toEqual([]);
});

test('fields that look like credentials are left out at any depth, unless the config names them', async () => {
  await things().insertOne({
    _id: 1,
    name: 'Ada',
    passwordHash: 'x',
    tokenCount: 3,
    logins: [{ apiKey: 'y', at: 1 }],
    secret: { token: 'z' },
  });
  const plain = await open();
  expect(await plain.json('1')).toBe('{"name":"Ada","tokenCount":3,"logins":[{"at":1}]}');
  expect(await plain.source.check()).toMatchObject([
    { level: 'warning', message: expect.stringContaining('logins.apiKey, passwordHash, secret') },
  ]);
  const allowed = await open({ allow: ['logins.apiKey', 'secret'], project: { passwordHash: 0 } });
  expect(JSON.parse(await allowed.json('1'))).toMatchObject({
    logins: [{ apiKey: 'y' }],
    secret: { token: 'z' },
  });
  expect(await allowed.source.check()).toEqual([]);
  expect(await (await open({ project: { passwordHash: 1, logins: 1 } })).json('1')).toBe(
    '{"passwordHash":"x","logins":[{"at":1}]}',
  );
});

test('large documents come in pages that are bounded in bytes, and none passes for gone', async () => {
  const sizes = [15e6, 15e6, 10, 3e6, 3e6, 3e6];
  for (const [_id, size] of sizes.entries())
    await things().insertOne({ _id, text: 'x'.repeat(size) });
  const { source, target, statuses } = await open();
  const keys = sizes.map((_, n) => String(n));
  expect(await statuses(...keys)).toEqual(['found', ...Array(5).fill('postponed')]);
  expect(await source.ranges!.read(target, { after: null, until: null }, 100)).toHaveLength(1);
  expect(keysOf(await readByRanges(source, 1, 100))).toEqual(keys);
  await mongo.db.createCollection('shown', { viewOn: 'things', pipeline: [] });
  expect(await (await sources.first(mongo.url, ['shown'])).keys()).toEqual(keys);
});

test('a packed read gives the bytes and marks of a plain one', async () => {
  await things().insertMany([{ _id: 1, a: 'é' }, { _id: 2 }]);
  const { source, target, read } = await open();
  const contents = (await read('1', '2')).map((result: any) => result.content);
  const byKeys = await source.packed!.byKeys(target, ['1', '9', '2']);
  const byRange = await source.packed!.byRange(target, { after: null, until: null }, 10);
  for (const packed of [byKeys!, byRange!]) {
    expect(packed.bodies.toString()).toBe(contents.map(({ json }) => json).join(''));
    expect([...packed.marks]).toEqual(contents.flatMap(({ marks }) => [marks.bucket, marks.hash]));
  }
  expect([byKeys!.unread, byRange!.last]).toEqual([['9'], '2']);
});

test('check names each collection that cannot be read or streamed, and discovery the fields', async () => {
  await things().insertMany([
    { _id: 1, v: 1 },
    { _id: 2, v: 'a' },
  ]);
  await mongo.db.createCollection('shown', { viewOn: 'things', pipeline: [] });
  await mongo.db.createCollection('ticks', { timeseries: { timeField: 'at' } });
  const again = (idPrefix: string, settings: object) => ({ name: 'things', idPrefix, ...settings });
  const source = sources.open(mongo.url, [
    ...['things', 'Things', 'ticks', 'shown'],
    again('a', { filter: { $nope: 1 } }),
    again('b', { project: { a: 1, b: 0 } }),
    again('c', { filter: { at: { $date: 'soon' } } }),
    again('d', { filter: { $expr: { $gt: ['$at', '$$NOW'] } } }),
  ]);
  expect((await source.check()).map(({ level, code }) => `${level} ${code}`)).toEqual([
    'warning MONGODB_NO_COLLECTION',
    'error MONGODB_TIME_SERIES',
    ...Array(3).fill('error MONGODB_QUERY_INVALID'),
  ]);
  const refused = (await source.changes!.check()).filter(
    ({ code }) => code === 'MONGODB_NOT_STREAMABLE',
  );
  expect(refused.map(({ message }) => message)).toEqual([
    expect.stringContaining('is a view'),
    expect.stringContaining('$$NOW'),
  ]);
  expect(await source.discover!()).toEqual([
    {
      name: `${mongo.name}.things`,
      fields: [
        { name: '_id', type: 'Int' },
        { name: 'v', type: 'Int | String' },
      ],
      key: ['_id'],
      partitions: [],
    },
  ]);
});

test.each([
  'http://127.0.0.1:1/shop',
  'mongodb://127.0.0.1:1',
  'mongodb://u:se:cret@127.0.0.1:1/shop',
  'mongodb:///shop',
  'mongodb://127.0.0.1:1/shop?nope=1',
])('the URL %s is refused before any connection, and is not quoted', (url) => {
  expect(() => sources.open(url)).toThrow(
    expect.objectContaining({
      code: 'MONGODB_URL_INVALID',
      message: expect.not.stringContaining('cret'),
    }),
  );
});
