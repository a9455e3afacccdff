import { execFile } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { idOf, useShop } from '../e2e/stream/shop';
import { BIN } from '../support/worker-process';

const shop = useShop();
const { keelsync, db, index } = shop;

test('preview needs neither Temporal nor a state store, keeps every digit, and writes nothing', async () => {
  await db.query(`CREATE TABLE a (id int8 PRIMARY KEY); CREATE TABLE b (x int, y text, a_id int8 REFERENCES a, PRIMARY KEY (x, y));
    INSERT INTO a VALUES (9007199254740993), (1), (2); INSERT INTO b VALUES (1, 'one', 1)`);
  const file = join(keelsync.dir, 'alone.json');
  const tables = [{ name: 'a', embed: { count: { table: 'b', aggregate: 'count(*)' } } }, 'b'];
  const nowhere = {
    state: 'postgres://state.invalid/none',
    temporal: { address: 'temporal.invalid:7233' },
  };
  writeFileSync(file, JSON.stringify({ ...nowhere, connectors: { shop: shop.connector(tables) } }));
  const preview = (...flags: string[]) =>
    promisify(execFile)(process.execPath, [BIN, 'preview', 'shop', '-c', file, ...flags]);

  expect(JSON.parse((await preview('--json', '--limit', '1')).stdout)).toMatchObject({
    documents: [
      { id: idOf('a', 1), target: 'public.a', document: { id: 1, count: 1 } },
      { id: idOf('b', 1, 'one'), target: 'public.b', document: { x: 1, y: 'one', a_id: 1 } },
    ],
    targets: [
      {
        mapping: { properties: { count: { type: 'long' } } },
        query: expect.stringContaining('count(*)'),
      },
      {},
    ],
    warnings: [{ code: 'INDEX_MISSING' }],
  });
  expect((await preview('--json', '--target', 'public.a')).stdout).toContain(
    '"id": 9007199254740993',
  );
  expect((await preview('--target', 'public.b', '--key', '1', '--key', 'one')).stdout).toContain(
    '"y": "one"',
  );
  await expect(preview('--target', 'public.b', '--key', '1')).rejects.toMatchObject({
    code: 2,
    stderr: expect.stringContaining('has 2 parts'),
  });
  await expect(preview('--key', '1')).rejects.toMatchObject({
    code: 2,
    stderr: expect.stringContaining('public.a, public.b'),
  });
  await expect(preview('--target', 'public.c')).rejects.toMatchObject({
    code: 2,
    stderr: expect.stringContaining('public.a, public.b'),
  });
  expect(shop.proxy().requests.filter(({ method }) => method !== 'GET')).toEqual([]);
  expect(await shop.slots()).toEqual([]);
});

async function expectVerdict(
  key: string | number,
  verdict: string,
  reason: string,
  remedy: string,
  name = 'shop',
) {
  expect(await keelsync.ok('explain', name, '--key', String(key))).toEqual({
    verdict,
    reason: expect.stringContaining(reason),
    remedy: expect.stringContaining(remedy),
  });
}

test('explain gives each verdict with a reason and a remedy, and refresh mends one row', async () => {
  await shop.createTable('items', 10);
  await db.query(
    `UPDATE items SET name = 'draft' WHERE id = 2; UPDATE items SET name = '' WHERE id = 3`,
  );
  await shop.start([
    { name: 'items', where: "name <> 'draft'", fields: { share: '1 / length(name)' } },
  ]);
  await expectVerdict(1, 'synced', 'equals what the source has', 'None');
  await expectVerdict(2, 'excluded', "name <> 'draft'", 'source.tables[0].where');
  await expectVerdict(3, 'deadLetter', 'division by zero', 'keelsync refresh shop');
  await expectVerdict(99, 'unknown', 'neither the source nor the sink', 'Check the key');

  await shop.tamper([
    { delete: { _id: idOf('items', 4) } },
    { update: { _id: idOf('items', 5) } },
    { doc: { name: 'edited' } },
    { index: { _id: idOf('items', 50) } },
    { id: 50 },
  ]);
  for (const [key, verdict, reason, stats] of [
    [4, 'missing', 'the sink has no document', { added: 1 }],
    [5, 'stale', 'differs from', { modified: 1 }],
    [50, 'orphaned', 'no longer has it', { deleted: 1 }],
  ] as const) {
    await expectVerdict(key, verdict, reason, 'keelsync refresh shop');
    expect(await keelsync.ok('refresh', 'shop', '--key', String(key))).toMatchObject({
      outcome: 'succeeded',
      stats,
    });
  }
  await expectVerdict(5, 'synced', '', '');
  expect(await index.ids()).toHaveLength(8);

  await keelsync.ok('drain', 'shop');
  await db.query('DELETE FROM items WHERE id > 3');
  await expectVerdict(6, 'orphaned', 'no longer has it', 'keelsync resume shop');
  await keelsync.cli('resume', 'shop');
  await expectVerdict(6, 'held', 'waits for a decision', 'keelsync holds shop');
  await keelsync.ok('refresh', 'shop', '--key', '6');
  expect(await index.ids()).toContain(idOf('items', 6));

  shop.proxy().fail(() => true, { times: Infinity });
  await expectVerdict(1, 'unknown', 'could not be looked up', '');
});

test('preview, explain and refresh take a file by its path, and holds --all lists every id', async () => {
  const folder = join(keelsync.dir, 'docs');
  mkdirSync(folder);
  const names = Array.from({ length: 14 }, (_, n) => `note${n}.md`);
  for (const name of [...names, 'draft.md'])
    writeFileSync(join(folder, name), `# ${name}\n\nSome text.`);
  const connector = (exclude: string[]) => ({
    docs: { source: { kind: 'files', path: folder, exclude }, sink: index.sink, schedule: '1d' },
  });
  await keelsync.apply(connector(['draft.md']));
  await keelsync.ok('wait', 'docs');
  expect((await keelsync.ok('preview', 'docs', '--key', 'note1.md')).documents).toMatchObject([
    { document: (await index.documents())['docs:["note1.md"]'] },
  ]);
  await expectVerdict('note1.md', 'synced', '', '', 'docs');
  await expectVerdict('draft.md', 'excluded', 'source.exclude', 'change source.exclude', 'docs');

  writeFileSync(join(folder, 'note1.md'), 'Other text.');
  await expectVerdict('note1.md', 'stale', '', 'keelsync refresh docs', 'docs');
  await keelsync.ok('refresh', 'docs', '--key', 'note1.md');
  expect(await keelsync.ok('sync', 'docs')).toMatchObject({
    stats: { modified: 0, unchanged: 14 },
  });

  for (const name of names.slice(2)) rmSync(join(folder, name));
  await keelsync.cli('sync', 'docs');
  const [hold] = await keelsync.ok('holds', 'docs', '--all');
  expect(hold.ids).toEqual(
    names
      .slice(2)
      .map((name) => `docs:["${name}"]`)
      .sort(),
  );
});
