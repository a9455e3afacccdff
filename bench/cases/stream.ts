import assert from 'node:assert/strict';
import { idOf, requireExact, tableChecksum } from '../exactness';
import { comparison, count, memory, timed, type Timed } from '../figures';
import { bulkBodies, replay } from '../floor';
import { fromStart, onNewWorker, type Usage } from '../product';
import { CONNECTOR, type Synced, syncedOf, TABLE } from '../rows';
import { awaitMerges, type Index, indexLike, refresh, search } from '../search';
import type { Bench } from '../session';
import { hasVentStream, ventStreamOn } from '../ventstream';
import { floorWidth, ROWS } from './bootstrap';

const UPDATES = 300_000;
const ROWS_PER_TRANSACTION = 100;

async function update({ table }: Synced, rows: number, perTransaction: number): Promise<void> {
  await table.db.query(`DO $$ BEGIN
    FOR low IN 1..${rows} BY ${perTransaction} LOOP
      UPDATE ${TABLE} SET revision = revision + 1, stock = stock + 1
      WHERE id BETWEEN low AND least(low + ${perTransaction} - 1, ${rows});
      COMMIT;
    END LOOP; END $$`);
}

async function revisionsIn({ name }: Index): Promise<number> {
  const query = { size: 0, aggs: { all: { sum: { field: 'revision' } } } };
  return (await search('POST', `${name}/_search`, query)).aggregations.all.value;
}

/** From `resume` until `wait` says that every change is searchable. Without `whole`, only a sum is checked. */
async function resume({ keelsync, index, table }: Synced, whole = true): Promise<Usage> {
  let own!: Timed;
  const usage = await onNewWorker(keelsync, async () => {
    own = await timed(async () => {
      await keelsync.ok('resume', CONNECTOR, '--no-wait');
      await keelsync.ok('wait', CONNECTOR);
    });
    await keelsync.ok('pause', CONNECTOR);
  });
  const [{ sum }] = await table.db.query(`SELECT sum(revision)::float8 FROM ${TABLE}`);
  assert.equal(await revisionsIn(index), sum);
  await (whole ? requireExact(index, tableChecksum(table.db, TABLE)) : awaitMerges(index));
  return { ...usage, ...own };
}

/** Whether VentStream's index has every update. It is searched only once the last row has arrived. */
async function caughtUp(
  { table }: Synced,
  index: Index,
  lastId: number,
): Promise<() => Promise<boolean>> {
  const [expected] = await table.db.query(
    `SELECT sum(revision)::float8 AS sum, max(revision) FILTER (WHERE id = ${lastId}) AS last FROM ${TABLE}`,
  );
  return async () => {
    const { docs } = await search('POST', `${index.name}/_mget`, { ids: [idOf(TABLE, lastId)] });
    if (docs[0]._source.revision !== expected.last) return false;
    await refresh(index.name);
    return (await revisionsIn(index)) === expected.sum;
  };
}

export async function catchUp(bench: Bench): Promise<void> {
  const [rows, updates] = [bench.size(ROWS), bench.size(UPDATES)];
  const width = await floorWidth(bench);
  const synced = await syncedOf(bench, rows);
  const twin = await bench.shared(`floor of ${rows}`, async () => {
    const index = await indexLike(synced.index);
    await replay(index, await bulkBodies(synced.table), width);
    return index;
  });
  const rival = hasVentStream() && bench.own(await ventStreamOn(synced.table, synced.index));
  if (rival) await rival.bootstrap(rows);
  // The slot must not begin with the log of whatever was loaded since the pause.
  await onNewWorker(synced.keelsync, async () => {
    for (const command of ['resume', 'wait', 'pause']) await synced.keelsync.ok(command, CONNECTOR);
  });

  for (const [passes, timesAsLong] of [
    [1, 0.9],
    [10, 0.5],
  ]) {
    const distinct = updates / passes;
    const [ours, theirs, floor]: [Usage[], Usage[], Timed[]] = [[], [], []];
    for (let round = 0; round < bench.rounds; round++) {
      for (let pass = 0; pass < passes; pass++)
        await update(synced, distinct, ROWS_PER_TRANSACTION);
      // Whoever read first would otherwise clean up the table's pages for the others.
      await synced.table.db.query(`VACUUM ANALYZE ${TABLE}`);
      const bodies = await bulkBodies(synced.table, distinct);
      floor.push(bench.sample(`floor, ${distinct}`, await replay(twin, bodies, width)));
      if (rival) {
        const isDone = await caughtUp(synced, rival.index, distinct);
        theirs.push(bench.sample(`ventstream, ${distinct}`, await rival.run(isDone)));
      }
      ours.push(
        bench.sample(`keelsync, ${distinct}`, await resume(synced, round === bench.rounds - 1)),
      );
    }
    const work = `Catch up on ${count(updates)} updates of ${count(distinct)} rows`;
    if (rival)
      bench.report(
        comparison(
          work,
          ours.map(fromStart),
          { name: 'VentStream', samples: theirs },
          { timesAsLong },
        ),
      );
    const baseline = { name: `floor, ${width} at once`, samples: floor };
    if (passes === 1) bench.report(comparison(work, ours, baseline, { timesAsLong: 1.8 }));
  }
}

export async function hugeTransaction(bench: Bench): Promise<void> {
  const sizes = [bench.size(ROWS), bench.size(ROWS / 10)];
  const samples: Usage[][] = [[], []];
  for (let round = 0; round < bench.rounds; round++) {
    for (const [at, rows] of sizes.entries()) {
      const synced = await syncedOf(bench, rows);
      await update(synced, rows, rows);
      samples[at].push(bench.sample(`${rows} rows`, await resume(synced)));
    }
  }
  bench.report(memory(`one transaction of ${count(sizes[0])} rows`, ...samples));
}
