import type { Fields, Target } from '../../../src/model/target';
import { at, codes, idOf, put, statuses, table, write } from '../fixtures';
import { orders, SEARCH_KINDS, useSearch } from './cluster';

const EVERY_TYPE: Fields = {
  code: { type: 'keyword' },
  title: { type: 'text' },
  body: { type: 'prose' },
  paid: { type: 'boolean' },
  count: { type: 'integer' },
  id: { type: 'long' },
  price: { type: 'double' },
  placed: { type: 'date' },
  blob: { type: 'binary' },
  extra: { type: 'dynamic' },
  'ship.to': { type: 'keyword' },
  constructor: { type: 'keyword' as const },
  customer: { type: 'object', fields: { name: { type: 'text' } } },
  lines: { type: 'nested', fields: { quantity: { type: 'integer' } } },
};

const chunked = (dimensions: number) =>
  table('handbook', {
    chunks: { type: 'nested', fields: { vector: { type: 'vector', dimensions } } },
  });

describe.each(SEARCH_KINDS)('mappings in %s', (kind) => {
  const search = useSearch(kind);
  const properties = async () => (await search.described()).mappings.properties;

  test('every field type is mapped, and takes the awkward values of its source', async () => {
    const target = table('shop.orders', EVERY_TYPE);
    const sink = await search.prepared({}, [target]);
    expect(await properties()).toMatchObject({
      code: { type: 'keyword' },
      title: { type: 'text', fields: { keyword: { type: 'keyword' } } },
      body: { type: 'text' },
      paid: { type: 'boolean' },
      count: { type: 'integer' },
      id: { type: 'long' },
      price: { type: 'double' },
      placed: { type: 'date' },
      blob: { enabled: false },
      ship: { properties: { to: { type: 'keyword' } } },
      constructor: { type: 'keyword' },
      customer: { properties: { name: { type: 'text' } } },
      lines: { type: 'nested', properties: { quantity: { type: 'integer' } } },
    });
    const documents = [
      { code: '😀'.repeat(20_000), title: 'x'.repeat(40_000), blob: '\\x00ff' },
      { price: 'NaN', placed: 'infinity', extra: { when: '2024-01-01' } },
      { price: 'Infinity', placed: '0044-03-15 BC', extra: { when: 'tomorrow' } },
      { placed: '2024-02-29T10:00:00.123456+05:30', lines: [], customer: null, 'ship.to': 'Oslo' },
    ];
    const writes = documents.map((document, n) => put(target, n, JSON.stringify(document)));
    expect(await write(sink, target, writes, at(1))).toEqual(
      writes.map(() => ({ status: 'created' })),
    );
    expect(await sink.check([target])).toEqual([]);
  });

  test('targets that share an index get a type that holds the values of both', async () => {
    await search.prepared({}, [
      table('a', { id: { type: 'integer' }, ref: { type: 'long' }, note: { type: 'date' } }),
      table('b', { id: { type: 'long' }, ref: { type: 'keyword' }, note: { type: 'text' } }),
    ]);
    expect(await properties()).toMatchObject({
      id: { type: 'long' },
      ref: { type: 'keyword' },
      note: { type: 'text' },
    });
  });

  test("overrides are laid over the derived mapping, a target's last, and then stand still", async () => {
    const target: Target = {
      ...table('shop.orders', EVERY_TYPE),
      mappings: { properties: { code: { ignore_above: 20 } } },
    };
    const { sink, proxy } = await search.proxied({
      index: `${search.name}-unused`,
      settings: {
        analysis: { analyzer: { plain: { tokenizer: 'standard', filter: 'lowercase' } } },
      },
      mappings: {
        dynamic: false,
        dynamic_templates: [
          { all: { match_mapping_type: 'string', mapping: { type: 'keyword' } } },
        ],
        properties: {
          code: { type: 'keyword', ignore_above: 10, index: true, copy_to: 'body' },
          title: { type: 'text', analyzer: 'plain' },
          body: { type: 'text', analyzer: 'standard' },
          price: { type: 'keyword' },
          customer: { type: 'nested' },
          'lines.quantity': { type: 'short' },
        },
      },
    });
    target.index = search.name;
    await sink.prepare([target]);
    const mapped = await properties();
    expect(mapped).toMatchObject({
      code: { type: 'keyword', ignore_above: 20 },
      title: { analyzer: 'plain', fields: { keyword: { type: 'keyword' } } },
      customer: { type: 'nested', properties: { name: { type: 'text' } } },
      lines: { type: 'nested', properties: { quantity: { type: 'short' } } },
    });
    expect(mapped.price).toEqual({ type: 'keyword' });
    expect(await sink.check([target])).toEqual([]);
    await sink.prepare([target]);
    const changes = proxy.requests.filter(({ path }) => /\/_(mapping|settings)/.test(path));
    expect(changes).toEqual([]);
  });

  test('new fields, twins and dynamic settings are added in place', async () => {
    const target = (fields: Fields) =>
      table('shop.orders', { title: { type: 'text' }, lines: { type: 'nested', fields } });
    await search.prepared({}, [target({ quantity: { type: 'integer' } })]);
    const wider = target({ quantity: { type: 'integer' }, sku: { type: 'keyword' } });
    const sink = await search.open({
      settings: { refresh_interval: '30s' },
      mappings: { properties: { title: { type: 'text', fields: { raw: { type: 'keyword' } } } } },
    });
    expect(await sink.check([wider])).toEqual([]);
    await sink.prepare([wider]);
    expect(await properties()).toMatchObject({
      title: { fields: { keyword: { type: 'keyword' }, raw: { type: 'keyword' } } },
      lines: { type: 'nested', properties: { quantity: {}, sku: { type: 'keyword' } } },
    });
    expect((await search.described()).settings['index.refresh_interval']).toBe('30s');
  });

  test('a change that only a new index can take is REBUILD_NEEDED, and holds back no other', async () => {
    const fields: Fields = { n: { type: 'integer' }, title: { type: 'text' } };
    await search.prepared({}, [table('shop.orders', fields)]);
    const changes: [string, object, Fields?][] = [
      ['n', {}, { n: { type: 'long' } }],
      ['n', { mappings: { properties: { n: { type: 'keyword' } } } }],
      ['title', { mappings: { properties: { title: { type: 'text', analyzer: 'simple' } } } }],
      ['index.number_of_shards', { settings: { number_of_shards: 3 } }],
    ];
    for (const [nth, [named, config, changed]] of changes.entries()) {
      const target = table('shop.orders', { ...fields, ...changed, [`f${nth}`]: { type: 'long' } });
      const sink = await search.open(config);
      expect(await sink.check([target])).toMatchObject([
        {
          level: 'warning',
          code: 'REBUILD_NEEDED',
          message: expect.stringMatching(`of ${named}$`),
        },
      ]);
      await sink.prepare([target]);
      expect(await properties()).toMatchObject({ n: { type: 'integer' }, [`f${nth}`]: {} });
    }
  });

  test('a strict mapping made by hand takes the marks and keeps its wider types', async () => {
    await search.rest('PUT', search.name, {
      settings: { gc_deletes: '2h' },
      mappings: { dynamic: 'strict', properties: { n: { type: 'keyword' } } },
    });
    const sink = await search.prepared();
    expect(await sink.check([orders])).toEqual([]);
    const writes = [put(orders, 'k'.repeat(600)), put(orders, 2, '{"unknown":1}')];
    expect(statuses(await write(sink, orders, writes, at(1)))).toEqual(['created', 'rejected']);
  });

  test('vectors are searchable by nearness and come back intact; another length needs a rebuild', async () => {
    const target = chunked(3);
    const sink = await search.prepared({}, [target]);
    expect(await sink.check([target])).toEqual([]);
    const json = (vector: string) => `{"chunks":[{"vector":${vector}}]}`;
    const vectors = ['[1,0,0]', '[0.1,0.9,0.10]', '[1,0]'];
    const writes = vectors.map((vector, n) => put(target, n, json(vector)));
    expect(statuses(await write(sink, target, writes, at(1)))).toEqual([
      'created',
      'created',
      'rejected',
    ]);
    await sink.flush([target]);
    const knn =
      kind === 'opensearch'
        ? { 'chunks.vector': { vector: [0, 1, 0], k: 1 } }
        : { field: 'chunks.vector', query_vector: [0, 1, 0], k: 1 };
    const query = { nested: { path: 'chunks', query: { knn } } };
    const { hits } = await search.rest('POST', `${search.name}/_search`, { query });
    expect(hits.hits[0]._id).toBe(idOf(target, 1));
    expect(await sink.fetch(target, [idOf(target, 1)], { bodies: true })).toMatchObject([
      { json: writes[1]!.json },
    ]);
    expect(codes(await sink.check([chunked(4)]))).toEqual(['REBUILD_NEEDED']);
  });
});

describe('OpenSearch without its k-NN plugin', () => {
  const search = useSearch('opensearch');

  test('stores vectors, with a warning', async () => {
    const { sink, proxy } = await search.proxied();
    proxy.rewrite(/_cat\/plugins/, () => ({ body: '[]' }));
    const target = chunked(3);
    expect(codes(await sink.check([target]))).toEqual(['VECTORS_NOT_INDEXED']);
    await sink.prepare([target]);
    const one = put(target, 1, '{"chunks":[{"vector":[0.3,0.2,0.1]}]}');
    await write(sink, target, [one], at(1));
    expect(await sink.fetch(target, [one.id], { bodies: true })).toMatchObject([
      { json: one.json },
    ]);
  });
});
