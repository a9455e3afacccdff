// Bootstraps the rows of the Postgres case from MySQL and from MongoDB.

import assert from 'node:assert/strict';
import { hash } from 'node:crypto';
import { join } from 'node:path';
import { ObjectId } from 'mongodb';
import { createMongodb, provideMongodb } from '../../test/support/mongodb';
import { createMysqlDatabase, provideMysql } from '../../test/support/mysql';
import { addDocument, noDocuments, requireExact } from '../exactness';
import { comparison, count, memory, type Timed } from '../figures';
import { bulkBodies, replay } from '../floor';
import { fromStart, type Usage } from '../product';
import { type Rows, sync, TABLE } from '../rows';
import { countOf, type Index, indexLike } from '../search';
import type { Bench } from '../session';
import { hasVentStream, openVentStream } from '../ventstream';
import { floorWidth, ROWS } from './bootstrap';

const ROWS_PER_INSERT = 10_000;

interface Filled extends Rows {
  database: string;
  keyOf(n: number): string;
  /** VentStream's variables, as its own bootstrap benchmark sets them. */
  variables(folder: string): Record<string, string>;
}

function rowOf(n: number) {
  return {
    sku: `SKU-${String(n).padStart(8, '0')}`,
    name: `Item ${hash('md5', String(n)).slice(0, 8)} of series ${n % 997}, brushed steel, large`,
    category: ['garden', 'kitchen', 'office', 'outdoor', 'workshop'][n % 5],
    price: (n % 100_000) / 100,
    stock: n % 500,
    active: n % 7 > 0,
    created_at: new Date(Date.UTC(2024, 0, 1) + n * 1000),
    revision: 0,
  };
}

/** The values of a row or of its document, whose time may be given to the second or beyond. */
function contentOf({
  sku,
  name,
  category,
  price,
  stock,
  active,
  created_at,
  revision,
}: Record<string, any>) {
  const time = (created_at instanceof Date ? created_at.toISOString() : created_at).slice(0, 19);
  return [sku, name, category, price, stock, Boolean(active), time, revision];
}

function* batchesOf(rows: number): Generator<number[]> {
  for (let first = 1; first <= rows; first += ROWS_PER_INSERT)
    yield Array.from(
      { length: Math.min(ROWS_PER_INSERT, rows - first + 1) },
      (_, at) => first + at,
    );
}

async function fillMysql(server: string, rows: number): Promise<Filled> {
  const db = await createMysqlDatabase(server);
  await db.query(`CREATE TABLE ${TABLE} (id bigint PRIMARY KEY, sku text, name text, category text,
    price decimal(10, 2), stock int, active boolean, created_at datetime, revision int)`);
  for (const batch of batchesOf(rows)) {
    const values = batch.map((n) => [n, ...contentOf(rowOf(n))]);
    await db.query(`INSERT INTO ${TABLE} VALUES ?`, [values]);
  }
  await db.query(`ANALYZE TABLE ${TABLE}`);
  const url = new URL(db.url);
  return {
    rows,
    database: db.name,
    source: { kind: 'mysql', url: db.url, tables: [TABLE] },
    keyOf: String,
    variables: (folder) => ({
      VS_CDC_SOURCE: 'mysql',
      VS_MYSQL_HOST: url.hostname,
      VS_MYSQL_PORT: url.port,
      VS_MYSQL_USER: url.username,
      VS_MYSQL_PASSWORD: decodeURIComponent(url.password),
      VS_MYSQL_DATABASE: db.name,
      VS_MYSQL_TABLES: TABLE,
      VS_MYSQL_SERVER_ID: '4000000001',
      VS_MYSQL_BOOTSTRAP_MODE: 'snapshot',
      VS_MYSQL_DENORMALIZE_MODE: 'sql',
      VS_MYSQL_RECOMPOSE_CHUNK: '512',
      VS_MYSQL_RECOMPOSE_CONCURRENCY: '16',
      VS_MYSQL_STATE_DIR: join(folder, 'state'),
      VS_JOINS_YAML: join(folder, 'joins.yaml'),
    }),
    close: db.drop,
  };
}

