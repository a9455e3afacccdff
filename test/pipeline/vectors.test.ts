import { migrate } from '../../src/state/migrate';
import { openStore } from '../../src/state/store';
import { vectorCache } from '../../src/state/vectors';
import { adapterContext } from '../support/adapter-context';
import { type EmbedderServer, startEmbedder, vectorOf } from '../support/embedder-server';
import { eventually } from '../support/eventually';
import { createDatabase } from '../support/postgres';
import { failure, file, memoryCache, open } from './harness';

let server: EmbedderServer;
beforeAll(async () => void (server = await startEmbedder()));
beforeEach(() => server.reset());
afterEach(() => jest.restoreAllMocks());
afterAll(() => server.close());

const embedding = (more = {}, cache = memoryCache(), context = adapterContext()) =>
  open({ vectorize: { ...server.config, ...more } }, cache, context);

/** One chunk for each name. */
const sections = (...names: string[]) =>
  names.map((name) => `# ${name}\n\nOn ${name}.`).join('\n\n');
const note = (...names: string[]) => file('a.md', sections(...names));

describe('requests', () => {
  test('each chunk gets the vector of its own text, in batches, with prefix and token', async () => {
    const auth = { type: 'bearer', token: 'sesame' };
    const document = await embedding({ batchSize: 2, prefix: 'passage: ', auth }).run(
      note('a', 'b', 'c'),
    );
    expect(document.chunks.map((it: any) => it.vector)).toEqual(
      ['a', 'b', 'c'].map((name) => vectorOf(`passage: ${sections(name)}`.replace('# ', ''))),
    );
    expect(server.requests.map(({ input }) => input.length)).toEqual([2, 1]);
    expect(server.requests[0]).toMatchObject({
      model: 'test-model',
      headers: { authorization: 'Bearer sesame' },
    });
    expect(server.requests[0]).not.toHaveProperty('dimensions');
  });

  test.each(['/', '/embeddings', '/embeddings/'])('the URL may end in %s', async (end) => {
    expect(await embedding({ url: server.config.url + end }).pipeline.check()).toEqual([]);
  });

  test('sendDimensions asks for shorter vectors, and the mapping follows', async () => {
    const { run, pipeline } = embedding({ dimensions: 4, sendDimensions: true });
    expect((await run(note('a'))).chunks[0].vector).toHaveLength(4);
    expect((await pipeline.describe()).fields.chunks).toMatchObject({
      fields: { vector: { dimensions: 4 } },
    });
  });
});

describe('the cache', () => {
  test('editing one paragraph of a 100-chunk document embeds at most 4 chunks on average', async () => {
    const { run } = embedding();
    const paragraphs: string[] = [];
    const manual = (parts: string[]) => file('manual.txt', parts.join('\n\n'));
    while ((await run(manual(paragraphs))).chunks.length < 100) {
      const n = paragraphs.length;
      paragraphs.push(`Step ${n}.${' Turn the valve.'.repeat((n * n) % (n % 3 ? 7 : 53))}`);
    }
    let embedded = 0;
    for (const [at, paragraph] of paragraphs.entries()) {
      if (at % 3 > 0) continue;
      server.reset();
      const edited = await run(manual(paragraphs.with(at, `${paragraph} Then wait.`)));
      expect(edited.embedded).toBe(server.embedded.length);
      expect(edited.embedded).toBeGreaterThan(0);
      embedded += edited.embedded;
    }
    expect(embedded / Math.ceil(paragraphs.length / 3)).toBeLessThanOrEqual(4);
  });

  test('a moved file, a new label or a new address of the model embeds nothing', async () => {
    const cache = memoryCache();
    const first = await embedding({}, cache).run(note('a', 'b'));
    expect(first).toMatchObject({ embedded: 2, reused: 0 });
    server.reset();
    const vectorize = { ...server.config, url: `${server.config.url}/embeddings` };
    const later = open({ vectorize, classify: [{ label: 'new', path: '**' }] }, cache);
    const moved = await later.run(file('elsewhere/b.md', sections('a', 'b')));
    expect(moved).toMatchObject({ embedded: 0, reused: 2, labels: ['new'], chunks: first.chunks });
    expect(moved.contentHash).not.toBe(first.contentHash);
    expect(server.requests).toEqual([]);
  });

  test.each([{ model: 'other' }, { prefix: 'doc: ' }])('%j embeds again', async (change) => {
    const cache = memoryCache();
    const [before, after] = [embedding({}, cache), embedding(change, cache)];
    const [first, second] = [await before.run(note('a')), await after.run(note('a'))];
    expect(second.embedded).toBe(1);
    expect(second.contentHash).not.toBe(first.contentHash);
    expect((await after.pipeline.describe()).fingerprint).not.toBe(
      (await before.pipeline.describe()).fingerprint,
    );
  });

  test('a full sync passes the cache by', async () => {
    const { run, runAll } = embedding();
    await run(note('a'));
    expect(await runAll([note('a')], true)).toMatchObject([{ embedded: 1, reused: 0 }]);
    expect(server.embedded).toHaveLength(2);
  });

  test('a text that documents share is embedded and counted once', async () => {
    expect(await embedding().runAll([note('a', 'b'), note('b', 'c')])).toMatchObject([
      { embedded: 2, reused: 0 },
      { embedded: 1, reused: 1 },
    ]);
    expect(server.embedded).toHaveLength(3);
  });

  test('the state store gives vectors back exactly, and to their own connector only', async () => {
    const database = await createDatabase();
    const store = openStore(database.url);
    try {
      await migrate(store);
      const runAs = (id: string) => embedding({}, vectorCache(store, id)).run(note('a', 'b'));
      const { json } = await runAs('one');
      expect(await runAs('one')).toMatchObject({ json, embedded: 0, reused: 2 });
      expect(await runAs('two')).toMatchObject({ json, embedded: 2, reused: 0 });
    } finally {
      await store.close();
      await database.drop();
    }
  });

  test('a cache that fails costs no document', async () => {
    const down = () => Promise.reject(new Error('no database'));
    const { run, context } = embedding({}, { get: down, put: down });
    expect(await run(note('a'))).toMatchObject({ status: 'finished', embedded: 1 });
    expect(context.logged[0]).toMatchObject({ level: 'warn', fields: { cause: 'no database' } });
  });
});

