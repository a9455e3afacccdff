import { idOf, NO_DRIFT, useShop } from './shop';

const shop = useShop();
const { keelsync, db, index } = shop;

/** Changes rows in a way that the stream never hears of. */
async function unheard(change: string): Promise<void> {
  await keelsync.ok('pause', 'shop');
  await db.query(change);
  await db.query(`SELECT pg_replication_slot_advance(slot_name, pg_current_wal_lsn())
    FROM pg_replication_slots WHERE database = current_database()`);
  const [{ at }] = await db.query(`SELECT (confirmed_flush_lsn - '0/0')::text AS at
    FROM pg_replication_slots WHERE database = current_database()`);
  await keelsync.state.query('UPDATE keelsync.cursors SET position = $1', [at]);
  await keelsync.ok('resume', 'shop');
}

function distinctNumbers(seed: number, count: number, below: number): number[] {
  const numbers = new Set<number>();
  while (numbers.size < count) numbers.add(((seed = (seed * 48_271) % 2_147_483_647) % below) + 1);
  return [...numbers];
}

test('verify reports exactly the planted drift, and --repair mends it', async () => {
  await shop.createTable('items', 2000);
  await shop.start(['items']);
  await unheard(`DELETE FROM items WHERE id <= 3; UPDATE items SET name = 'x' WHERE id IN (4, 5);
    INSERT INTO items VALUES (2001, 'new')`);
  const { _source } = await index.rest('GET', `${index.name}/_doc/${idOf('items', 9)}`);
  const later = { version: Date.now() * 1000, version_type: 'external' };
  await shop.tamper([
    { index: { _id: idOf('items', 9), ...later } },
    { ..._source, name: 'edited by hand' },
    { index: { _id: 'a-note' } },
    { name: 'not ours' },
  ]);

  const drift = { missing: 1, stale: 2, orphaned: 3 };
  const found = await keelsync.cli('verify', 'shop');
  expect(found).toMatchObject({ status: 3, json: { drift, foreign: 1 } });
  expect(found.json.samples).toEqual({
    missing: [idOf('items', 2001)],
    stale: [4, 5].map((id) => idOf('items', id)),
    orphaned: [1, 2, 3].map((id) => idOf('items', id)),
  });
  expect(found.json.documentsScanned).toBeLessThan(100);
  expect((await shop.status()).drift).toEqual(drift);

  expect(await keelsync.ok('verify', 'shop', '--repair')).toMatchObject({
    drift,
    stats: { added: 1, modified: 2, deleted: 3 },
  });
  const deep = await keelsync.ok('verify', 'shop', '--deep', '--repair');
  expect(deep.drift).toEqual({ ...NO_DRIFT, stale: 1 });
  expect((await keelsync.ok('verify', 'shop', '--deep')).drift).toEqual(NO_DRIFT);
  expect(await index.documents()).toEqual({
    ...(await shop.rowsOf('items')),
    'a-note': { name: 'not ours' },
  });
});

test('ten verify runs under continuous writes report no drift', async () => {
  await shop.createTable('items', 200);
  await shop.start(['items']);
  const stop = shop.keepWriting('items', 200);
  const drifts = [];
  for (let run = 0; run < 10; run++) {
    const flags = run % 5 === 4 ? ['--deep'] : [];
    drifts.push((await keelsync.cli('verify', 'shop', ...flags)).json.drift);
  }
  expect(await stop()).toBeGreaterThan(10);
  expect(drifts).toEqual(Array(10).fill(NO_DRIFT));
  await shop.expectExact('items');
});

test('digests find the same orphans as a full scroll, and look at far fewer documents', async () => {
  await shop.createTable('items', 3000);
  await shop.start(['items']);
  for (const [seed, count] of [
    [11, 1],
    [23, 40],
    [47, 250],
  ]) {
    const [gone, added] = [seed, seed + 1].map((one) => distinctNumbers(one, count, 3000));
    await unheard(`DELETE FROM items WHERE id IN (${gone});
      INSERT INTO items SELECT n + ${seed * 10_000} FROM unnest(ARRAY[${added}]) n`);
    const [rows, before] = [await shop.rowsOf('items'), await index.ids()];
    const orphans = before.filter((id) => !(id in rows));
    expect(orphans).not.toEqual([]);

    const scrolled = (await keelsync.cli('verify', 'shop', '--deep')).json;
    expect(scrolled.documentsScanned).toBe(before.length);
    expect(scrolled.drift.orphaned).toBe(orphans.length);
    const narrowed = await keelsync.ok('reconcile', 'shop');
    expect(narrowed.documentsScanned).toBeLessThan(before.length / 4);
    expect(await index.ids()).toEqual(before.filter((id) => id in rows));
  }
});

