import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { loadConfig } from '../../src/config/load';
import { adapterContext } from '../support/adapter-context';
import { at, put, statuses, table, uniqueName, useSinks, write } from '../sinks/fixtures';
import { searchStore } from '../sinks/stores';
import { file, memoryCache, open } from './harness';

const ROOT = join(__dirname, '../..');
const MODELS = (process.env.KEELSYNC_MODEL_CACHE ??= join(tmpdir(), 'keelsync-test-models'));
const manual = readFileSync(join(ROOT, 'docs/pipeline.md'), 'utf8');
const example = loadConfig(join(ROOT, 'examples/files.yaml')).config.connectors.handbook!.pipeline!;

/** The first block of code under a heading of the manual. */
const printed = (heading: string) =>
  /```\w+\n(.*?)```/s.exec(manual.slice(manual.indexOf(`# ${heading}\n`)))![1]!;

// The passage to find shares no word with the question; its rivals do.
const PASSAGE = 'Report a missing laptop at once: the security desk handles theft.';
const HANDBOOK = {
  'equipment.md': `# Chairs\n\nAdjust the seat height.\n\n# Loss\n\n${PASSAGE}\n\n# Printing\n\nToner is in the cupboard.`,
  'people/leave.md': '# Holidays\n\nTell your manager who covers for you if you are away.',
  'kitchen.md': '# Coffee\n\nThe machine was descaled in May. Do wash your cup.',
  'travel.md': '# Trains\n\nBook second class, and keep the receipt.',
};

const sinks = useSinks();
const { pipeline, runAll } = open(example);
let documents: any[];
let questionVector: string;

beforeAll(async () => {
  documents = await runAll(Object.entries(HANDBOOK).map(([path, text]) => file(path, text)));
  expect(documents.filter(({ status }) => status !== 'finished')).toEqual([]);
  const script = `import { env } from '@huggingface/transformers';
    env.cacheDir = ${JSON.stringify(MODELS)};
    ${printed('Search by meaning')}`;
  const args = ['--input-type=module', '--eval', script];
  questionVector = (await promisify(execFile)(process.execPath, args, { cwd: ROOT })).stdout;
}, 600_000);

test.each([
  ['OpenSearch', 'opensearch'],
  ['Elasticsearch', 'elasticsearch'],
] as const)("the manual's k-NN query for %s finds a passage by meaning", async (heading, kind) => {
  const store = searchStore(kind);
  const index = uniqueName();
  sinks.defer(() => store.destroy(index));
  const sink = await sinks.open(store.config(index));
  const target = table('handbook', (await pipeline.describe()).fields);
  await sink.prepare([target]);
  const writes = documents.map(({ url, json }) => put(target, url, json));
  expect(statuses(await write(sink, target, writes, at(1)))).toEqual(writes.map(() => 'created'));
  await sink.flush([target]);

  const query = JSON.parse(printed(heading).replace('"QUESTION_VECTOR"', questionVector));
  const { hits } = (await store.rest('POST', `${index}/_search`, query)).hits;
  expect(hits).toHaveLength(3);
  expect(hits[0]._source.url).toBe('file:///equipment.md');
  expect(hits[0].inner_hits.chunks.hits.hits.map((it: any) => it._source)).toEqual([
    { heading: 'Loss', text: `Loss\n\n${PASSAGE}` },
  ]);
});

test('a model in a folder gives the same vectors, and takes text past its input length', async () => {
  const context = adapterContext({ baseDir: join(MODELS, 'Xenova') });
  const vectorize = { model: './all-MiniLM-L6-v2', dimensions: 384 };
  const local = open({ vectorize, chunk: { size: 20_000 } }, memoryCache(), context);
  const [travel, long] = await local.runAll([
    file('travel.md', HANDBOOK['travel.md']),
    file('long.txt', 'one more word '.repeat(1000)),
  ]);
  expect(travel.chunks).toEqual(documents.at(-1).chunks);
  expect(long.chunks.map((it: any) => it.vector.length)).toEqual([384]);
});

test('check names a folder that holds no model', async () => {
  const { pipeline } = open({ vectorize: { model: __dirname, dimensions: 384 } });
  expect(await pipeline.check()).toMatchObject([
    { level: 'error', code: 'MODEL_UNAVAILABLE', message: expect.stringContaining(__dirname) },
  ]);
});
