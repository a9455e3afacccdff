import assert from 'node:assert/strict';
import { cursor, idOf, requireExact, tableChecksum } from '../exactness';
import { comparison, count, memory, timed, type Timed } from '../figures';
import { type Usage, whileRunning } from '../product';
import { CONNECTOR, createTable, sync, type Synced, syncedOf, TABLE } from '../rows';
import { awaitMerges, bulk, countOf, refresh, scroll, search } from '../search';
import type { Bench } from '../session';
import { ROWS } from './bootstrap';

const LARGE = 5_000_000;
const ORPHANS = 100;
const DRIFT = 50;

/** Beyond every table. No orphan's key is used twice, since its tombstone would refuse it. */
let nextOrphan = 1_000_000_000;

async function write({ index }: Synced, lines: object[]): Promise<void> {
  await bulk(index.name, Buffer.from(lines.map((line) => `${JSON.stringify(line)}\n`).join('')));
  await refresh(index.name);
}

/** Documents as they would be left by rows whose deletion was missed. */
async function plantOrphans(synced: Synced, orphans: number): Promise<void> {
  const planted = await synced.table.db.query(
    `SELECT id, (hashtextextended(id::text COLLATE "C", 0) & 4294967295)::float8 AS bucket
     FROM generate_series($1::int, $2::int) id`,
    [nextOrphan + 1, (nextOrphan += orphans)],
  );
  const owner = { connector: CONNECTOR, target: `public.${TABLE}` };
  await write(
    synced,
    planted.flatMap(({ id, bucket }) => [
      { index: { _id: idOf(TABLE, id) } },
      { _keelsync: { ...owner, bucket, hash: bucket }, id },
    ]),
  );
}

/** The baseline. Gives how many documents it deleted. */
async function reconcileInMemory(synced: Synced): Promise<number> {
  const keys = new Set<string>();
  for await (const rows of cursor(synced.table.db, `SELECT id FROM ${TABLE}`)) {
    for (const { id } of rows) keys.add(id);
  }
  const start = idOf(TABLE, '').length - 2;
  const deletes: object[] = [];
  for await (const hits of scroll(synced.index.name, false)) {
    for (const { _id } of hits)
      if (!keys.has(_id.slice(start, -2))) deletes.push({ delete: { _id } });
  }
  if (deletes.length > 0) await write(synced, deletes);
  return deletes.length;
}

async function reconcileOrphans(synced: Synced, orphans: number): Promise<Usage> {
  const { keelsync, index, table } = synced;
  await plantOrphans(synced, orphans);
  const usage = await whileRunning(keelsync, CONNECTOR, async () => {
    assert.equal((await keelsync.ok('reconcile', CONNECTOR)).stats.deleted, orphans);
  });
  await refresh(index.name);
  assert.equal(await countOf(index.name), table.rows);
  return usage;
}

async function race(
  bench: Bench,
  synced: Synced,
  orphans: number,
  timesAsFast: number,
): Promise<void> {
  await awaitMerges(synced.index);
  const [ours, inMemory]: [Usage[], Timed[]] = [[], []];
  for (let round = 0; round < bench.rounds; round++) {
    ours.push(bench.sample('keelsync', await reconcileOrphans(synced, orphans)));
    // The baseline reads every id. That it finds only its own orphans shows the ids to be exact.
    await plantOrphans(synced, orphans);
    const baseline = await timed(async () =>
      assert.equal(await reconcileInMemory(synced), orphans),
    );
    inMemory.push(bench.sample('in memory', baseline));
  }
  const work = `Reconcile ${count(synced.table.rows)} documents with ${count(orphans)} orphans`;
  bench.report(comparison(work, ours, { name: 'full scroll', samples: inMemory }, { timesAsFast }));
}

export async function reconcile(bench: Bench): Promise<void> {
  const table = bench.own(await createTable(bench.size(LARGE)));
  const synced = bench.own(await sync(table));
  bench.sample('bootstrap', synced.bootstrap);
  await race(bench, synced, ORPHANS, 6);
}

export async function manyOrphans(bench: Bench): Promise<void> {
  await race(bench, await syncedOf(bench, bench.size(ROWS)), bench.size(ROWS / 100), 1);
}

/** With the larger number of orphans, all keys are listed and all documents scrolled. */
export async function reconcileMemory(bench: Bench): Promise<void> {
  const sizes = [
    await syncedOf(bench, bench.size(ROWS)),
    await syncedOf(bench, bench.size(ROWS / 10)),
  ];
  for (const orphans of [ORPHANS, bench.size(ROWS / 30)]) {
    const samples: Usage[][] = [[], []];
    for (let round = 0; round < bench.rounds; round++) {
      for (const [at, synced] of sizes.entries()) {
        const usage = await reconcileOrphans(synced, orphans);
        samples[at].push(bench.sample(`${orphans} orphans in ${synced.table.rows}`, usage));
      }
    }
    const work = `reconcile of ${count(sizes[0].table.rows)} documents, ${count(orphans)} orphans`;
    bench.report(memory(work, ...samples));
  }
  for (const { index, table } of sizes) await requireExact(index, tableChecksum(table.db, TABLE));
}

export async function verify(bench: Bench): Promise<void> {
  const synced = await syncedOf(bench, bench.size(ROWS));
  const { keelsync, index, table } = synced;
  const ids = Array.from({ length: 2 * DRIFT }, (_, at) =>
    idOf(TABLE, 1 + Math.floor((at * table.rows) / (2 * DRIFT))),
  );
  const seconds: string[] = [];
  async function run(status: number, each: number, ...flags: string[]): Promise<void> {
    const took = await timed(async () => {
      const answer = await keelsync.cli('verify', CONNECTOR, ...flags);
      bench.sample(['verify', ...flags].join(' '), { ...answer.json.drift, ...answer.json.stats });
      assert.deepEqual(answer.json.drift, { missing: each, stale: each, orphaned: each });
      assert.equal(answer.status, status);
    });
    seconds.push(`${took.seconds.toFixed(1)} s`);
  }
  await whileRunning(keelsync, CONNECTOR, async () => {
    const { docs } = await search('POST', `${index.name}/_mget`, { ids: ids.slice(DRIFT) });
    await write(synced, [
      ...ids.slice(0, DRIFT).map((_id) => ({ delete: { _id } })),
      // What an earlier state of the row would have left: other content, under another hash.
      ...docs.flatMap(({ _id, _source: { _keelsync, ...row } }: any) => [
        { index: { _id } },
        { _keelsync: { ..._keelsync, hash: (_keelsync.hash ^ 1) >>> 0 }, ...row, stock: -1 },
      ]),
    ]);
    await plantOrphans(synced, DRIFT);
    await run(3, DRIFT);
    await run(0, DRIFT, '--repair');
    await run(0, 0);
  });
  await requireExact(index, tableChecksum(table.db, TABLE));
  bench.report({
    work: `Verify ${count(table.rows)} documents: ${DRIFT} missing, ${DRIFT} stale, ${DRIFT} orphaned`,
    measured: `found in ${seconds[0]}, repaired in ${seconds[1]}, clean in ${seconds[2]} (one run)`,
    target: 'exactly those',
    result: 'met',
  });
}