test('orphans are found from the digests with no listing, also beside missing rows', async () => {
  await shop.createTable('items', 60_000);
  await shop.start(['items']);
  await unheard('DELETE FROM items WHERE id IN (5, 500, 50000)');
  expect(await keelsync.ok('reconcile', 'shop')).toMatchObject({
    keysListed: 0,
    documentsScanned: 3,
    stats: { deleted: 3 },
  });

  // Now many ranges hold several orphans, or an orphan and a row that the index lacks.
  await unheard(`DELETE FROM items WHERE id % 12 = 0;
    INSERT INTO items SELECT -n FROM generate_series(1, 2000) n`);
  const run = await keelsync.ok('reconcile', 'shop');
  expect(run.stats.deleted).toBe(5000);
  expect(run.documentsScanned).toBeLessThan(6000);
  const rows = await shop.rowsOf('items');
  const ids = await index.ids();
  expect([ids.length, ids.filter((id) => !(id in rows))]).toEqual([54_997, []]);
});

test("another tool's index is adopted: its orphans go, and its foreign documents stay", async () => {
  await shop.createTable('items', 1100);
  const written = Array.from({ length: 1200 }, (_, at) => [
    { index: { _id: idOf('items', at + 1), ...(at === 1199 && { routing: 'elsewhere' }) } },
    { id: at + 1, name: 'by the other tool' },
  ]);
  await index.rest('PUT', index.name, { settings: { number_of_shards: 2 } });
  await shop.tamper([...written.flat(), { index: { _id: 'a-note' } }, { name: 'not ours' }]);
  await shop.start(['items'], { allowForeign: true });
  expect(await shop.runs()).toMatchObject([
    { kind: 'reconcile', documentsScanned: 1200, stats: { deleted: 100 } },
    { kind: 'bootstrap', stats: { added: 0, modified: 1100 } },
  ]);
  expect(await index.documents()).toEqual({
    ...(await shop.rowsOf('items')),
    'a-note': { name: 'not ours' },
  });
  const refusal = await keelsync.cli('rebuild', 'shop');
  expect(refusal.status).toBe(1);
  expect(refusal.json.error.message).toMatch(/alias/);
});

test('the rail holds a mass deletion until it is approved or rejected', async () => {
  await shop.createTable('items', 10);
  await shop.createTable('kept', 30);
  await shop.start(['items', 'kept']);
  await keelsync.ok('drain', 'shop');
  await db.query(`DELETE FROM items WHERE id <= 6; DELETE FROM kept WHERE id = 1;
    INSERT INTO items SELECT n FROM generate_series(11, 30) n`);
  const dry = await keelsync.cli('reconcile', 'shop', '--dry-run');
  expect(dry.json).toMatchObject({ wouldDelete: 7, wouldHold: 6, stats: { deleted: 0 } });
  expect(await index.ids()).toHaveLength(40);

  await keelsync.cli('resume', 'shop');
  await keelsync.cli('wait', 'shop');
  expect(await shop.status()).toMatchObject({ phase: 'streaming', health: 'attention', held: 6 });
  expect((await shop.runs()).at(-2)).toMatchObject({ outcome: 'held', stats: { deleted: 1 } });
  expect(await index.ids()).toHaveLength(30 + 29);

  await keelsync.ok('reject', 'shop');
  await keelsync.ok('rebootstrap', 'shop');
  expect(await shop.status()).toMatchObject({ held: 0 });
  expect(await index.ids({ refresh: true })).toHaveLength(30 + 29);

  // A streamed DELETE is evidence, so it passes; the rejected six are then most of what is left.
  await db.query('DELETE FROM items WHERE id > 10');
  await keelsync.cli('wait', 'shop');
  expect(await keelsync.cli('reconcile', 'shop')).toMatchObject({ status: 3, json: { held: 6 } });
  await db.query(`INSERT INTO items VALUES (1, 'back')`);
  await keelsync.cli('wait', 'shop');
  expect((await keelsync.ok('approve', 'shop')).stats.deleted).toBe(5);
  await shop.expectExact('items', 'kept');
  expect(await shop.status()).toMatchObject({ health: 'ok', held: 0 });
});

test('work that a run of the agent has left undone is taken up while the stream goes on', async () => {
  await shop.createTable('items', 5);
  await shop.start(['items']);
  await keelsync.state.query('UPDATE keelsync.targets SET needs_verify = true');
  expect((await keelsync.ok('status', 'shop')).phase).toBe('reconciling');
  await keelsync.ok('wait', 'shop', '--timeout', '90s');
  expect((await keelsync.ok('runs', 'shop'))[0]).toMatchObject({
    kind: 'verify',
    outcome: 'succeeded',
  });
});
