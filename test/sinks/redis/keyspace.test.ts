import {
  at,
  cleared,
  idOf,
  listed,
  put,
  puts,
  sortedIds,
  statuses,
  table,
  uniqueName,
  useSinks,
  write,
} from '../fixtures';
import { redisStore } from '../stores';

describe.each(['standalone', 'cluster'] as const)('a keyspace in %s Redis', (mode) => {
  const store = redisStore(mode);
  const sinks = useSinks();
  const orders = table('shop.orders');
  let name: string;

  beforeEach(() => {
    const own = (name = uniqueName());
    sinks.defer(() => store.destroy(own));
  });

  async function filled(targets = [orders], count = 3, config: object = {}) {
    const sink = await sinks.open({ ...store.config(name), ...config });
    await sink.prepare(targets);
    for (const target of targets) await write(sink, target, puts(target, count), at(1));
    return sink;
  }

  test('a value is the JSON, under <prefix>:{<target>}:<id>', async () => {
    await filled();
    const key = `${name}:{shop.orders}:shop.orders:["2"]`;
    expect(await store.withClient((client) => client.get(key))).toBe('{"n":2}');
  });

  test('clearing removes exactly one target, whatever its name, on every node', async () => {
    const names = ['a[1]*', 'a1', 'a1x', 'a?', 'a\\', 'a', 'a}b', 'é', "'); return 1 --"];
    const targets = names.map((each) => table(each));
    const sink = await filled(targets, 3, { prefix: `${name}shop` });
    await filled(targets, 3, { prefix: `${name}shop2` });
    const starred = await filled(targets, 3, { prefix: `${name}shop*` });
    const held = await store.withClient((_, masters) =>
      Promise.all(masters.map(async (master) => (await master.keys(`${name}*`)).length > 0)),
    );
    expect(held).toEqual(mode === 'cluster' ? [true, true, true] : [true]);

    let keys = await store.contents(name);
    for (const [prefix, clearer] of Object.entries({ 'shop*': starred, shop: sink })) {
      for (const target of targets) {
        expect(await cleared(clearer, target, 2)).toBe(3);
        keys = keys.filter((key) => !key.startsWith(`${name}${prefix}:{${target.name}}:`));
      }
      expect(await store.contents(name)).toEqual(keys);
    }
  });

  test("a clear takes many pages, keeps the identity, and spares a stranger's key", async () => {
    const sink = await filled([orders], 5000);
    const identity = await sink.identity(orders);
    const stranger = `${name}:{shop.orders}:note`;
    await store.withClient((client) => client.set(stranger, 'mine'));
    expect(await sink.countForeign([orders])).toBe(1);
    expect(await cleared(sink, orders, 2)).toBe(5000);
    expect(await sink.mayHold(orders)).toBe(false);
    expect(await sink.identity(orders)).toBe(identity);
    expect(await store.contents(name)).toContain(stranger);
  });

  test('a shared keyspace, the default, is never cleared', async () => {
    const sink = await filled([orders], 3, { ownership: undefined });
    await expect(cleared(sink, orders, 2)).rejects.toMatchObject({ code: 'KEYSPACE_SHARED' });
    expect(await listed(sink, orders)).toHaveLength(3);
  });

  test('a clear that was overtaken removes nothing that the new writer wrote', async () => {
    const stale = await filled([orders], 5000);
    const clearing = stale.clear!(orders, 9n)[Symbol.asyncIterator]();
    await clearing.next();
    const heir = await sinks.open(store.config(name));
    await heir.claim!(orders, 10n);
    await write(heir, orders, puts(orders, 5000), at(10));
    await expect(clearing.next()).rejects.toMatchObject({ code: 'LEASE_LOST' });
    await expect(cleared(stale, orders, 9)).rejects.toMatchObject({ code: 'LEASE_LOST' });
    const late = await write(stale, orders, puts(orders, 1500), at(9));
    expect(late).toEqual(Array(1500).fill({ status: 'conflict', stamp: 10n }));
    expect(new Set(sortedIds(await listed(heir, orders))).size).toBe(5000);
  });

  test('a key of another type is overwritten, not an obstacle', async () => {
    const sink = await filled([orders], 0);
    const key = `${name}:{shop.orders}:${idOf(orders, 1)}`;
    await store.withClient((client) => client.hset(key, 'by', 'hand'));
    expect(statuses(await write(sink, orders, [put(orders, 1)], at(2)))).toEqual(['updated']);
  });

  test('a listing fails if the keyspace is emptied meanwhile', async () => {
    const sink = await filled();
    const listing = async () => {
      const options = { slice: { index: 0, of: 1 }, hashes: false };
      for await (const { ids } of sink.scroll(orders, options)) {
        if (ids.length > 0) await store.destroy(name);
      }
    };
    await expect(listing()).rejects.toMatchObject({ code: 'SINK_INCOMPLETE' });
  });
});
