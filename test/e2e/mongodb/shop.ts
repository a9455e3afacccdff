import { useDestination } from '../../support/destinations';
import { type HttpProxy, startHttpProxy } from '../../support/fault-proxy';
import type { Installation } from '../../support/installation';
import type { TestMongodb } from '../../support/mongodb';
import { servers } from '../../support/servers';

/** For each test: an index behind a fault proxy, and the connector `shop` from the collection `items`. */
export function useMongoShop(keelsync: Installation, mongo: TestMongodb) {
  const index = useDestination();
  let proxy: HttpProxy;
  beforeEach(async () => void (proxy = await startHttpProxy(servers.opensearchUrl)));
  afterEach(() => proxy.close());
  const items = () => mongo.db.collection<any>('items');

  const connector = (source: object = {}) => ({
    source: { kind: 'mongodb', url: mongo.url, collections: ['items'], ...source },
    sink: { ...index.sink, url: proxy.url },
  });

  /** The ids of the documents that differ from the collection, whose `_id`s are small numbers. */
  async function wrongIds() {
    const stored = await index.documents();
    const expected: Record<string, object> = {};
    for (const { _id, ...rest } of await items().find().toArray())
      expected[`${mongo.name}.items:["${_id}"]`] = rest;
    return Object.keys({ ...expected, ...stored })
      .filter((id) => JSON.stringify(expected[id]) !== JSON.stringify(stored[id]))
      .slice(0, 5);
  }

  async function expectExact() {
    await keelsync.ok('wait', 'shop');
    expect(await wrongIds()).toEqual([]);
  }

  return {
    index,
    items,
    proxy: () => proxy,
    connector,
    expectExact,
    fill: (count: number, from = 0) =>
      items().insertMany(
        Array.from({ length: count }, (_, n) => ({ _id: from + n, name: `v${from + n}` })),
      ),
    async start(source: object = {}) {
      await keelsync.apply({ shop: connector(source) });
      await expectExact();
    },
    status: () => keelsync.ok('status', 'shop'),
    /** Oldest first, without the records of an operator's actions. */
    kinds: async (): Promise<string[]> =>
      (await keelsync.ok('runs', 'shop'))
        .flatMap((run: any) => (run.action ? [] : run.kind))
        .reverse(),
  };
}
