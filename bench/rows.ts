import { createDatabase, type TestDatabase } from '../test/support/postgres';
import type { Installation } from '../test/support/installation';
import { firstSync, install, type Usage } from './product';
import { newIndex, sinkAt, type Index } from './search';
import type { Bench } from './session';

export const TABLE = 'items';
export const CONNECTOR = 'items';

/** A table or a collection of any source. */
export interface Rows {
  rows: number;
  source: { kind: string; [key: string]: unknown };
  close(): Promise<void>;
}

export interface Table extends Rows {
  db: TestDatabase;
  source: { kind: 'postgres'; url: string; tables: unknown[] };
}

/** As JSON, a row has about 200 bytes. */
export async function createTable(rows: number): Promise<Table> {
  const db = await createDatabase();
  await db.query(`
    CREATE TABLE ${TABLE} AS SELECT
      i::int8 AS id,
      'SKU-' || lpad(i::text, 8, '0') AS sku,
      'Item ' || substr(md5(i::text), 1, 8) || ' of series ' || i % 997 || ', brushed steel, large' AS name,
      (ARRAY['garden', 'kitchen', 'office', 'outdoor', 'workshop'])[1 + i % 5] AS category,
      (i % 100000 / 100.0)::numeric(10, 2) AS price,
      i % 500 AS stock,
      i % 7 > 0 AS active,
      timestamp '2024-01-01' + i * interval '1 second' AS created_at,
      0 AS revision
    FROM generate_series(1, ${rows}) i;
    ALTER TABLE ${TABLE} ADD PRIMARY KEY (id)`);
  await db.query(`VACUUM ANALYZE ${TABLE}`);
  const source = { kind: 'postgres' as const, url: db.url, tables: [`public.${TABLE}`] };
  return { db, rows, source, close: () => db.drop() };
}

export function tableOf(bench: Bench, rows: number): Promise<Table> {
  return bench.shared(`table of ${rows}`, () => createTable(rows));
}

/** A table in an index, with its connector paused and no worker. */
export interface Synced<Of extends Rows = Table> {
  table: Of;
  keelsync: Installation;
  index: Index;
  bootstrap: Usage;
  close(): Promise<void>;
}

export async function sync<Of extends Rows>(table: Of, sinkUrl?: string): Promise<Synced<Of>> {
  const [keelsync, index] = [await install(), newIndex()];
  const close = (): Promise<void> => keelsync.close().then(index.close);
  const connector = { source: table.source, sink: sinkAt(index, sinkUrl) };
  const bootstrap = await firstSync(keelsync, CONNECTOR, connector).catch(async (error) => {
    await close();
    throw error;
  });
  return { table, keelsync, index, bootstrap, close };
}

export async function syncedOf(bench: Bench, rows: number, renew = false): Promise<Synced> {
  const table = await tableOf(bench, rows);
  return bench.shared(`index of ${rows}`, () => sync(table), renew);
}
