import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadConfig } from '../../src/config/load';
import { starterText } from '../../src/config/starter';
import { resolveReferences } from '../../src/settings/references';
import { files } from '../../src/sources/files/descriptor';
import { starterOf } from '../../src/sources/sql/starter';

const folder = mkdtempSync(join(tmpdir(), 'keelsync-config-'));
const file = join(folder, 'keelsync.yaml');
afterAll(() => rmSync(folder, { recursive: true }));

const VALID = `connectors:
  orders:
    source:
      kind: postgres
      url: \${SHOP_URL}
      tables:
        - shop.items
        - name: shop.orders
          columns: [id]
          embed:
            items: { table: shop.items, columns: [sku] }
    sink:
      kind: opensearch
      url: http://search.invalid
      index: shop
    deletion: { maxRatio: 0.5 }
`;

function load(content: string | Buffer) {
  writeFileSync(file, content);
  return loadConfig(file);
}

/** The message, with the file's path shortened to its name. */
function faultOf(content: string | Buffer): string {
  try {
    load(content);
  } catch (error: any) {
    expect(error).toMatchObject({ blame: 'config', remedy: expect.stringMatching(/\w/) });
    return error.message.replaceAll(`${folder}/`, '');
  }
  throw new Error('the config was accepted');
}

const edited = (from: string, to: string) => VALID.replace(from, () => to);

describe('a mistake is reported once, with its file and line', () => {
  test.each([
    ['connectors:', 'conectors:', 1, 'did you mean "connectors"?'],
    ['tables:', 'tabels:', 6, 'did you mean "tables"?'],
    ['kind: postgres', 'knd: postgres', 4, 'did you mean "kind"?'],
    ['kind: postgres', 'kind: postgresql', 4, 'did you mean "postgres"?'],
    ['columns: [id]', 'colums: [id]', 9, 'did you mean "columns"?'],
    ['columns: [sku]', 'order_by: sku', 11, 'did you mean "orderBy"?'],
    ['maxRatio: 0.5', 'max_ratio: 0.5', 16, 'did you mean "maxRatio"?'],
    ['maxRatio: 0.5', 'threshold: 0.5', 16, 'the nearest valid name is "maxRatio"'],
    ['maxRatio: 0.5', 'maxRatio: 50', 16, 'must be at most 1'],
    ['maxRatio: 0.5', 'maxRatio:0.5', 16, 'put a space after the colon'],
    ['columns: [id]', 'columns: id', 9, 'must be a list'],
    ['      index: shop\n', '', 12, 'connectors.orders.sink.index is missing'],
    ['  orders:', '  Orders:', 2, 'use lower-case letters'],
    ['    sink:', '\tsink:', 12, 'indented with a tab'],
    ['index: shop', 'index: “shop”', 15, 'curly quotes'],
    ['index: shop', 'index: shop\n      index: other', 16, '"index" appears twice'],
    ['connectors:', '```yaml\nconnectors:', 1, 'Markdown fence'],
    ['${SHOP_URL}', '${SHOP_URL:-x}', 5, 'a reference is ${NAME}'],
    ['- shop.items', '- shop.orders', 3, 'shop.orders is listed twice'],
    ['deletion: { maxRatio: 0.5 }', 'schedule: 15', 16, 'expected a duration'],
    ['deletion: { maxRatio: 0.5 }', 'schedule: { cron: "0 25 * * *" }', 16, 'not a valid hour'],
    [
      'deletion: { maxRatio: 0.5 }',
      'schedule: { cron: "@daily", timezone: Europe/Berln }',
      16,
      'did you mean "Europe/Berlin"?',
    ],
    ['deletion: { maxRatio: 0.5 }', 'pipeline: {}', 16, 'a pipeline is for files and pages'],
  ])('%j written as %j', (from, to, line, words) => {
    const fault = faultOf(edited(from, to));
    expect(fault).toMatch(new RegExp(`^keelsync\\.yaml:${line}:\\d+: [^\\n]+$`));
    expect(fault).toContain(words);
  });
});

