import {
  at,
  batchOf,
  codes,
  idOf,
  INSTALLATION,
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
} from '../sinks/fixtures';

/** A real server. All that a sink stores there has a name that starts with `name`. */
export interface SinkUnderTest {
  config(name: string): Record<string, unknown>;
  /** The indexes or keys that exist. */
  contents(name: string): Promise<string[]>;
  destroy(name: string): Promise<void>;
}

/** What the engine relies on from every sink. */
export function describeSinkContract(title: string, store: SinkUnderTest) {
  describe(`${title} keeps the sink contract`, () => {
    const sinks = useSinks();
    const orders = table('shop.orders');
    const archive = table('shop.orders_old');
    let name: string;

    beforeEach(() => {
      const own = (name = uniqueName());
      sinks.defer(() => store.destroy(own));
    });

    const open = (config = {}, context = {}) =>
      sinks.open({ ...store.config(name), ...config }, context);

    async function prepared(targets = [orders]) {
      const sink = await open();
      await sink.prepare(targets);
      return sink;
    }

    test('nothing but prepare creates storage', async () => {
      const sink = await open();
      const beforeApply = await open({}, { installation: null });
      expect(await beforeApply.check([orders])).toEqual([]);
      expect(await sink.identity(orders)).toBeNull();
      expect(await sink.mayHold(orders)).toBe(false);
      expect(await sink.countForeign([orders])).toBe(0);
      await sink.release([orders]);
      await expect(write(sink, orders, [put(orders, 1)], at(1))).rejects.toMatchObject({
        code: 'SINK_MISSING',
      });
      expect(await store.contents(name)).toEqual([]);
    });

    test('prepare is idempotent and safe beside another call', async () => {
      const [first, second] = [await open(), await open()];
      await Promise.all([first.prepare([orders]), second.prepare([orders, archive])]);
      const [identity, contents] = [await first.identity(orders), await store.contents(name)];
      await first.prepare([orders, archive]);
      expect(identity).toEqual(expect.any(String));
      expect(await second.identity(orders)).toBe(identity);
      expect(await store.contents(name)).toEqual(contents);
      expect(await first.check([orders, archive])).toEqual([]);
      expect(await first.tombstoneMs(orders)).toBeGreaterThanOrEqual(3_600_000);
    });

    test('each write is counted by its effect', async () => {
      const sink = await prepared();
      expect(await write(sink, orders, [], at(1))).toEqual([]);
      await write(sink, orders, [put(orders, 1), put(orders, 2)], at(1));
      const writes = [remove(orders, 9), put(orders, 1), remove(orders, 2), put(orders, 3, '{ }')];
      expect(await sink.write(orders, batchOf(writes), at(2))).toEqual({
        applied: { absent: 1, updated: 1, deleted: 1, created: 1 },
        refused: new Map(),
      });
      expect(sortedIds(await listed(sink, orders))).toEqual([idOf(orders, 1), idOf(orders, 3)]);
      expect(await sink.mayHold(orders)).toBe(true);
    });

    test('a writer that wakes late can neither overwrite nor bring back a document', async () => {
      const sink = await prepared();
      // Neighbours that a double cannot tell apart.
      const [early, late] = [2n ** 53n, 2n ** 53n + 1n];
      await sink.claim?.(orders, late);
      await write(sink, orders, [put(orders, 1, '{"n":2}'), remove(orders, 2)], at(late));
      await sink.claim?.(orders, early);
      for (const one of [put(orders, 1), put(orders, 2), remove(orders, 1)]) {
        expect(await write(sink, orders, [one], at(early))).toEqual([
          { status: 'conflict', stamp: late },
        ]);
      }
      const ids = [idOf(orders, 1), idOf(orders, 2)];
      expect(await sink.fetch(orders, ids, { bodies: true })).toMatchObject([{ json: '{"n":2}' }]);
    });

    test('numbers, text and keys come back byte for byte, before any flush', async () => {
      const sink = await prepared();
      const json =
        '{"n": 9007199254740993, "deep": {"exact": 0.10000000000000000001, "list": [1.50, 2.0]}, "text": "é😀 \\"}],\\\\", "constructor": "\\n"}';
      const keys = ['9007199254740992', '9007199254740993', 'a"b:c,d', '*?[x]\\', 'é😀\n', '{x}'];
      const writes = keys.map((key) => put(orders, key, json));
      expect(new Set(statuses(await write(sink, orders, writes, at(1))))).toEqual(
        new Set(['created']),
      );
      const ids = writes.map(({ id }) => id);
      expect(await sink.fetch(orders, [idOf(orders, 'none'), ...ids], { bodies: true })).toEqual(
        ids.map((id) => expect.objectContaining({ id, json })),
      );
      const [bare] = await sink.fetch(orders, ids, { bodies: false });
      expect([bare!.id, bare!.json]).toEqual([ids[0], undefined]);
      expect(sortedIds(await listed(sink, orders))).toEqual(ids.sort());
    });

    test('a 600-byte key can be written, updated, listed and deleted', async () => {
      const sink = await prepared();
      const key = 'k'.repeat(600);
      expect(statuses(await write(sink, orders, [put(orders, key)], at(1)))).toEqual(['created']);
      expect(statuses(await write(sink, orders, [put(orders, key)], at(2)))).toEqual(['updated']);
      expect(await listed(sink, orders)).toEqual([
        { id: idOf(orders, key), key: sink.versioned ? key : undefined },
      ]);
      expect(statuses(await write(sink, orders, [remove(orders, key)], at(3)))).toEqual([
        'deleted',
      ]);
    });

    test("an id outside the target's prefix is never written, deleted, read or listed", async () => {
      const sink = await prepared([orders, archive]);
      await write(sink, archive, [put(archive, 1)], at(1));
      const writes = [remove(archive, 1), put(orders, 1), put(archive, 2), put(orders, 2, '[]')];
      expect(statuses(await write(sink, orders, writes, at(2)))).toEqual([
        'rejected',
        'created',
        'rejected',
        'rejected',
      ]);
      expect(await sink.fetch(orders, [idOf(archive, 1)], { bodies: false })).toEqual([]);
      expect(sortedIds(await listed(sink, orders))).toEqual([idOf(orders, 1)]);
      expect(sortedIds(await listed(sink, archive))).toEqual([idOf(archive, 1)]);
      expect(await sink.countForeign([orders, archive])).toBe(0);
    });

    test('slices are disjoint, cover the target, and are the same on a retry', async () => {
      const sink = await prepared();
      const writes = puts(orders, 2500);
      expect(statuses(await write(sink, orders, writes, at(1)))).toEqual(
        writes.map(() => 'created'),
      );
      const slices = () =>
        Promise.all(
          [0, 1, 2].map(async (index) =>
            sortedIds(await listed(sink, orders, { slice: { index, of: 3 } })),
          ),
        );
      const parts = await slices();
      expect(parts.flatMap((part) => [...new Set(part)]).sort()).toEqual(sortedIds(writes));
      expect(await slices()).toEqual(parts);
    });

    test('dropped storage is noticed, and no write or delete recreates it', async () => {
      const sink = await prepared();
      const identity = await sink.identity(orders);
      for (const one of [put(orders, 1), remove(orders, 1)]) {
        await write(sink, orders, [put(orders, 1)], at(1));
        await store.destroy(name);
        await expect(write(sink, orders, [one], at(2))).rejects.toMatchObject({
          code: 'SINK_MISSING',
        });
        expect(await store.contents(name)).toEqual([]);
        expect(await sink.identity(orders)).toBeNull();
        await sink.prepare([orders]);
        expect([null, identity]).not.toContain(await sink.identity(orders));
      }
    });

    test("another installation's ids are refused until takeOver names it", async () => {
      const production = await prepared();
      const identity = await production.identity(orders);
      const laptop = await open({ takeOver: '11111111' }, { installation: 'ffffffff' });
      expect(await laptop.check([orders])).toMatchObject([
        { level: 'error', code: 'SINK_CLAIMED', remedy: expect.stringContaining(INSTALLATION) },
      ]);
      const refused = { code: 'SINK_CLAIMED' };
      await expect(laptop.prepare([orders])).rejects.toMatchObject(refused);
      await expect(write(laptop, orders, [put(orders, 1)], at(9))).rejects.toMatchObject(refused);
      await laptop.release([orders]);
      expect(codes(await laptop.check([orders]))).toEqual(['SINK_CLAIMED']);
      await laptop.prepare([archive]);

      const heir = await open({ takeOver: INSTALLATION }, { installation: 'eeeeeeee' });
      expect(await heir.check([orders])).toEqual([]);
      await heir.prepare([orders]);
      expect(await heir.identity(orders)).toBe(identity);
      await expect(production.identity(orders)).rejects.toMatchObject(refused);
    });

    test('a second connector is refused the same ids until the first releases them', async () => {
      const first = await prepared();
      await write(first, orders, [put(orders, 1)], at(1));
      const second = await open({}, { connectorId: 'second' });
      expect(codes(await second.check([orders]))).toEqual(['SINK_CLAIMED']);
      await first.release([orders]);
      await second.prepare([orders]);
      expect(sortedIds(await listed(second, orders))).toEqual([idOf(orders, 1)]);
    });

    test('nothing is written after an abort', async () => {
      const other = await prepared();
      const controller = new AbortController();
      const sink = await open({}, { signal: controller.signal });
      await sink.identity(orders);
      controller.abort(new Error('paused'));
      await expect(write(sink, orders, [put(orders, 1)], at(1))).rejects.toThrow('paused');
      expect(await listed(other, orders)).toEqual([]);
    });
  });
}
