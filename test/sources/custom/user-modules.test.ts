import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openCustomSource } from '../../../src/sources/custom';
import { listAll } from '../../conformance/source';
import { adapterContext } from '../../support/adapter-context';

const baseDir = mkdtempSync(join(tmpdir(), 'keelsync-custom-'));
afterAll(() => rmSync(baseDir, { recursive: true }));

const target = { name: 't', ids: { prefix: 't', parts: 1 }, fingerprint: '1', fields: {} };
const sound = {
  yields: 'records',
  batchSize: 10,
  check: () => [],
  targets: () => [target],
  identity: () => 'here',
  list: () => [{ items: [{ key: 'a' }] }],
  read: () => [{ key: 'a', status: 'gone' }],
  close() {},
};

function openFile(name: string, code: string | null, options = {}, context = {}) {
  if (code !== null) writeFileSync(join(baseDir, name), code);
  const config = { kind: 'custom' as const, module: `./${name}`, options };
  return openCustomSource(config, adapterContext({ baseDir, ...context }));
}

const open = (overrides: object, context = {}) =>
  openFile(
    'given.js',
    'exports.openSource = (source) => source;',
    { ...sound, ...overrides },
    context,
  );

const problem = (code: string, text: string) => ({ code, message: expect.stringContaining(text) });
const invalid = (text: string) => problem('CUSTOM_SOURCE_INVALID', text);

test('loads CommonJS and ES modules, with top-level await and odd file names too', () => {
  const opener = `(options) => ({ yields: 'records', batchSize: 1, identity: () => options.name,
    check() {}, targets() {}, list() {}, read() {}, close() {} })`;
  const modules = {
    'plain.cjs': `Object.assign(module.exports, { openSource: ${opener} });`,
    'plain.mjs': `export const openSource = ${opener};`,
    'waits #1 100%.mjs': `await Promise.resolve(); export const openSource = ${opener};`,
    'fails.mjs': `await Promise.reject(new Error('no licence'));`,
  };
  for (const [name, code] of Object.entries(modules)) writeFileSync(join(baseDir, name), code);
  const script = join(__dirname, 'open-in-node.js');
  const output = execFileSync(process.execPath, [script, baseDir, ...Object.keys(modules)]);
  expect(output.toString().trim().split('\n')).toEqual([
    'plain.cjs',
    'plain.mjs',
    'waits #1 100%.mjs',
    'CUSTOM_MODULE_UNLOADABLE',
  ]);
});

test.each([
  ['absent.js', null, problem('CUSTOM_MODULE_UNLOADABLE', 'absent.js')],
  ['needs.js', "require('./not-there')", problem('CUSTOM_MODULE_UNLOADABLE', 'not-there')],
  ['other.js', 'exports.open = () => {}', invalid('a function named openSource')],
  ['empty.js', 'exports.openSource = () => {}', invalid('expected object')],
  [
    'throws.js',
    'exports.openSource = () => { throw new Error("no file") }',
    problem('CUSTOM_SOURCE_FAILED', 'no file'),
  ],
])('a module like %s is refused with the cause', async (name, code, expected) => {
  await expect(openFile(name, code)).rejects.toMatchObject(expected);
});

test('a missing method and a wrong target are named', async () => {
  await expect(open({ read: undefined })).rejects.toMatchObject(
    invalid('at read: expected a function'),
  );
  const twins = await open({ targets: () => [target, { ...target, name: 'u' }] });
  await expect(twins.targets()).rejects.toMatchObject(invalid('the same prefix'));
  const mistyped = await open({ targets: () => [{ ...target, fields: { a: { type: 'int' } } }] });
  await expect(mistyped.targets()).rejects.toMatchObject(invalid('[0].fields.a.type'));
});

test.each([
  ['a number as key', [{ items: [{ key: 1 }] }], 1, invalid('items[0].key')],
  ['a misspelt gap', [{ items: [], gap: ['no access'] }], 1, invalid('"gap"')],
  [
    'a spaced composite key',
    [{ items: [{ key: '["a", "b"]' }] }],
    2,
    invalid('compact JSON array'),
  ],
  ['nothing', undefined, 1, problem('CUSTOM_SOURCE_FAILED', 'list in ./given.js')],
])('a listing of %s is never complete', async (_what, pages, parts, expected) => {
  const source = await open({ list: () => pages });
  await expect(listAll(source, { ...target, ids: { prefix: 't', parts } })).rejects.toMatchObject(
    expected,
  );
});

test('a listing that ends quietly on an abort is not complete', async () => {
  const controller = new AbortController();
  const list = function* () {
    yield { items: [{ key: 'a' }] };
    controller.abort(new Error('paused'));
  };
  const source = await open({ list }, { signal: controller.signal });
  await expect(listAll(source, target)).rejects.toThrow('paused');
});

test.each([
  [[], 'no result for the key a'],
  [
    [
      { key: 'a', status: 'gone' },
      { key: 'b', status: 'gone' },
    ],
    '2 results for 1 requests',
  ],
  [[{ key: 'a', status: 'unchanged' }], 'had no knownVersion'],
  [[{ key: 'a', status: 'found', content: { type: 'record', json: {} } }], 'content.json'],
  [
    [
      {
        key: 'a',
        status: 'found',
        content: { type: 'document', bytes: Buffer.of(), path: '', url: '' },
      },
    ],
    'the source yields records',
  ],
])('a read that breaks the contract throws: %#', async (results, text) => {
  const source = await open({ read: () => results });
  await expect(source.read(target, [{ key: 'a' }])).rejects.toMatchObject(invalid(text));
});

test('a record that is no JSON object fails alone, and others keep their digits', async () => {
  const texts = { a: '[1]', b: '{"cut', c: '{\r\n"n": 9007199254740993\n}\n' };
  const source = await open({
    texts,
    read(this: { texts: object }) {
      return Object.entries(this.texts).map(([key, json]) => ({
        key,
        status: 'found',
        content: { type: 'record', json },
      }));
    },
  });
  expect(
    await source.read(
      target,
      Object.keys(texts).map((key) => ({ key })),
    ),
  ).toMatchObject([
    { status: 'failed' },
    { status: 'failed' },
    { status: 'found', content: { json: '{"n": 9007199254740993}' } },
  ]);
});
