import { pipeline as schema } from '../../src/pipeline/config';
import { file, open } from './harness';

const { run } = open({
  classify: [
    { label: 'hr', path: ['people/**', 'Équipe/'] },
    { label: 'legal', contains: ['Terms of use', 'a+b (c)'] },
    { label: 'invoice', path: '**/*.txt', matches: 'INV-\\d{4}' },
    { label: 'stall', path: 'b.md', matches: '^(a+)+$' },
  ],
});

test.each([
  ['people/leave.md', 'Text', ['hr']],
  ['/PEOPLE/.old/leave.md', 'Text', ['hr']],
  ['Équipe/a.md'.normalize('NFD'), 'Text', ['hr']],
  ['archive/people/leave.md', 'Text', []],
  ['a.md', 'See the TERMS\nof use.', ['legal']],
  ['Terms of use.md', 'Text', ['legal']],
  ['a.md', 'So a+b (c).', ['legal']],
  ['a.md', 'aab c', []],
  ['a.txt', 'Pay INV-2041.', ['invoice']],
  ['a.md', 'Pay INV-2041.', []],
  ['people/a.txt', 'INV-2041, terms of use', ['hr', 'invoice', 'legal']],
])('%s holding %j is labelled %j', async (path, text, labels) => {
  expect((await run(file(path, text))).labels).toEqual(labels);
});

test("the source's labels join those of the rules, in one order and once each", async () => {
  const labelled = (labels: string[]) => run(file('people/a.md', 'Text', { labels }));
  const document = await labelled(['wiki', 'hr']);
  expect(document.labels).toEqual(['hr', 'wiki']);
  expect((await labelled(['hr', 'wiki'])).contentHash).toBe(document.contentHash);
});

test('a pattern that would backtrack for ever gives its answer', async () => {
  expect((await run(file('b.md', `${'a'.repeat(5000)}!`))).labels).toEqual([]);
  expect((await run(file('b.md', 'a'.repeat(5000)))).labels).toEqual(['stall']);
});

test('a rule with no condition or an invalid pattern is refused', async () => {
  expect(() => schema.parse({ classify: [{ label: 'x' }] })).toThrow(/needs path, contains/);
  expect(await open({ classify: [{ label: 'x', matches: '(a' }] }).pipeline.check()).toMatchObject([
    { level: 'error', code: 'RULE_INVALID', message: expect.stringContaining('"x"') },
  ]);
});

test('the fingerprint follows the settings that change documents, and no others', async () => {
  const fingerprint = async (config: object) =>
    (await open(config).pipeline.describe()).fingerprint;
  const changing = [
    {},
    { chunk: { size: 500 } },
    { parse: { encoding: 'shift_jis' } },
    { classify: [{ label: 'x', path: '*' }] },
    { classify: [{ label: 'x', contains: '*' }] },
  ];
  expect(new Set(await Promise.all(changing.map(fingerprint))).size).toBe(changing.length);
  expect(await fingerprint({ parse: { timeout: '5s' } })).toBe(await fingerprint({}));
});
