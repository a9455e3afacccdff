import { withoutAids } from '../../../src/sinks/search/search-aids';
import { at, idOf, put, statuses, table, write } from '../fixtures';
import { useSearch } from './cluster';

const target = { ...table('shop.things', {}), open: true as const };

const FIRST = {
  name: 'Blue kettle',
  price: 10,
  made: '2024-03-01T10:00:00.000Z',
  sold: true,
  tags: ['red', 'sale'],
  attrs: { color: 'teal' },
};

/** Each has a word of its own, in a value that the fields of `FIRST` were not mapped for. */
const SHAPES: Record<string, object> = {
  alpha: { name: { first: 'alpha' } },
  bravo: { price: 'bravo' },
  charlie: { price: [1, 'charlie', { b: [2] }], sold: { very: true } },
  delta: { attrs: 'delta', made: 'never' },
  echo: { attrs: [{ color: { hue: 'echo' } }, 7], tags: [[], [null, {}]] },
  foxtrot: { name: 'x', 'name.last': 'foxtrot' },
  golf: { '': 'golf', ' ': 1, 'a..b': 2, _index: 3, _keelsync: { hash: 'x' } },
  hotel: { attrs: { '': 1, 'a.b': 2, a: `hotel ${'long '.repeat(9000)}` } },
  india: JSON.parse('{"__proto__": "india", "constructor": 1, "we\\"ird \\\\ é*": 2}'),
};

describe.each([
  ['opensearch', {}],
  ['elasticsearch', {}],
  // As an older server is, which passes over no value.
  ['opensearch', { settings: { 'mapping.ignore_malformed': false } }],
] as const)('an open target in %s %j', (kind, config) => {
  const search = useSearch(kind);
  const lenient = !('settings' in config);

  async function land(documents: Record<string, object | string>, given?: any) {
    const sink = given ?? (await search.prepared(config, [target]));
    const writes = Object.entries(documents).map(([key, body]) =>
      put(target, key, typeof body === 'string' ? body : JSON.stringify(body)),
    );
    expect(statuses(await write(sink, target, writes, at(1)))).toEqual(writes.map(() => 'created'));
    await sink.flush([target]);
  }
  const hits = async (query: object) =>
    (await search.rest('POST', `${search.name}/_search`, { query })).hits.hits;
  const found = async (query: object) =>
    (await hits(query)).map(({ _id }: any) => JSON.parse(_id.split(':')[1])[0]).sort();
  const anywhere = (query: string) =>
    found({ multi_match: { query, fields: ['*'], lenient: true } });

  test('fields are typed as they appear, and each number is found by its own value', async () => {
    await land({ first: FIRST, big: '{"serial":9007199254740993}' });
    await land({ later: { price: 10.99, fresh: 3 }, near: '{"serial":9007199254740992}' });
    expect(await found({ term: { price: 10 } })).toEqual(['first']);
    expect(await found({ range: { price: { gt: 10 } } })).toEqual(['later']);
    expect(await found({ range: { fresh: { lt: 20 } } })).toEqual(['later']);
    expect(await found({ term: { serial: '9007199254740993' } })).toEqual(['big']);
    for (const query of [
      { match: { name: 'kettle' } },
      { term: { 'name.keyword': 'Blue kettle' } },
      { term: { 'tags.keyword': 'sale' } },
      { term: { sold: true } },
      { range: { made: { gte: '2024-02-28||+1d' } } },
      ...(lenient ? [{ term: { 'attrs.color': 'teal' } }] : []),
    ]) {
      expect([query, await found(query)]).toEqual([query, ['first']]);
    }
    for (const word of ['kettle', 'teal']) expect(await anywhere(word)).toEqual(['first']);
  });

  test('a document of any other shape lands whole, and is found by its words', async () => {
    await land({ first: FIRST });
    await land(SHAPES);
    for (const [word, document] of Object.entries(SHAPES)) {
      expect(await anywhere(word)).toEqual([word]);
      const [{ _source }] = await hits({ ids: { values: [idOf(target, word)] } });
      expect(withoutAids(JSON.stringify(_source))).toBe(JSON.stringify(document));
      if (lenient && word < 'f') expect({ ..._source, _keelsync: undefined }).toEqual(document);
    }
  });

  test('rivals may disagree on a new field, and names beyond any limit still land', async () => {
    const sinks = [await search.prepared(config, [target]), await search.open(config)];
    await land({ a: { n: 1 } }, sinks[1]);
    await land({ b: { v: 1 } }, sinks[0]);
    await land({ c: { v: { w: 'rival' }, more: 5 } }, sinks[1]);
    expect(await found({ term: { more: 5 } })).toEqual(['c']);
    const names = Array.from({ length: 1500 }, (_, n) => [`user${n}`, `word${n}`]);
    await land({ wide: Object.fromEntries(names) });
    expect(await found({ match: { keelsync_words: 'word1499 rival' } })).toEqual(['c', 'wide']);
  });

  test("the user's mapping of a field is used as it is", async () => {
    const mappings = { properties: { day: { type: 'date', format: 'dd/MM/yyyy' } } };
    const sink = await search.prepared({ ...config, mappings }, [target]);
    await land({ a: { day: '31/01/2024', n: 1 } }, sink);
    expect(await found({ range: { day: { gt: '30/01/2024' } } })).toEqual(['a']);
    expect(await sink.review!(target)).toEqual({});
    expect(await sink.check([target])).toEqual([]);
  });
});
