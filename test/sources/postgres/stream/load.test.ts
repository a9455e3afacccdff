import type { Source } from '../../../../src/model/source';
import { eventually } from '../../../support/eventually';
import { listedKeys, readWhole, useBench } from '../harness';

const bench = useBench();
const ROWS = 20_000;

beforeEach(() =>
  bench.query(`
    CREATE TABLE t (id int PRIMARY KEY, status text) WITH (autovacuum_enabled = off);
    CREATE TABLE parts (id int PRIMARY KEY, t_id int) WITH (autovacuum_enabled = off);
    CREATE INDEX ON parts (t_id);
    INSERT INTO t SELECT generate_series(1, ${ROWS}), 'paid';
    INSERT INTO parts SELECT n, n FROM generate_series(1, ${ROWS}) n`),
);

/** A session reports its counts as it ends. */
async function passesOver(table: string, source: Source): Promise<number> {
  await source.close();
  return eventually(async () => {
    const sessions = await bench.query(
      `SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'keelsync'`,
    );
    const [{ rows }] = await bench.query(
      'SELECT (seq_tup_read + idx_tup_fetch)::float8 AS rows FROM pg_stat_user_tables WHERE relname = $1',
      [table],
    );
    return sessions.length === 0 && rows >= ROWS && rows / ROWS;
  });
}

test('paging reads each row once, although the planner has no statistics', async () => {
  const { source } = bench.open([{ name: 't', where: `lower(status) = 'paid'` }]);
  const [target] = await source.targets();
  const range = { after: '0', until: String(ROWS) };
  expect(await readWhole(source, target, range)).toHaveLength(ROWS);
  expect(await listedKeys(source, target)).toHaveLength(ROWS);
  expect(await passesOver('t', source)).toBeCloseTo(2, 0);
});

test('digests of joined documents read each embedded row once', async () => {
  const embed = { parts: { table: 'parts', on: { id: 't_id' } } };
  const { source } = bench.open([{ name: 't', embed }]);
  await source.digests!((await source.targets())[0], { hashes: true });
  expect(await passesOver('parts', source)).toBeCloseTo(1, 0);
});
