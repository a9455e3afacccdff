import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { useInstallation } from '../../../support/installation';
import { useDatabase } from '../../../support/postgres';
import { convert, sqlOf } from './move';
import recorded from './recorded.json';
import { comparable, SCHEMAS } from './schemas';

const keelsync = useInstallation();
const db = useDatabase();
beforeEach(() => db.query(sqlOf('music') + sqlOf('other')));

async function previewOf(connectors: Record<string, object>, name: string) {
  keelsync.configure(connectors);
  const { documents, targets } = await keelsync.ok('preview', name, '--limit', '10');
  return {
    documents: Object.fromEntries(documents.map(({ id, document }: any) => [id, document])),
    mapping: targets[0].mapping,
  };
}

test('every schema gives the ids and bodies that the real PGSync gave', async () => {
  const schema = Object.entries(SCHEMAS).map(([index, document]) => ({
    database: 'music',
    index,
    ...document,
  }));
  const { connectors, json } = await convert(keelsync, db.url, schema);
  const given: Record<string, object> = {};
  for (const name of Object.keys(SCHEMAS))
    given[name] = comparable((await previewOf(connectors, name)).documents);
  expect(given).toEqual(recorded);

  expect(json.notCarriedOver).toEqual([
    expect.stringContaining('ignores the transform move'),
    expect.stringContaining('does not refresh a materialized view'),
  ]);
  expect((await previewOf(connectors, 'mapped')).mapping.properties).toMatchObject({
    title: { analyzer: 'loose' },
    artist: { properties: { name: { type: 'keyword' } } },
  });
  expect(connectors.routed).toMatchObject({
    source: { tables: [{ routing: 'land' }] },
    sink: { settings: { number_of_shards: 3 } },
  });
});

test('what cannot be carried over is named, with what to write in its place', async () => {
  await db.query('CREATE TABLE account (id bool PRIMARY KEY, password text, data jsonb)');
  const nodes = { table: 'account', transform: { rename: { data: { a: 'b' } } } };
  const { json, notes } = await convert(keelsync, db.url, [
    { index: 'a', plugins: ['Hero'], nodes },
  ]);
  expect(json.notCarriedOver).toHaveLength(4);
  for (const said of [
    /plugin Hero.*transform/,
    /password.*name it in columns/,
    /rename within the JSON of data.*module/,
    /spell id differently/,
  ])
    expect(notes).toMatch(said);
});

test('a plain view follows its base tables', async () => {
  const nodes = { schema: 'yard', table: 'long_boat', primary_key: ['id'], base_tables: ['boat'] };
  const { connectors } = await convert(keelsync, db.url, [{ index: 'long', nodes }]);
  expect(connectors.long.source.tables).toMatchObject([
    { key: ['id'], follows: { 'yard.boat': ['id'] } },
  ]);
  keelsync.configure(connectors);
  await keelsync.ok('check');
});

test.each([
  ['[{"index": "a", "nodes": {"table": "album", "colums": []}}]', 'colums'],
  ['[{"index": "a", "nodes": {"table": "albums"}}]', 'public.albums'],
  ['[{"index": "a", "nodes": {"table": "album", "columns": ["name"]}}]', 'no column "name"'],
  ['[{"index": "a",}]', 'not a PGSync schema'],
])('%s is refused with its cause', async (text, cause) => {
  expect(await convert(keelsync, db.url, text)).toMatchObject({
    status: 2,
    notes: expect.stringContaining(cause),
  });
});

test("the guide's schema, also as Windows saves it, gives the config that the guide prints", async () => {
  const guide = readFileSync(join(__dirname, '../../../../docs/from-pgsync.md'), 'utf8');
  const block = (language: string) =>
    new RegExp(`\`\`\`${language}\\n([^]*?)\`\`\``).exec(guide)![1];
  const { connectors } = await convert(
    keelsync,
    db.url,
    `\uFEFF${block('json').replaceAll('\n', '\r\n')}`,
  );
  const { albums } = parse(block('yaml')).connectors;
  expect(connectors.albums).toEqual({
    source: { ...albums.source, url: db.url },
    sink: { ...albums.sink, url: expect.any(String) },
  });
});
