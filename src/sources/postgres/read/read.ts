import type { KeyRange, RangeItem, ReadResult, RecordContent, Source } from '../../../model/source';
import type { Key } from '../../../model/target';
import { badKey } from '../../sql/errors';
import { withoutWheres } from '../../sql/plan';
import type { Plan } from '../catalog/plan';
import type { Database, Statement } from '../database';
import { isRowError } from '../errors';
import { cleanerOf } from './cleaner';
import { sift } from './sift';
import { learnSize, PAGE_BYTES, worthAsking } from './sizes';
import {
  bucketSql,
  documentSql,
  documentsSql,
  keySql,
  low32,
  OVERSIZED,
  pageSql,
  rangeSql,
  rowsSql,
  statement,
  versionSql,
} from './sql';

/** `json` is null for a row that no longer fitted into the answer. */
type DocumentRow = [key: Key, json: string | null, bucket: number, hash: number, version: string];

/** The documents of the rows that `rest` selects. OFFSET keeps each from being rendered twice. */
function boundedSql(plan: Plan, rest: string): string {
  return `SELECT key, doc, ${bucketSql('key')}::float8, ${low32(versionSql('key', 'doc'))}::float8, ${versionSql('key', 'doc')} FROM (
    SELECT key, CASE WHEN sum(octet_length(doc)) OVER (ROWS UNBOUNDED PRECEDING) - octet_length(doc) < ${PAGE_BYTES} THEN doc END AS doc FROM (
      SELECT key, CASE WHEN octet_length(doc) > ${plan.maxSize} THEN '${OVERSIZED}' ELSE doc END AS doc FROM (
        SELECT ${keySql(plan)} AS key, ${documentSql(plan)} AS doc FROM ${documentsSql(plan)} ${rest} OFFSET 0) rendered
    ) capped) bounded`;
}

const ROUTING = /^"[^"\\]*(?:\\.[^"\\]*)*"/;

function itemOf(plan: Plan, row: DocumentRow): RangeItem | null {
  const { 0: key, 1: text, 2: bucket, 3: hash, 4: version } = row;
  if (text === null) return null;
  if (text === OVERSIZED) {
    const reason = `its document is larger than source.maxSize (${plan.maxSize} bytes); leave the large column out with columns, or raise the limit`;
    return { key, status: 'failed', reason };
  }
  // A json column keeps its line breaks, which in valid JSON can only be white space.
  const line = text.includes('\n') || text.includes('\r') ? text.replace(/[\r\n]/g, ' ') : text;
  const routing = plan.routing && (ROUTING.exec(line)?.[0] as string);
  const content: RecordContent = {
    type: 'record',
    json: cleanerOf(plan).clean(routing ? line.slice(routing.length) : line),
    marks: { bucket, hash },
  };
  if (routing) content.routing = JSON.parse(routing) as string;
  return { key, status: 'found', content, version };
}

function learnSizes(plan: Plan, rows: DocumentRow[]): void {
  let [sent, characters] = [0, 0];
  for (const row of rows) {
    if (row[1] === null) continue;
    sent++;
    characters += row[1].length;
  }
  learnSize(plan, sent, characters);
}

/** A row answers only for its own spelling: `007` is gone although 7 exists. */
export async function readKeys(db: Database, plan: Plan, keys: Key[]): Promise<ReadResult[]> {
  const asked = worthAsking(plan, keys.length);
  const { rows, faulty } = await sift<DocumentRow>(db, plan, keys.slice(0, asked), (from, among) =>
    boundedSql(from, `WHERE ${among}`),
  );
  learnSizes(plan, rows);
  const found = new Map<Key, DocumentRow>();
  for (const row of rows) {
    if (found.has(row[0])) throw badKey(plan, row[0]);
    found.set(row[0], row);
  }
  return keys.map((key, at): ReadResult => {
    const [row, reason] = [found.get(key), faulty.get(key)];
    if (row) return itemOf(plan, row) ?? { key, status: 'postponed' };
    if (reason !== undefined) return { key, status: 'failed', reason };
    return { key, status: at < asked ? 'gone' : 'postponed' };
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

/** The first keys of a range, whether or not their rows meet the `where`. */
async function bareKeys(db: Database, plan: Plan, range: KeyRange, limit: number): Promise<Key[]> {
  const from = rowsSql(withoutWheres(plan), 0);
  const rows = await db.tuples<[Key]>(
    statement(
      (bind) =>
        `SELECT ${keySql(plan)} FROM ${from} WHERE ${rangeSql(plan, range, bind)} ${pageSql(plan, limit, bind)}`,
    ),
  );
  return rows.map(([key]) => key);
}

/** The start of a range in which some row makes the statement fail. */
async function readAround(
  db: Database,
  plan: Plan,
  range: KeyRange,
  limit: number,
): Promise<RangeItem[]> {
  for (let { after } = range; ;) {
    const keys = await bareKeys(db, plan, { ...range, after }, limit);
    if (keys.length === 0) return [];
    const items: RangeItem[] = [];
    let answers = await readKeys(db, plan, keys);
    if (answers[0]?.status === 'postponed') answers = await readKeys(db, plan, keys.slice(0, 1));
    for (const answer of answers) {
      if (answer.status === 'postponed') break;
      after = answer.key;
      if (answer.status !== 'gone') items.push(answer as RangeItem);
    }
    if (items.length > 0) return items;
  }
}

export async function readRange(
  db: Database,
  plan: Plan,
  range: KeyRange,
  limit: number,
): Promise<RangeItem[]> {
  const asked = worthAsking(plan, limit);
  const page = statement((bind) =>
    boundedSql(plan, `WHERE ${rangeSql(plan, range, bind)} ${pageSql(plan, asked, bind)}`),
  );
  try {
    const rows = await selectPage<DocumentRow>(db, plan, page);
    // No index vouches for the key of a view.
    const bad = plan.indexOrder
      ? undefined
      : rows.find(([key], at) => key === null || key === rows[at - 1]?.[0]);
    if (bad) throw badKey(plan, bad[0]);
    learnSizes(plan, rows);
    return rows.map((row) => itemOf(plan, row)).filter((item) => item !== null);
  } catch (error) {
    if (!isRowError(error)) throw error;
    return readAround(db, plan, range, asked);
  }
}

export async function whyExcluded(
  db: Database,
  plan: Plan,
  key: Key,
): ReturnType<NonNullable<Source['whyExcluded']>> {
  if (plan.where === undefined) return null;
  const { rows } = await sift<[Key]>(
    db,
    withoutWheres(plan),
    [key],
    (from, among) => `SELECT ${keySql(from)} FROM ${rowsSql(from, 0)} WHERE ${among}`,
  );
  if (rows.length === 0) return null;
  return {
    reason: `the row exists, and does not meet the table's where: ${plan.where}`,
    remedy: `To index it, change the row or ${plan.config.place}.where.`,
  };
}

export function documentQuery(plan: Plan): string {
  return `SELECT ${keySql(plan)} AS key, row_to_json(d0.*) AS document\nFROM ${documentsSql(plan)}`;
}
