import type { PackedRecords } from '../../../../src/model/batch';
import { firstTargetOf } from '../../../support/first-target';
import { type Tables, useBench } from '../harness';

const bench = useBench();
const ALL = { after: null, until: null };

function recordsOf({ keys, bodies, offsets, marks }: PackedRecords) {
  return keys.map((key, at) => ({
    key,
    json: bodies.toString('utf8', offsets[at], offsets[at + 1]),
    marks: { bucket: marks[2 * at], hash: marks[2 * at + 1] },
  }));
}

async function open(tables: Tables, more = {}) {
  const { source, target, read } = await firstTargetOf(bench.open(tables, more).source);
  return {
    byRange: (range: any = ALL, limit = 2000) => source.packed!.byRange(target, range, limit),
    byKeys: (keys: string[]) => source.packed!.byKeys(target, keys),
    ordinary: async (keys: string[]) =>
      (await read(...keys)).map(({ key, content }: any) => ({
        key,
        json: content.json,
        marks: content.marks,
      })),
  };
}

test('a packed read gives the bytes and marks of an ordinary one, in key order', async () => {
  await bench.query(`
    CREATE TABLE t (a text, b int, note text, loose json, PRIMARY KEY (a, b));
    INSERT INTO t VALUES ('é"', 2, E'line\\nbreak \\x01 😀', E'{"x":\\r\\n 1}'), ('a', 1, NULL, NULL), ('a', 10, '', '[]')`);
  const { byRange, byKeys, ordinary } = await open(['t']);
  const keys = ['["a","1"]', '["a","10"]', '["é\\"","2"]'];

  const page = (await byRange())!;
  expect(page).toMatchObject({ keys, unread: [], last: keys[2] });
  expect(recordsOf(page)).toEqual(await ordinary(keys));
  expect(await byRange({ after: keys[0], until: null }, 1)).toMatchObject({ keys: [keys[1]] });
  expect(await byRange({ after: keys[2], until: null })).toMatchObject({ keys: [], unread: [] });

  const some = (await byKeys([keys[2], '["a","3"]', 'no key']))!;
  expect(recordsOf(some)).toEqual(await ordinary([keys[2]]));
  expect(some.unread).toEqual(['["a","3"]', 'no key']);
});

test('rows that are large or must be respelled are left to the ordinary read', async () => {
  await bench.query(`
    CREATE TABLE t (id int PRIMARY KEY, body text, n numeric, loose json);
    INSERT INTO t VALUES (1, 'a', 1, '{}'), (2, repeat('x', 5000), 1, '{}'), (3, 'b', 1e1200, '{}'),
      (4, 'c', 1, '{"k":1,"k":2}'), (5, 'd', 1, '{}'), (6, repeat('x', 30000), 1, '{}')`);
  const { byRange, ordinary } = await open(['t'], { maxSize: '20KiB' });
  const page = (await byRange())!;
  expect(page).toMatchObject({ unread: ['2', '3', '4', '6'], last: '6' });
  expect(recordsOf(page)).toEqual(await ordinary(['1', '5']));
});

test('nothing is packed where a key holds the separator, is misspelled, or a row fails', async () => {
  await bench.query(`
    CREATE TABLE odd (id text PRIMARY KEY); INSERT INTO odd VALUES (E'a\\x01b'), ('c');
    CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (0), (7)`);
  expect(await (await open(['odd'])).byRange()).toBeNull();
  expect(await (await open(['t'])).byKeys(['007'])).toBeNull();
  expect(await (await open([{ name: 't', fields: { ratio: '1 / id' } }])).byRange()).toBeNull();
});
