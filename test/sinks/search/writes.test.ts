import type { ProxyReply } from '../../support/fault-proxy';
import {
  at,
  batchOf,
  codes,
  idOf,
  listed,
  put,
  puts,
  remove,
  sortedIds,
  statuses,
  write,
} from '../fixtures';
import { orders, SEARCH_KINDS, useSearch } from './cluster';

const BULK = /_bulk/;

function editItems(edit: (items: any[]) => void) {
  return ({ body }: ProxyReply) => {
    const parsed = JSON.parse(body);
    edit(parsed.items);
    return { body: JSON.stringify(parsed) };
  };
}

describe.each(SEARCH_KINDS)('writes to %s', (kind) => {
  const search = useSearch(kind);

  test('a bulk answered 404, 429, 200 and 400 is done, retried, done and rejected', async () => {
    const { sink, proxy } = await search.proxied();
    await write(sink, orders, [put(orders, 3)], at(1));
    const error = { type: 'rejected_execution_exception', reason: 'the queue is full' };
    proxy.rewrite(
      BULK,
      editItems((items) => Object.assign(items[1].index, { status: 429, error })),
    );
    const writes = [
      remove(orders, 1),
      put(orders, 2),
      remove(orders, 3),
      put(orders, 4, '{"n":"four"}'),
    ];
    const { applied, refused } = await sink.write(orders, batchOf(writes), at(2));
    expect(applied).toEqual({ absent: 1, deleted: 1, created: 0, updated: 0 });
    expect([...refused.keys()]).toEqual([1, 3]);
    expect([...refused.values()]).toEqual([
      { status: 'retry', reason: expect.stringContaining('the queue is full') },
      { status: 'rejected', reason: expect.stringContaining('[n]') },
    ]);
  });

  test('1,100 keys and a wrong type fail only their own documents, until mended', async () => {
    const sink = await search.prepared();
    const wide = Object.fromEntries(Array.from({ length: 1100 }, (_, n) => [`k${n}`, n]));
    const writes = [
      put(orders, 1, '{"extra":{"size":1}}'),
      put(orders, 2, JSON.stringify({ extra: wide })),
      put(orders, 3, '{"extra":{"size":{"unit":"cm"}}}'),
      put(orders, 4, '{"n":1,"n":2}'),
      put(orders, 5, '{"extra":{"size":2}}'),
    ];
    expect(await write(sink, orders, writes, at(1))).toEqual([
      { status: 'created' },
      { status: 'rejected', reason: expect.stringContaining('Limit of total fields') },
      { status: 'rejected', reason: expect.stringContaining('extra.size') },
      { status: 'rejected', reason: expect.stringContaining('Duplicate field') },
      { status: 'created' },
    ]);
    const mended = await write(sink, orders, [put(orders, 2), put(orders, 3)], at(2));
    expect(statuses(mended)).toEqual(['created', 'created']);
  });

  test('a busy cluster, a lost answer or a short answer never counts as written', async () => {
    const { sink, proxy } = await search.proxied({ timeout: '2s' });
    const send = (stamp: number) => write(sink, orders, puts(orders, 2), at(stamp));
    for (const status of [429, 502, 503]) {
      proxy.fail(BULK, { status, body: '<html>busy</html>' });
      expect(statuses(await send(1))).toEqual(['retry', 'retry']);
    }
    proxy.drop(BULK, { when: 'after' });
    await expect(send(1)).rejects.toMatchObject({ code: 'SINK_UNREACHABLE', blame: 'transient' });
    expect(await send(1)).toEqual([1, 2].map(() => ({ status: 'conflict', stamp: 1n })));
    proxy.rewrite(
      BULK,
      editItems((items) => items.pop()),
    );
    await expect(send(2)).rejects.toMatchObject({ code: 'SINK_INCOMPLETE' });
    proxy.rewrite(BULK, () => ({ body: '{"items":[{"index":{}},{"index":{}}]}' }));
    await expect(send(3)).rejects.toMatchObject({ code: 'SINK_BAD_REPLY' });
    proxy.hold(BULK);
    await expect(send(4)).rejects.toMatchObject({ code: 'SINK_UNREACHABLE' });
  });

  test('a missing privilege stops the write and blames no document', async () => {
    const { sink, proxy } = await search.proxied();
    const error = { type: 'security_exception', reason: 'action is unauthorized' };
    proxy.rewrite(
      BULK,
      editItems((items) => Object.assign(items[0].index, { status: 403, error })),
    );
    await expect(write(sink, orders, [put(orders, 1)], at(1))).rejects.toMatchObject({
      code: 'SINK_FORBIDDEN',
    });
  });

  test('an abort ends a request that is under way', async () => {
    const { proxy } = await search.proxied();
    const controller = new AbortController();
    const sink = await search.open({ url: proxy.url }, { signal: controller.signal });
    const held = proxy.hold(BULK);
    const writing = write(sink, orders, [put(orders, 1)], at(1));
    await held.hit;
    controller.abort(new Error('paused'));
    await expect(writing).rejects.toThrow('paused');
  });

  test('after an abort, a write that was already sent ends only once it has landed', async () => {
    const { proxy } = await search.proxied();
    const controller = new AbortController();
    const sink = await search.open({ url: proxy.url }, { signal: controller.signal });
    const slow = proxy.delay(BULK, 200);
    const writing = write(sink, orders, [put(orders, 1)], at(1));
    await slow.hit;
    controller.abort(new Error('paused'));
    await expect(writing).rejects.toThrow('paused');
    await search.rest('POST', `${search.name}/_refresh`);
    expect(await search.rest('GET', `${search.name}/_count`)).toMatchObject({ count: 1 });
  });

  test('a blocked or closed index stops the write and blames no document', async () => {
    const sink = await search.prepared();
    const block = (name: string, value: boolean | null) =>
      search.rest('PUT', `${search.name}/_settings`, { [`index.blocks.${name}`]: value });
    async function expectRefusal(code: string) {
      for (const one of [put(orders, 1), remove(orders, 1)]) {
        const refusal = { code, blame: 'operator' };
        await expect(write(sink, orders, [one], at(1))).rejects.toMatchObject(refusal);
      }
      expect(codes(await sink.check([orders]))).toEqual([code]);
    }
    await block('write', true);
    await expectRefusal('INDEX_BLOCKED');
    await block('write', null);
    await search.rest('POST', `${search.name}/_close`);
    await expectRefusal('INDEX_CLOSED');
    await expect(listed(sink, orders)).rejects.toMatchObject({ code: 'INDEX_CLOSED' });
    await search.rest('POST', `${search.name}/_open`);
    expect(statuses(await write(sink, orders, [put(orders, 1)], at(1)))).toEqual(['created']);
  });

  test('a concrete index that is dropped is not recreated by a write', async () => {
    for (const writes of [[remove(orders, 1)], [remove(orders, 1), put(orders, 2)]]) {
      await search.rest('PUT', search.name);
      const sink = await search.prepared();
      expect(statuses(await write(sink, orders, [put(orders, 1)], at(1)))).toEqual(['created']);
      await search.rest('DELETE', search.name);
      const missing = { code: 'SINK_MISSING' };
      await expect(write(sink, orders, writes, at(2))).rejects.toMatchObject(missing);
      await expect(sink.fetch(orders, [idOf(orders, 1)], { bodies: false })).rejects.toMatchObject(
        missing,
      );
      expect(await search.indexes()).toEqual([]);
    }
  });

  test("a stamp replaces another tool's version, and a conflict names the winner", async () => {
    await search.plant(idOf(orders, 1));
    await search.plant(idOf(orders, 2), { n: 1 }, `?version=${2n ** 62n}&version_type=external`);
    const sink = await search.prepared();
    const now = BigInt(Date.now()) * 1000n;
    expect(await write(sink, orders, [put(orders, 1), put(orders, 2)], at(now))).toEqual([
      { status: 'updated' },
      { status: 'conflict', stamp: 2n ** 62n },
    ]);
    expect(await sink.fetch(orders, [idOf(orders, 1), idOf(orders, 2)], { bodies: false })).toEqual(
      [
        { id: idOf(orders, 1), stamp: now, hash: put(orders, 1).marks.hash },
        { id: idOf(orders, 2), stamp: 2n ** 62n },
      ],
    );
  });

  test('requests stay within their count and their bytes', async () => {
    const bulk = { maxDocuments: 10, maxBytes: '4kB', maxDocumentBytes: '20kB' };
    const { sink, proxy } = await search.proxied({ bulk });
    const sized = (key: string, characters: number) =>
      put(orders, key, `{"text":"${'€ '.repeat(characters)}"}`);
    const bodies = () =>
      proxy.requests.splice(0).flatMap(({ path, body }) => (BULK.test(path) ? [body] : []));
    const counts = (sent: string[]) => sent.map((body) => (body.split('\n').length - 1) / 2);

    await write(sink, orders, puts(orders, 25), at(1));
    expect(counts(bodies())).toEqual([10, 10, 5]);

    const medium = ['a', 'b', 'c', 'd'].map((key) => sized(key, 400));
    const writes = [...medium, sized('large', 2000), sized('huge', 6000), sized('small', 1)];
    const results = await write(sink, orders, writes, at(1));
    expect(results.filter(({ status }) => status === 'created')).toHaveLength(6);
    expect(results[5]).toEqual({
      status: 'rejected',
      reason: expect.stringContaining('maxDocumentBytes'),
    });
    const sent = bodies();
    expect(counts(sent)).toEqual([2, 2, 1, 1]);
    expect(sent.map((body) => Buffer.byteLength(body) > 4000)).toEqual([false, false, true, false]);
  });

  test('a request that the cluster finds too large is split until one document is left', async () => {
    const { sink, proxy } = await search.proxied();
    proxy.fail(({ body }) => body.length > 1000, { status: 413, body: '', times: Infinity });
    const writes = puts(orders, 12).with(5, put(orders, 5, `{"text":"${'x'.repeat(1000)}"}`));
    const expected = writes.map(() => 'created').with(5, 'rejected');
    expect(statuses(await write(sink, orders, writes, at(1)))).toEqual(expected);
  });

  test('integers past 2^53 are searchable apart, and a line break adds no action', async () => {
    const sink = await search.prepared();
    const writes = [
      put(orders, 1, '{"n":9007199254740992}'),
      put(orders, 2, '{"n":\n9007199254740993}'),
    ];
    await write(sink, orders, writes, at(1));
    await sink.flush([orders]);
    const query = { term: { n: '9007199254740993' } };
    const { hits } = await search.rest('POST', `${search.name}/_search`, { query });
    expect(hits.hits).toMatchObject([{ _id: idOf(orders, 2) }]);
  });
});

