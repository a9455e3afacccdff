import { RANGE_SHIFT, type Digest } from '../../../model/digest';
import type { ListedItem, ListOptions, ListPage } from '../../../model/source';
import type { Key } from '../../../model/target';
import { heldPages, type Database, type Statement } from '../database';
import type { Plan } from '../catalog/plan';
import { badKey, selectPage } from './read';
import {
  bucketSql,
  DOCUMENT,
  documentsSql,
  keySql,
  low32,
  orderSql,
  pageSql,
  rangeSql,
  rowsSql,
  statement,
  versionSql,
} from './sql';

const PAGE_SIZE = 5000;

type ListedRow = [key: Key | null, version: string, hash: number, size: number];

const rangeOf = (plan: Plan): string => `(${bucketSql(keySql(plan))} >> ${RANGE_SHIFT})`;

function listing(plan: Plan, options: ListOptions, limit: number | null): Statement {
  return statement((bind) => {
    const conditions = [rangeSql(plan, { after: options.after ?? null, until: null }, bind)];
    if (options.ranges) conditions.push(`${rangeOf(plan)} = ANY(${bind(options.ranges)}::int8[])`);
    const order = limit === null ? `ORDER BY ${orderSql(plan)}` : pageSql(plan, limit, bind);
    const rest = `WHERE ${conditions.join(' AND ')} ${order}`;
    if (!options.versions) return `SELECT ${keySql(plan)} AS key FROM ${rowsSql(plan, 0)} ${rest}`;
    const version = versionSql('key', 'doc');
    return `SELECT key, ${version}, ${low32(version)}::float8, octet_length(doc) FROM (
      SELECT ${keySql(plan)} AS key, ${DOCUMENT} AS doc FROM ${documentsSql(plan)} ${rest} OFFSET 0) r`;
  });
}

/** One short statement for each page. */
async function* indexPages(
  db: Database,
  plan: Plan,
  options: ListOptions,
): AsyncGenerator<ListedRow[]> {
  for (let after = options.after; ;) {
    const rows = await selectPage<ListedRow>(
      db,
      plan,
      listing(plan, { ...options, after }, PAGE_SIZE),
    );
    if (rows.length > 0) yield rows;
    if (rows.length < PAGE_SIZE) return;
    after = rows.at(-1)?.[0] as Key;
  }
}

export async function* listKeys(
  db: Database,
  plan: Plan,
  options: ListOptions,
): AsyncGenerator<ListPage> {
  // Without an index to page by, or with a filter on buckets, each page could scan the whole table.
  const pages =
    plan.indexOrder && !options.ranges
      ? indexPages(db, plan, options)
      : heldPages<ListedRow>(db, listing(plan, options, null), PAGE_SIZE);
  let last: Key | undefined;
  for await (const rows of pages) {
    const items = rows.map(([key, version, hash, size]): ListedItem => {
      if (key === null || key === last) throw badKey(plan, key);
      last = key;
      return options.versions ? { key, version, hash, size } : { key };
    });
    // Resuming behind a key that no index vouches for would hide a duplicate or a null.
    yield plan.indexOrder ? { items, cursor: last } : { items };
  }
}

export function digestsOf(db: Database, plan: Plan, hashes: boolean): Promise<Digest[]> {
  const key = keySql(plan);
  // Without OFFSET the planner expects as many groups as there are keys, and sorts them all.
  // Doubles add faster than Postgres's exact sums, and are as exact below 2^53, as in the index.
  return db.query<Digest>(`
    SELECT (bucket >> ${RANGE_SHIFT})::int4 AS range, count(*)::float8 AS count,
      sum(bucket::float8) AS "bucketSum", sum(hash::float8) AS "hashSum"
    FROM (
      SELECT ${bucketSql(key)} AS bucket, ${hashes ? low32(versionSql(key, DOCUMENT)) : '0'} AS hash
      FROM ${hashes ? documentsSql(plan) : rowsSql(plan, 0)} OFFSET 0) marks
    GROUP BY 1 ORDER BY 1`);
}
