import { type Digest, type Marks, RANGE_SHIFT } from '../../../src/model/digest';
import type { ProxyReply } from '../../support/fault-proxy';
import { at, idOf, listed, put, puts, sortedIds, statuses, table, write } from '../fixtures';
import { orders, SEARCH_KINDS, useSearch } from './cluster';

const NEXT_PAGE = /^POST \/_search\/scroll/;
const FIRST_PAGE = /_search\?/;
const SMALL_PAGES = { settings: { max_result_window: 10, number_of_shards: 2 } };
const INCOMPLETE = { code: 'SINK_INCOMPLETE', blame: 'transient' };
const FAILED_SHARD = { _shards: { total: 2, successful: 1, failed: 1 } };

const merged = (part: object) => (reply: ProxyReply) => ({
  body: JSON.stringify({ ...JSON.parse(reply.body), ...part }),
});

function digestsOf(documents: { marks: Marks }[]): Digest[] {
  const digests = new Map<number, Digest>();
  for (const { marks } of documents) {
    const range = marks.bucket >>> RANGE_SHIFT;
    const digest = digests.get(range) ?? { range, count: 0, bucketSum: 0, hashSum: 0 };
    digest.count += 1;
    digest.bucketSum += marks.bucket;
    digest.hashSum += marks.hash;
    digests.set(range, digest);
  }
  return [...digests.values()].sort((a, b) => a.range - b.range);
}

describe.each(SEARCH_KINDS)('listing %s', (kind) => {
  const search = useSearch(kind);

  async function filled() {
    const { sink, proxy } = await search.proxied(SMALL_PAGES);
    const writes = puts(orders, 35);
    await write(sink, orders, writes, at(1));
    return { sink, proxy, ids: sortedIds(writes) };
  }

  test('a 200 with a failed shard or a timeout is never taken for the whole', async () => {
    const { sink, proxy, ids } = await filled();
    for (const page of [FIRST_PAGE, NEXT_PAGE]) {
      for (const fault of [FAILED_SHARD, { timed_out: true }]) {
        proxy.rewrite(page, merged(fault));
        await expect(listed(sink, orders)).rejects.toMatchObject(INCOMPLETE);
      }
    }
    for (const request of [FIRST_PAGE, /_count/]) {
      proxy.rewrite(request, merged(FAILED_SHARD));
      await expect(sink.digests!(orders, { hashes: true })).rejects.toMatchObject(INCOMPLETE);
    }
    proxy.rewrite(/_refresh/, merged(FAILED_SHARD));
    await expect(sink.flush([orders])).rejects.toMatchObject(INCOMPLETE);
    const error = { type: 'no_shard_available_action_exception' };
    proxy.rewrite(/_mget/, merged({ docs: [{ _id: ids[0], error }] }));
    await expect(sink.fetch(orders, [ids[0]!], { bodies: false })).rejects.toMatchObject({
      code: 'SINK_UNAVAILABLE',
    });
    expect(sortedIds(await listed(sink, orders))).toEqual(ids);
  });

  test('a scroll request is never repeated, and the scroll is freed', async () => {
    const { sink, proxy } = await filled();
    for (const strike of [proxy.drop, proxy.fail]) {
      proxy.requests.length = 0;
      strike(NEXT_PAGE, { when: 'after' });
      await expect(listed(sink, orders)).rejects.toMatchObject({ blame: 'transient' });
      const calls = proxy.requests.filter(({ path }) => path.startsWith('/_search/scroll'));
      expect(calls.map(({ method }) => method)).toEqual(['POST', 'DELETE']);
    }
  });

  test('a page lost to a proxy that repeats the request, or an expired scroll, is noticed', async () => {
    const { sink, proxy } = await filled();
    proxy.rewrite(NEXT_PAGE, async (_, { body }) => ({
      body: JSON.stringify(await search.rest('POST', '_search/scroll', JSON.parse(body))),
    }));
    await expect(listed(sink, orders)).rejects.toThrow('gave 25 of 35 documents');
    proxy.rewrite(FIRST_PAGE, async ({ body }) => {
      await search.rest('DELETE', '_search/scroll', { scroll_id: JSON.parse(body)._scroll_id });
      return {};
    });
    await expect(listed(sink, orders)).rejects.toMatchObject(INCOMPLETE);
  });

  test("a document that another tool routed is deleted with the hit's own routing", async () => {
    await search.rest('PUT', search.name, { settings: { number_of_shards: 2 } });
    for (let n = 0; n < 8; n++) await search.plant(idOf(orders, n), { n }, '?routing=tenant%22a');
    const sink = await search.prepared();
    const found = await listed(sink, orders);
    expect(found).toHaveLength(8);
    const deletes = found.map(({ id, location }) => ({ op: 'delete' as const, id, location }));
    expect(statuses(await write(sink, orders, deletes, at(9)))).toEqual(found.map(() => 'deleted'));
    expect(await listed(sink, orders)).toEqual([]);
  });

  test('digests equal the sums of the marks, and ranges list exactly their documents', async () => {
    const other = table('shop.customers');
    const sink = await search.prepared({ settings: { number_of_shards: 2 } }, [orders, other]);
    expect(await sink.digests!(orders, { hashes: true })).toEqual({ digests: [], unmarked: 0 });
    const edges = [0, 2 ** RANGE_SHIFT - 1, 2 ** RANGE_SHIFT, 2 ** 31, 2 ** 32 - 1];
    const writes = [
      ...puts(orders, 3000),
      ...edges.map((bucket) => ({ ...put(orders, `e${bucket}`), marks: { bucket, hash: bucket } })),
    ];
    await write(sink, orders, writes, at(1));
    await write(sink, other, puts(other, 50), at(1));
    await search.plant(idOf(orders, 'unmarked'));
    await search.plant('stranger');
    await sink.flush([orders]);

    const digests = digestsOf(writes);
    expect(await sink.digests!(orders, { hashes: true })).toEqual({ digests, unmarked: 2 });
    expect((await sink.digests!(orders, { hashes: false })).digests).toEqual(
      digests.map((digest) => ({ ...digest, hashSum: 0 })),
    );

    const thirds = Array.from({ length: 2 ** (32 - RANGE_SHIFT) }, (_, n) => n).filter(
      (n) => n % 3 === 0,
    );
    for (const ranges of [[], [1], thirds]) {
      const slices = [0, 1].map((index) =>
        listed(sink, orders, { ranges, hashes: true, slice: { index, of: 2 } }),
      );
      const found = (await Promise.all(slices)).flat().map(({ id, hash }) => `${id} ${hash}`);
      const expected = writes
        .filter(({ marks }) => ranges.includes(marks.bucket >>> RANGE_SHIFT))
        .map(({ id, marks }) => `${id} ${marks.hash}`);
      expect(found.sort()).toEqual([...expected, `${idOf(orders, 'unmarked')} undefined`].sort());
    }
  });
});
