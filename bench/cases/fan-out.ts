// One row changes that every document embeds.

import assert from 'node:assert/strict';
import { createDatabase } from '../../test/support/postgres';
import { count, secondsOf } from '../figures';
import { type Usage, whileRunning } from '../product';
import { CONNECTOR, sync } from '../rows';
import { search } from '../search';
import type { Bench } from '../session';

const DOCUMENTS = 200_000;

export async function fanOut(bench: Bench): Promise<void> {
  const [db, rows] = [await createDatabase(), bench.size(DOCUMENTS)];
  await db.query(`
    CREATE TABLE brands (id int PRIMARY KEY, revision int); INSERT INTO brands VALUES (1, 0);
    CREATE TABLE items AS SELECT i AS id, 1 AS brand_id, md5(i::text) AS name FROM generate_series(1, ${rows}) i;
    ALTER TABLE items ADD PRIMARY KEY (id), ADD FOREIGN KEY (brand_id) REFERENCES brands;
    CREATE INDEX ON items (brand_id); ANALYZE`);
  const tables = [{ name: 'items', embed: { brand: { table: 'brands' } } }];
  const source = { kind: 'postgres' as const, url: db.url, tables };
  const table = bench.own({ db, rows, source, close: () => db.drop() });
  const { keelsync, index, bootstrap } = bench.own(await sync(table));

  const samples: Usage[] = [];
  for (let revision = 1; revision <= bench.rounds; revision++) {
    const usage = await whileRunning(keelsync, CONNECTOR, async () => {
      await db.query('UPDATE brands SET revision = $1', [revision]);
      await keelsync.ok('wait', CONNECTOR);
    });
    const query = { term: { 'brand.revision': revision } };
    assert.equal((await search('POST', `${index.name}/_count`, { query })).count, rows);
    samples.push(bench.sample('keelsync', usage));
  }
  bench.report({
    work: `Fan one change out to ${count(rows)} documents`,
    measured: secondsOf(samples),
    baseline: `their bootstrap: ${secondsOf([bootstrap])}`,
  });
}
