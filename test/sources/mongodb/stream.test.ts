import { Double } from 'mongodb';
import { useMongodb } from '../../support/mongodb';
import { followFrom, useSources } from './harness';

const sources = useSources();
const mongo = useMongodb();
const things = () => mongo.db.collection<any>('things');

test('no position lies inside a transaction, and one that is aborted gives no key', async () => {
  await things().insertOne({ _id: 'first' });
  const source = sources.open(mongo.url);
  const start = await source.changes!.create();
  const session = mongo.client.startSession();
  session.startTransaction();
  await things().insertOne({ _id: 'never' }, { session });
  await session.abortTransaction();
  const documents = Array.from({ length: 50 }, (_, _id) => ({ _id }));
  await session.withTransaction(() => things().insertMany(documents, { session }));

  const { batches, keys } = await followFrom(source, start, 10);
  expect(keys).toEqual(documents.map(({ _id }) => String(_id)));
  const partial = batches.filter((batch) => batch.keys.size > 0);
  expect(partial.length).toBeGreaterThanOrEqual(5);
  expect((await followFrom(source, partial.at(-2)!.position!)).keys).toEqual(keys);
});

test("an idle stream's position follows other writes, and outlives a change of the collections", async () => {
  const source = sources.open(mongo.url);
  const start = await source.changes!.create();
  await mongo.db.collection('other').insertOne({});
  const { keys, position, batches } = await followFrom(source, start);
  expect([keys, source.changes!.compare(position, start), batches.at(-1)!.marked]).toEqual([
    [],
    1,
    true,
  ]);
  await mongo.db.collection<any>('other').insertOne({ _id: 'late' });
  expect((await followFrom(sources.open(mongo.url, ['other']), position)).keys).toEqual(['late']);
});

test('a replacement that changes the type of a number keeps its key, and a huge document streams', async () => {
  await things().insertMany([{ _id: 1 }, { _id: { n: 2 } }]);
  const { source, statuses } = await sources.first(mongo.url);
  const start = await source.changes!.create();
  await things().replaceOne({ _id: 1 }, { _id: new Double(1), text: 'x'.repeat(16.77e6) });
  await things().replaceOne({ _id: { n: 2 } }, { _id: { n: new Double(2) }, text: 'y' });
  const { keys } = await followFrom(source, start);
  expect(keys).toEqual(['1', '{"n":2}']);
  for (const key of keys) expect(await statuses(key)).toEqual(['found']);
});

test('a dropped database truncates, and the stream goes on behind it from any position', async () => {
  await things().insertOne({ _id: 'old' });
  const source = sources.open(mongo.url);
  const start = await source.changes!.create();
  await mongo.db.dropDatabase();
  await things().insertOne({ _id: 'new' });
  const { batches, keys } = await followFrom(source, start, 1);
  expect(batches.flatMap(({ truncated }) => truncated)).toEqual([`${mongo.name}.things`]);
  expect(keys).toEqual(['new']);
  for (const { position } of batches.slice(
    0,
    batches.findIndex((batch) => batch.keys.size > 0),
  ))
    expect((await followFrom(source, position!)).keys).toEqual(['new']);
});

test('a cursor that the server has ended is opened again where it stood', async () => {
  const changes = sources.open(mongo.url).changes!;
  const feed = await changes.follow(await changes.create());
  await feed.next(10);
  const cursors = await mongo.client
    .db('admin')
    .aggregate(
      [
        { $currentOp: { idleCursors: true } },
        { $match: { type: 'idleCursor', ns: `${mongo.name}.$cmd.aggregate` } },
      ],
      { promoteLongs: false },
    )
    .toArray();
  expect(cursors).toHaveLength(1);
  await mongo.db.command({ killCursors: '$cmd.aggregate', cursors: [cursors[0].cursor.cursorId] });
  await things().insertOne({ _id: 'after' });
  expect([...(await feed.next(10)).keys.values()]).toEqual([['after']]);
  await feed.close();
});