describe('an ingest pipeline', () => {
  // The Elasticsearch under test has no ingest processors.
  const search = useSearch('opensearch');

  async function behind(processors: object[]) {
    const path = `_ingest/pipeline/${search.name}`;
    await search.rest('PUT', path, { processors });
    search.defer(() => search.rest('DELETE', path));
    return search.prepared({ settings: { default_pipeline: search.name } });
  }

  test("may rewrite the body's id without changing what is listed", async () => {
    const sink = await behind([{ set: { field: 'id', value: 'rewritten' } }]);
    const writes = [put(orders, 1, '{"id":"1"}'), put(orders, 2, '{"id":"2"}')];
    await write(sink, orders, writes, at(1));
    expect(sortedIds(await listed(sink, orders))).toEqual(sortedIds(writes));
    const stored = await search.rest(
      'GET',
      `${search.name}/_doc/${encodeURIComponent(idOf(orders, 1))}`,
    );
    expect(stored._source.id).toBe('rewritten');
    // Such a body cannot be compared with the source, so none is given.
    expect(await sink.fetch(orders, [idOf(orders, 1)], { bodies: true })).toEqual([
      { id: idOf(orders, 1), stamp: 1n, hash: expect.any(Number) },
    ]);
  });

  test('that rewrites _id stops the write, since no later change would find the document', async () => {
    const sink = await behind([{ set: { field: '_id', value: 'other' } }]);
    await expect(write(sink, orders, [put(orders, 1)], at(1))).rejects.toMatchObject({
      code: 'INDEX_UNSUITABLE',
    });
  });

  test('rejects the document that it fails on, and stops all writes when it is gone', async () => {
    const sink = await behind([
      { fail: { if: 'ctx.n == 13', message: 'unlucky' } },
      { drop: { if: 'ctx.n == 0' } },
      { convert: { field: 'n', type: 'long' } },
    ]);
    // OpenSearch answers for failed and dropped documents in an order of its own.
    const writes = ['"x"', 13, 1, 0].map((value, n) => put(orders, n, `{"n":${value}}`));
    const { applied, refused } = await sink.write(
      orders,
      batchOf([remove(orders, 9), ...writes]),
      at(1),
    );
    expect(applied).toEqual({ absent: 1, created: 1, updated: 1, deleted: 0 });
    expect([refused.get(1), refused.get(2)]).toEqual([
      { status: 'rejected', reason: expect.stringContaining('unable to convert') },
      { status: 'rejected', reason: expect.stringContaining('unlucky') },
    ]);
    await search.rest('PUT', `${search.name}/_settings`, { default_pipeline: 'no-such-pipeline' });
    await expect(write(sink, orders, writes, at(2))).rejects.toMatchObject({
      code: 'SINK_REFUSED',
    });
  });
});