test('several mistakes are listed in the order of the file', () => {
  const lines = faultOf(edited('tables:', 'tabels:').replace('index:', 'indx:')).split('\n');
  expect(lines.map((line) => line.split(':')[1])).toEqual(['6', '15']);
});

test('two connectors that would write the same ids are refused', () => {
  const second = VALID.replace('connectors:\n  orders:', '  again:');
  expect(faultOf(VALID + second)).toContain('orders and again would write the same ids');
  expect(() => load(VALID + second.replace('index: shop', 'index: other'))).not.toThrow();
});

test.each([
  ['a byte-order mark', `\uFEFF${VALID}`],
  ['CRLF', VALID.replaceAll('\n', '\r\n')],
  ['a document marker', `---\n${VALID}`],
])('a file with %s reads like a clean one', (_, content) => {
  expect(load(content).config).toEqual(load(VALID).config);
});

test.each([
  ['in UTF-16', Buffer.from(`\uFEFF${VALID}`, 'utf16le'), 'not UTF-8'],
  ['over 2 MB', `${VALID}#${'x'.repeat(2_000_000)}`, 'larger than 2 MB'],
  ['with an anchor inside itself', 'connectors: &a { b: *a }', 'anchors cannot be expanded'],
  ['with nothing in it', '', 'connectors is missing'],
])('a file %s is refused with the cause', (_, content, words) => {
  expect(faultOf(content)).toContain(words);
});

describe('secrets', () => {
  test('a reference is kept as written, and draws no warning', () => {
    const { config, warnings } = load(VALID);
    expect(config.connectors.orders!.source).toMatchObject({ url: '${SHOP_URL}' });
    expect(warnings).toEqual([]);
  });

  test('a literal one draws a warning that does not repeat it', () => {
    const { warnings } = load(edited('${SHOP_URL}', 'postgres://app:tangerine@db.invalid/shop'));
    expect(warnings).toMatchObject([{ code: 'LITERAL_SECRET' }]);
    expect(JSON.stringify(warnings)).not.toContain('tangerine');
  });

  test.each([
    '@tangerine',
    '"tangerine',
    '*tangerine',
    '!tangerine x',
    '[tangerine',
    '| tangerine',
  ])('a syntax error does not repeat the password %s', (password) => {
    const auth = `index: shop\n      auth:\n        password: ${password}`;
    expect(faultOf(edited('index: shop', auth))).not.toContain('tangerine');
  });

  test('an unset variable is an error that names it, and $${ is a literal', () => {
    expect(() => resolveReferences('${KEELSYNC_NEVER_SET}', ['url'])).toThrow('KEELSYNC_NEVER_SET');
    expect(resolveReferences('$${KEELSYNC_NEVER_SET}', ['url'])).toBe('${KEELSYNC_NEVER_SET}');
  });
});

describe('a starter config', () => {
  test('is valid, also with its commented example switched on', async () => {
    const FILES_STARTER = starterText('files', undefined, await files.starter!.read(''));
    expect(load(FILES_STARTER).warnings).toEqual([]);
    const both = FILES_STARTER.replace(/^ {2}# (?=shop:| )/gm, '  ');
    expect(Object.keys(load(both).config.connectors)).toEqual(['documents', 'shop']);
  });

  test('keeps table names as they are, whatever YAML would make of them', () => {
    const names = ['a.b: #c', 'a.${HOME}', 'a.two\nlines', '*a."b.c"'];
    const tables = names.map((name) => ({ name, hasKey: true, withheld: [] }));
    tables.push({ name: 'a.no\nkey', hasKey: false, withheld: [] });
    const { config } = load(starterText('postgres', '${URL}', starterOf('My Shop', tables)));
    const source = config.connectors['my-shop']!.source as { tables: string[] };
    expect(resolveReferences(source.tables, [])).toEqual(names);
  });
});