async function fillMongodb(server: string, rows: number): Promise<Filled> {
  const { name, url, db, close } = createMongodb(server);
  const keyOf = (n: number): string => `65f1c0ffee01234567${n.toString(16).padStart(6, '0')}`;
  for (const batch of batchesOf(rows))
    await db
      .collection(TABLE)
      .insertMany(batch.map((n) => ({ _id: new ObjectId(keyOf(n)), ...rowOf(n) })));
  await db.admin().command({ fsync: 1 });
  return {
    rows,
    database: name,
    source: { kind: 'mongodb', url, collections: [TABLE] },
    keyOf,
    variables: (folder) => ({
      VS_CDC_SOURCE: 'mongodb',
      VS_MONGO_URI: url,
      VS_MONGO_DATABASE: name,
      VS_MONGO_COLLECTIONS: TABLE,
      VS_MONGO_BOOTSTRAP_MODE: 'snapshot',
      VS_MONGO_BOOTSTRAP_CHUNK_SIZE: '5000',
      VS_MONGO_STATE_DIR: join(folder, 'state'),
    }),
    close,
  };
}

/** Gives what the bootstrap cost, once its index is known to be exact. `use` is given that index. */
async function bootstrapOf(table: Filled, use?: (model: Index) => Promise<void>): Promise<Usage> {
  const { index, bootstrap, close } = await sync(table);
  try {
    const expected = noDocuments();
    for (let n = 1; n <= table.rows; n++)
      addDocument(
        expected,
        `${table.database}.${TABLE}:["${table.keyOf(n)}"]`,
        contentOf(rowOf(n)),
      );
    await requireExact(index, expected, contentOf);
    await use?.(index);
    return bootstrap;
  } finally {
    await close();
  }
}

async function measure(
  bench: Bench,
  kind: string,
  fill: (rows: number) => Promise<Filled>,
): Promise<void> {
  const rows = bench.size(ROWS);
  const [table, tenth] = [
    bench.own(await fill(rows)),
    bench.own(await fill(bench.size(ROWS / 10))),
  ];
  const width = await floorWidth(bench);
  const bodies = await bulkBodies(table);
  const [ours, small, theirs]: Usage[][] = [[], [], []];
  const floor: Timed[] = [];

  async function baselines(model: Index): Promise<void> {
    const index = await indexLike(model);
    try {
      floor.push(bench.sample('floor', await replay(index, bodies, width)));
      assert.equal(await countOf(index.name), rows);
    } finally {
      await index.close();
    }
    if (!hasVentStream()) return;
    const rival = await openVentStream(model, `${table.database}.${TABLE}`, table.variables);
    theirs.push(bench.sample('ventstream', await rival.bootstrap(rows).finally(rival.close)));
  }

  for (let round = 0; round < bench.rounds; round++) {
    small.push(bench.sample('a tenth', await bootstrapOf(tenth, baselines)));
    ours.push(bench.sample('keelsync', await bootstrapOf(table)));
  }

  const work = `Bootstrap ${count(rows)} rows from ${kind} to OpenSearch`;
  const baseline = { name: `floor, ${width} at once`, samples: floor };
  bench.report(comparison(work, ours, baseline, { timesAsLong: 1.4 }));
  if (theirs.length > 0) {
    const rival = { name: 'VentStream', samples: theirs };
    bench.report({
      ...comparison(work, ours.map(fromStart), rival, { timesAsLong: 1 }),
      target: '',
      result: '',
    });
  }
  bench.report(memory(`bootstrap of ${count(rows)} rows from ${kind}`, ours, small));
}

export async function mysql(bench: Bench): Promise<void> {
  const { url } = bench.own(await provideMysql());
  await measure(bench, 'MySQL', (rows) => fillMysql(url, rows));
}

export async function mongodb(bench: Bench): Promise<void> {
  const { url } = bench.own(await provideMongodb());
  await measure(bench, 'MongoDB', (rows) => fillMongodb(url, rows));
}