describe('failures', () => {
  test.each([429, 503, 'drop'] as const)('one %s is ridden out', async (fault) => {
    server.fail(() => (server.requests.length === 1 ? fault : undefined));
    expect(await embedding().run(note('a'))).toMatchObject({ status: 'finished', embedded: 1 });
    expect(server.requests).toHaveLength(2);
  });

  const vectors = (...rows: number[][]) => ({
    body: { data: rows.map((it) => ({ embedding: it })) },
  });
  test.each([
    [401, /401.*pipeline\.vectorize\.auth/],
    [400, /400.*injected fault.*pipeline\.vectorize\.model/],
    [429, /429.*quota/],
    [500, /500/],
    ['hang', /200 ?ms|timeout/],
    [{ body: '<html>Sign in</html>' }, /login page/],
    [{ body: { result: [] } }, /unexpected form at "data"/],
    [vectors(), /0 usable vectors/],
    [vectors([0, 0, 0, 0, 0, 0, 0, 0]), /0 usable vectors/],
    [vectors([1, 2, 3]), /dimensions to 3/],
  ] as const)('%j fails the document with its cause, and caches nothing', async (fault, reason) => {
    const cache = memoryCache();
    server.fail(fault);
    const timeout = fault === 'hang' ? '200ms' : '60s';
    expect(await embedding({ timeout }, cache).run(note('a'))).toEqual(failure(reason));
    server.heal();
    expect(await embedding({}, cache).run(note('a'))).toMatchObject({ embedded: 1 });
  });

  test('a text that the model refuses fails its own document only', async () => {
    server.fail(({ input }) => (input.some((it) => it.includes('poison')) ? 400 : undefined));
    const results = await embedding().runAll([note('a', 'b'), note('c', 'poison'), note('d')]);
    expect(results).toMatchObject([{ embedded: 2 }, failure(/400/), { embedded: 1 }]);
  });

  test('an outage is not asked again for a while, and what was embedded before it is kept', async () => {
    const { run } = embedding({ batchSize: 1 });
    server.fail(() => (server.embedded.length > 0 ? 503 : undefined));
    expect(await run(note('a', 'b', 'c'))).toEqual(failure(/503/));
    server.reset();
    expect(await run(note('d'))).toEqual(failure(/503/));
    expect(await run(note('a'))).toMatchObject({ status: 'finished', reused: 1 });
    expect(server.requests).toEqual([]);
    jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 3_600_000);
    expect(await run(note('a', 'b', 'c'))).toMatchObject({ embedded: 2, reused: 1 });
  });

  test('an abort ends a request, and is not blamed on the document', async () => {
    const { run, context } = embedding();
    server.fail('hang');
    const result = run(note('a'));
    await eventually(() => server.requests.length > 0);
    context.abort(new Error('paused'));
    await expect(result).rejects.toThrow('paused');
  });

  test('check names the dimensions that the model gives', async () => {
    expect(await embedding({ dimensions: 384 }).pipeline.check()).toMatchObject([
      { level: 'error', code: 'EMBEDDER_DIMENSIONS', remedy: expect.stringContaining('to 8') },
    ]);
  });
});
