import { KeelsyncError } from '../../../model/errors';
import type { KeyRange, ReadResult, RecordContent } from '../../../model/source';
import type { Key } from '../../../model/target';
import type { Database, Statement } from '../database';
import { isDataError, schemaChanged } from '../errors';
import type { Plan } from '../catalog/plan';
import { isOutdated } from '../catalog/plans';
import {
  amongSql,
  bucketSql,
  columnList,
  DOCUMENT,
  documentsSql,
  keySql,
  low32,
  pageSql,
  rangeSql,
  statement,
  valuesSql,
  versionSql,
} from './sql';

export const PAGE_BYTES = 8 * 2 ** 20;

type DocumentRow = [key: Key, json: string, bucket: number, hash: number, version: string];

const MARKS = `${bucketSql('key')}::float8, ${low32(versionSql('key', 'doc'))}::float8`;

export function badKey(plan: Plan, key: Key | null): KeelsyncError {
  const { name } = plan.table;
  return new KeelsyncError('operator', {
    code: key === null ? 'KEY_NULL' : 'KEY_DUPLICATE',
    message:
      key === null
        ? `a row of ${name} has null in its key`
        : `several rows of ${name} have the key ${key.slice(0, 200)}`,
    remedy: 'Correct the rows, leave them out with where, or choose another key.',
  });
}

function contentOf([, text, bucket, hash]: DocumentRow): RecordContent {
  // A json column keeps its line breaks, which in valid JSON can only be white space.
  const json = text.includes('\n') || text.includes('\r') ? text.replace(/[\r\n]/g, ' ') : text;
  return { type: 'record', json, marks: { bucket, hash } };
}

/** Null for text that is not a key of this many parts. */
function parseKey(key: Key, count: number): string[] | null {
  if (count === 1) return [key];
  try {
    const parts: unknown = JSON.parse(key);
    const fits = Array.isArray(parts) && parts.length === count;
    return fits && parts.every((part) => typeof part === 'string') ? parts : null;
  } catch {
    return null;
  }
}

/** The tuples that the key's types accept, found by halving. */
async function castable(db: Database, plan: Plan, tuples: string[][]): Promise<string[][]> {
  try {
    await db.tuples(
      statement((bind) => {
        const { from, parts } = valuesSql(plan.key, tuples, bind);
        return `SELECT ${parts.map((part) => `count(${part})`).join(', ')} FROM ${from}`;
      }),
    );
    return tuples;
  } catch (error) {
    if (!isDataError(error)) throw error;
    if (tuples.length === 1) return [];
    const half = tuples.length >> 1;
    const left = await castable(db, plan, tuples.slice(0, half));
    return [...left, ...(await castable(db, plan, tuples.slice(half)))];
  }
}

async function selectByKey(db: Database, plan: Plan, tuples: string[][]): Promise<DocumentRow[]> {
  // OFFSET keeps the planner from rendering the document again for each use of it.
  const select = (wanted: string[][]): Promise<DocumentRow[]> =>
    db.tuples(
      statement(
        (bind) => `SELECT key, doc, ${MARKS}, ${versionSql('key', 'doc')} FROM (
          SELECT ${keySql(plan)} AS key, ${DOCUMENT} AS doc FROM ${documentsSql(plan)}
          WHERE ${amongSql(columnList(0, plan.key), plan.key, wanted, bind)} OFFSET 0) r`,
      ),
    );
  try {
    return await select(tuples);
  } catch (error) {
    if (!isDataError(error)) throw error;
    const possible = await castable(db, plan, tuples);
    // A key that the old type refuses may be a live row under the new one.
    if (await isOutdated(db, plan)) throw schemaChanged(plan.table.name);
    return select(possible);
  }
}

/** A row answers only for its own spelling: `007` is gone although 7 exists. */
export async function readKeys(db: Database, plan: Plan, keys: Key[]): Promise<ReadResult[]> {
  const tuples = keys
    .map((key) => parseKey(key, plan.key.length))
    .filter((parts) => parts !== null);
  const rows = new Map<Key, DocumentRow>();
  for (const row of tuples.length > 0 ? await selectByKey(db, plan, tuples) : []) {
    if (rows.has(row[0])) throw badKey(plan, row[0]);
    rows.set(row[0], row);
  }
  return keys.map((key) => {
    const row = rows.get(key);
    return row
      ? { key, status: 'found', content: contentOf(row), version: row[4] }
      : { key, status: 'gone' };
  });
}

/** Runs a statement that ends in `pageSql`. A `where` can mislead the planner past that hint. */
export function selectPage<Row extends unknown[]>(
  db: Database,
  plan: Plan,
  page: Statement,
): Promise<Row[]> {
  if (plan.where === undefined) return db.tuples(page);
  return db.transaction('READ ONLY', async (tx) => {
    await tx.query(
      `SELECT set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true)`,
    );
    return tx.tuples(page);
  });
}

/** How many rows fitted the last page, so that large ones are not rendered only to be cut off. */
const fitted = new WeakMap<Plan, number>();

export async function readRange(
  db: Database,
  plan: Plan,
  range: KeyRange,
  limit: number,
): Promise<{ key: Key; content: RecordContent }[]> {
  const asked = Math.min(limit, 2 * (fitted.get(plan) ?? limit));
  const rows = await selectPage<DocumentRow>(
    db,
    plan,
    statement(
      (bind) => `SELECT key, doc, ${MARKS} FROM (
        SELECT key, doc, sum(octet_length(doc)) OVER (ROWS UNBOUNDED PRECEDING) AS bytes FROM (
          SELECT ${keySql(plan)} AS key, ${DOCUMENT} AS doc FROM ${documentsSql(plan)}
          WHERE ${rangeSql(plan, range, bind)} ${pageSql(plan, asked, bind)}) r
      ) w WHERE bytes - octet_length(doc) < ${PAGE_BYTES}`,
    ),
  );
  let characters = 0;
  const page = rows.map((row) => {
    characters += row[1].length;
    return { key: row[0], content: contentOf(row) };
  });
  if (characters > 0) fitted.set(plan, Math.ceil((rows.length * PAGE_BYTES) / characters));
  return page;
}
