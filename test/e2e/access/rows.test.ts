import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { keysIn } from '../scan/fixtures';
import { NO_DRIFT, useShop } from '../stream/shop';
import { keysMatching, readersOf } from './readers';

const shop = useShop();
const { keelsync, db, index } = shop;
const readers = readersOf(keelsync, 'shop', index);
const ACCESS = `array['user:' || owner, 'group:' || team]`;

async function finds(...principals: string[]) {
  await keelsync.cli('wait', 'shop');
  return readers.finds(...principals);
}

beforeEach(() =>
  db.query(`CREATE TABLE notes (id int PRIMARY KEY, owner text, team text, body text);
    INSERT INTO notes VALUES (1, 'ann', 'eng', '1'), (2, 'bob', 'eng', '2'), (3, 'Ann B "*"', NULL, '3'), (4, NULL, NULL, '4');
    CREATE TABLE plain (id int PRIMARY KEY, body text); INSERT INTO plain VALUES (9, '1')`),
);

test("a row's readers stream like a field, and their names stay text", async () => {
  await shop.start([{ name: 'notes', access: ACCESS }, 'plain']);
  expect([
    await finds('user:ann'),
    await finds('user:cy', 'group:eng'),
    await finds('user:Ann B "*"'),
  ]).toEqual([['1'], ['1', '2'], ['3']]);
  expect(await finds('user:*', 'user:Ann', 'user:ann OR user:bob')).toEqual([]);

  await db.query(`UPDATE notes SET owner = 'bob', team = NULL WHERE id = 1`);
  expect([await finds('user:ann'), await finds('user:bob')]).toEqual([[], ['1', '2']]);
  expect(await keelsync.ok('search', 'shop', '1', '--as', 'user:bob')).toEqual({
    hits: [expect.objectContaining({ id: 'public.notes:["1"]', passage: 'body: 1\nowner: bob' })],
    warnings: ['shop: public.plain is left out, because it has no access'],
  });
  expect(
    await keelsync.ok(
      'explain',
      'shop',
      '--target',
      'public.notes',
      '--key',
      '2',
      '--as',
      'user:ann',
    ),
  ).toMatchObject({
    reason: expect.stringContaining(
      "the row's access keeps them out: it admits only user:bob, group:eng",
    ),
    access: { allowed: false, finds: false },
  });
  expect((await keelsync.ok('verify', 'shop', '--deep')).drift).toEqual(NO_DRIFT);

  // Changes of its readers are no longer followed.
  await db.query(`ALTER TABLE notes RENAME owner TO author; UPDATE notes SET author = 'cy'`);
  await keelsync.cli('discover', 'shop');
  expect(await finds('user:bob')).toEqual([]);
});

test('a revocation is not left behind by a row that the index refuses or that is too large', async () => {
  const table = {
    name: 'notes',
    access: ACCESS,
    routing: 'id',
    mappings: { properties: { body: { type: 'integer' } } },
  };
  const connector = shop.connector([table], { settings: { number_of_shards: 3 } });
  await keelsync.apply({
    shop: { ...connector, source: { ...connector.source, maxSize: '10kB' } },
  });
  await keelsync.ok('wait', 'shop');
  await db.query(`UPDATE notes SET body = 'no number', owner = 'cy' WHERE id = 1;
    UPDATE notes SET body = repeat('1', 20000), owner = 'cy' WHERE id = 2`);
  const expectNarrowed = async () =>
    expect([
      await finds('user:ann', 'user:bob', 'user:cy'),
      await finds('group:eng'),
      await keysIn(index),
    ]).toEqual([[], ['1'], ['1', '2', '3', '4']]);
  await expectNarrowed();
  expect(await keelsync.ok('errors', 'shop')).toHaveLength(2);
  await keelsync.ok('rebuild', 'shop');
  await expectNarrowed();

  await db.query(`UPDATE notes SET body = '5'`);
  expect(await finds('user:cy')).toEqual(['1', '2']);
});

test('rows that the rail holds match nobody, and get their readers back when they return', async () => {
  await shop.start([{ name: 'notes', access: ACCESS }]);
  await keelsync.ok('drain', 'shop');
  await db.query('DELETE FROM notes WHERE id > 1');
  await keelsync.cli('resume', 'shop');
  expect([await finds('group:eng'), await keysIn(index), (await shop.status()).held]).toEqual([
    ['1'],
    ['1', '2', '3', '4'],
    3,
  ]);

  await db.query(`INSERT INTO notes VALUES (2, 'bob', 'eng', '2')`);
  expect(await finds('group:eng')).toEqual(['1', '2']);
});

test.each([
  ['streams', {}],
  ['scans', { schedule: '300d' }],
])(
  'a fixed list narrows the readers of rows, and a transform cannot change them, when it %s',
  async (_, more) => {
    writeFileSync(
      join(keelsync.dir, 'keep.js'),
      `module.exports = ({ id }) => ({ id, _keelsync_readers: ['user:eve'] });`,
    );
    const apply = async (access: string[]) => {
      const connector = shop.connector(
        [{ name: 'notes', access: ACCESS, transform: './keep.js' }, 'plain'],
        {},
        more,
      );
      await keelsync.apply(
        { shop: { ...connector, source: { ...connector.source, access } } },
        '--skip-check',
      );
    };
    await apply(['group:staff']);
    expect([
      await finds('user:ann'),
      await finds('user:ann', 'group:staff'),
      await finds('user:eve', 'group:staff'),
    ]).toEqual([[], ['1', '9'], ['9']]);
    const earlier = await readers.filter('user:ann', 'group:staff');
    await apply(['group:board']);
    expect([
      await finds('user:ann', 'group:staff'),
      await finds('user:ann', 'group:board'),
    ]).toEqual([[], ['1', '9']]);
    expect(await keysMatching(index, earlier)).toEqual([]);
    expect((await keelsync.ok('verify', 'shop', '--deep')).drift).toEqual(NO_DRIFT);
  },
);

test('an access that gives no texts, or reads other rows in a stream, is refused', async () => {
  for (const [access, cause] of [
    ['id > 0', 'of the type boolean'],
    ['(SELECT array_agg(body) FROM plain)', 'depends on other rows'],
  ]) {
    keelsync.configure({ shop: shop.connector([{ name: 'notes', access }]) });
    const { status, notes } = await keelsync.cli('check');
    expect([status > 0, notes]).toEqual([true, expect.stringContaining(cause)]);
  }
});

test("a scan's only table leaves the filter while its readers cannot be followed", async () => {
  const tables = [{ name: 'notes', access: ACCESS }];
  await shop.start(tables, {}, { schedule: { cron: '0 0 29 2 *' } });
  await db.query('ALTER TABLE notes RENAME owner TO author');
  expect((await keelsync.cli('sync', 'shop')).status).toBe(1);
  expect(await readers.finds('user:bob')).toEqual([]);

  await db.query('ALTER TABLE notes RENAME author TO owner');
  await keelsync.ok('sync', 'shop');
  expect(await readers.finds('user:bob')).toEqual(['2']);
});

test('no filter is given for an index that does not keep the readers in _source', async () => {
  const mappings = { _source: { excludes: ['_keelsync_r*'] } };
  await shop.start([{ name: 'notes', access: ACCESS }], { mappings });
  const { json } = await keelsync.cli('access', 'shop', '--as', 'user:ann');
  expect(json.error.code).toBe('ACCESS_UNMAPPED');
});
