import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { startEmbedder, vectorOf } from '../../support/embedder-server';
import { eventually } from '../../support/eventually';
import { BIN } from '../../support/worker-process';
import { idOf, NO_DRIFT, useShop } from './shop';

const shop = useShop();
const { keelsync, db, index } = shop;

function moduleOf(code: string): string {
  writeFileSync(join(keelsync.dir, 'shape.js'), code);
  return './shape.js';
}

/** Through the built command, since a transform's thread cannot start from the TypeScript source. */
async function apply(...config: Parameters<typeof shop.connector>) {
  keelsync.configure({ shop: shop.connector(...config) });
  await promisify(execFile)(process.execPath, [BIN, 'apply', '--config', keelsync.configFile]);
  // Nothing is left to apply, but this starts the workers.
  await keelsync.apply({ shop: shop.connector(...config) }, '--skip-check');
  await keelsync.ok('wait', 'shop');
}

async function documentOf(id: number, table = 'items') {
  await keelsync.ok('wait', 'shop');
  return (await index.documents())[idOf(table, id)];
}

test("the guide's transform runs as printed, beside exclude, and verify finds no drift", async () => {
  const guide = readFileSync(join(__dirname, '../../../docs/shaping.md'), 'utf8');
  const transform = moduleOf(/```js\n([^]*?)```/.exec(guide)![1]);
  await db.query(`CREATE TABLE items (id int PRIMARY KEY, title text, cost int);
    INSERT INTO items VALUES (1, ' Rope ', 3), (2, NULL, 4)`);
  await apply([{ name: 'items', exclude: ['cost'], transform }]);
  expect(await index.documents()).toEqual({ [idOf('items', 1)]: { id: 1, name: 'Rope' } });
  expect(JSON.stringify(await keelsync.ok('errors', 'shop'))).toContain('shape.js:1');

  await db.query(`UPDATE items SET title = 'Sail ' WHERE id = 2`);
  expect(await documentOf(2)).toEqual({ id: 2, name: 'Sail' });
  expect(await keelsync.ok('verify', 'shop', '--deep')).toMatchObject({ drift: NO_DRIFT });
});

test('a changed module rewrites the table, and an endless loop stops its row alone', async () => {
  await shop.createTable('items', 3);
  const transform = moduleOf('module.exports = (row) => row');
  await apply([{ name: 'items', transform }], {}, { pipeline: { transform: { timeout: '1s' } } });
  moduleOf('module.exports = (row, { key }) => { while (row.id === 2); return { key }; }');
  expect(await documentOf(3)).toEqual({ key: ['3'] });
  expect(await documentOf(2)).toEqual({ id: 2, name: 'v2' });
  expect(await shop.status()).toMatchObject({ deadLetters: 1 });
});

test('a module that cannot be loaded is refused with its place in the config', async () => {
  await shop.createTable('items', 1);
  const applied = apply([{ name: 'items', transform: moduleOf('module.exports = (') }]);
  await expect(applied).rejects.toThrow(/source\.tables\[0\]\.transform.*SyntaxError/);
});

test('rows get vectors, another column embeds nothing, and an outage stalls that table alone', async () => {
  const embedder = await startEmbedder();
  try {
    await shop.createTable('items', 2);
    await shop.createTable('others', 1);
    await db.query('ALTER TABLE items ADD stock int');
    await shop.start(
      [{ name: 'items', vectorize: ['name'] }, 'others'],
      {},
      { pipeline: { vectorize: embedder.config } },
    );
    const expectVector = async (text: string) =>
      expect((await documentOf(1)).vector).toEqual(
        vectorOf(text).map((value) => expect.closeTo(value, 4)),
      );
    await expectVector('v1');

    const asked = embedder.requests.length;
    await db.query('UPDATE items SET stock = 5');
    expect(await documentOf(1)).toMatchObject({ stock: 5 });
    expect(embedder.requests).toHaveLength(asked);

    embedder.fail(503);
    await db.query(`UPDATE items SET name = 'new' WHERE id = 1`);
    await eventually(async () =>
      expect((await shop.status()).reason).toContain('waits for its embedder'),
    );
    await db.query(`UPDATE others SET name = 'flows'`);
    await eventually(async () =>
      expect((await index.documents())[idOf('others', 1)].name).toBe('flows'),
    );
    embedder.heal();
    await expectVector('new');
  } finally {
    await embedder.close();
  }
});
