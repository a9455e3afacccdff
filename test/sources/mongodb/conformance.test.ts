import { ObjectId } from 'mongodb';
import { openMongodbSource } from '../../../src/sources/mongodb';
import { mongodbSource } from '../../../src/sources/mongodb/config';
import { describeSource } from '../../conformance/source';
import { describeStream } from '../../conformance/stream';
import { adapterContext } from '../../support/adapter-context';
import { createMongodb, useMongodbServer } from '../../support/mongodb';
import { startTcpProxy } from '../../support/tcp-proxy';

const server = useMongodbServer();

/** The types of `_id` take turns. */
function idOf(n: number): [id: any, key: string] {
  const hex = n.toString(16).padStart(24, '0');
  return [
    [new ObjectId(hex), hex],
    [n, `${n}`],
    [`item ${n}`, `item ${n}`],
    [{ n }, `{"n":${n}}`],
  ][n % 4] as any;
}

const fixtureOf = (name: string) => async () => {
  const mongo = createMongodb(server.url);
  const items = await mongo.db.createCollection('items');
  await mongo.db.createCollection('shown', {
    viewOn: 'items',
    pipeline: [{ $set: { shown: true } }],
  });
  const proxy = await startTcpProxy(server.url);
  const url = `${mongo.urlVia(proxy)}&serverSelectionTimeoutMS=1500`;
  const config = mongodbSource.parse({ kind: 'mongodb', url, collections: [name] });
  return {
    open: (signal: AbortSignal) => openMongodbSource(config, adapterContext({ signal })),
    async put(n: number, text: string) {
      const [_id, key] = idOf(n);
      await items.replaceOne({ _id }, { text }, { upsert: true, writeConcern: { w: 1 } });
      return key;
    },
    remove: async (n: number) => void (await items.deleteOne({ _id: idOf(n)[0] })),
    cutOff: async () => proxy.refuse(),
    close: () => proxy.close().then(mongo.close),
  };
};

describeSource('a MongoDB collection', fixtureOf('items'), { many: 2100 });
describeStream('a MongoDB collection', fixtureOf('items'));
describeSource('a MongoDB view', fixtureOf('shown'));
