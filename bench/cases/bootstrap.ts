import assert from 'node:assert/strict';
import { requireExact, tableChecksum } from '../exactness';
import { comparison, count, memory, timed, type Timed, verdict } from '../figures';
import { bestWidth, bulkBodies, replay } from '../floor';
import { fromStart, install, type Usage } from '../product';
import { CONNECTOR, syncedOf, TABLE, tableOf } from '../rows';
import { countOf, indexLike, newIndex, sinkAt } from '../search';
import type { Bench } from '../session';
import { hasVentStream, ventStreamOn } from '../ventstream';

export const ROWS = 1_000_000;
export const FLOOR_TARGET = { timesAsLong: 1.2 };

/** Also warms the server up, which Keelsync and the floor then both gain from. */
export async function floorWidth(bench: Bench): Promise<number> {
  const { width } = await bench.shared('width of the floor', async () => {
    const { table, index: model } = await syncedOf(bench, bench.size(ROWS / 10));
    const bodies = await bulkBodies(table);
    const width = await bestWidth(bench, async (width) => {
      const index = await indexLike(model);
      return replay(index, bodies, width).finally(index.close);
    });
    return { width, close: async () => {} };
  });
  return width;
}

export async function bootstrap(bench: Bench): Promise<void> {
  const rows = bench.size(ROWS);
  const width = await floorWidth(bench);
  const [table, tenth] = [await tableOf(bench, rows), await tableOf(bench, bench.size(ROWS / 10))];
  const bodies = await bulkBodies(table);
  const expected = await tableChecksum(table.db, TABLE);
  const [ours, small, theirs, helped]: Usage[][] = [[], [], [], []];
  const floor: Timed[] = [];
  for (let round = 0; round < bench.rounds; round++) {
    const model = await syncedOf(bench, tenth.rows, true);
    await requireExact(model.index, tableChecksum(tenth.db, TABLE));
    small.push(bench.sample('a tenth', model.bootstrap));

    const index = await bench.shared(`floor of ${rows}`, () => indexLike(model.index), true);
    floor.push(bench.sample('floor', await replay(index, bodies, width)));
    assert.equal(await countOf(index.name), rows);

    for (const unrefreshed of hasVentStream() ? [false, true] : []) {
      const rival = await ventStreamOn(table, model.index);
      const usage = await rival.bootstrap(rows, { unrefreshed }).finally(rival.close);
      (unrefreshed ? helped : theirs).push(
        bench.sample(unrefreshed ? 'ventstream, unrefreshed' : 'ventstream', usage),
      );
    }

    const synced = await syncedOf(bench, rows, true);
    await requireExact(synced.index, expected);
    ours.push(bench.sample('keelsync', synced.bootstrap));
  }
  const baseline = { name: `floor, ${width} at once`, samples: floor };
  const work = `Bootstrap ${count(rows)} rows to OpenSearch`;
  if (theirs.length > 0) {
    const rival = { name: 'VentStream', samples: theirs };
    bench.report(comparison(work, ours.map(fromStart), rival, { timesAsLong: 1 }));
    const tuned = { name: 'VentStream, refresh off by hand', samples: helped };
    bench.report(comparison(work, ours.map(fromStart), tuned, { timesAsLong: 1 }));
    const own = ({ cpuSeconds, ...usage }: Usage): Timed => ({ ...usage, seconds: cpuSeconds });
    bench.report(
      comparison(
        `${work}, own processor time`,
        ours.map(fromStart).map(own),
        { ...rival, samples: theirs.map(own) },
        { timesAsLong: 1 },
      ),
    );
  }
  bench.report(comparison(work, ours, baseline, FLOOR_TARGET));
  bench.report(memory(`bootstrap of ${count(rows)} rows`, ours, small));
}

export async function twoWorkers(bench: Bench): Promise<void> {
  // A smaller table is a single range.
  const table = await tableOf(bench, Math.max(400_000, bench.size(ROWS)));
  const [index, keelsync] = [bench.own(newIndex()), bench.own(await install())];
  await Promise.all([keelsync.startWorker(), keelsync.startWorker()]);
  const { seconds } = await timed(async () => {
    await keelsync.apply({ [CONNECTOR]: { source: table.source, sink: sinkAt(index) } });
    await keelsync.ok('wait', CONNECTOR);
  });
  await requireExact(index, tableChecksum(table.db, TABLE));

  const runs: { kind: string; workflowId: string }[] = await keelsync.ok('runs', CONNECTOR);
  const { workflowId } = runs.find(({ kind }) => kind === 'bootstrap')!;
  const events = (await keelsync.temporal.workflow.getHandle(workflowId).fetchHistory()).events!;
  const copiers = events.flatMap(({ activityTaskCompletedEventAttributes: completed }) => {
    const scheduled = completed && events[Number(completed.scheduledEventId) - 1];
    const name = scheduled?.activityTaskScheduledEventAttributes?.activityType?.name;
    return name === 'bootstrapRange' ? [completed!.identity!] : [];
  });
  const ranges = keelsync.workers.map(
    ({ pid }) => copiers.filter((identity) => identity.startsWith(`${pid}@`)).length,
  );
  bench.sample('keelsync', { seconds, ranges });
  bench.report({
    work: `Bootstrap one table of ${count(table.rows)} rows on two workers`,
    measured: `${ranges.join(' and ')} key ranges, ${seconds.toFixed(1)} s (one run)`,
    target: 'both take part',
    result: verdict(ranges.every((copied) => copied > 0)),
  });
}
