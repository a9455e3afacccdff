// Reads documents by key and by range. The server renders them, and the marks are computed here as
// the server computes them for a listing, which saves it from rendering each document twice.

import { crc32 } from 'node:zlib';
import { hashOf } from '../../../model/digest';
import type { KeyRange, RangeItem, ReadResult, RecordContent, Source } from '../../../model/source';
import type { Key } from '../../../model/target';
import { badKey } from '../../sql/errors';
import { withoutHugeNumbers, withoutRepeatedNames } from '../../sql/indexable';
import { expressionsOf, shapesOf, withoutWheres } from '../../sql/plan';
import { type Plan, resultOf } from '../catalog/plan';
import type { Session } from '../database';
import { isRowError } from '../errors';
import { keyFrom, orderSql, rangeSql } from './keys';
import { amongKeys, sift } from './sift';
import { OVERSIZED, ROOT, selectionOf } from './sql';

/** Answers aim at this size, and one is cut off with the first document that reaches twice as much. */
const PAGE_BYTES = 6 * 2 ** 20;

export type DocumentRow = [key: string | null, json: string, routing?: string];

interface Reader {
  byKey: string;
  byRange: string;
  /** Set if documents hold text from the user that is JSON already. */
  clean?: (json: string) => string;
  /** How many rows fit an answer, going by the last one. */
  fitting: number;
}

const readers = new WeakMap<Plan, Reader>();

export function readerOf(plan: Plan): Reader {
  let reader = readers.get(plan);
  if (reader) return reader;
  function head(inKeyOrder: boolean): string {
    const { select, key, document, routing, from } = selectionOf(plan, inKeyOrder);
    return `${select} ${key} AS k, ${document} AS d${plan.routing ? `, ${routing} AS r` : ''} FROM ${from}`;
  }
  reader = { byKey: head(false), byRange: head(true), fitting: Infinity };
  const types = [
    ...shapesOf(plan).flatMap(({ columns }) => columns.map(({ type }) => type)),
    ...expressionsOf(plan).map(resultOf),
  ];
  // MariaDB keeps JSON as it was written. A line break in valid JSON can only be white space.
  if (plan.table.mariadb && types.some(({ kind }) => kind === 'json')) {
    reader.clean = (json) => {
      const line = json.replace(/[\r\n]/g, ' ');
      return plan.indexed ? withoutHugeNumbers(withoutRepeatedNames(line)) : line;
    };
  }
  readers.set(plan, reader);
  return reader;
}

export function isOversized({ maxSize }: Plan, json: string): boolean {
  return (
    json.includes(OVERSIZED) || (3 * json.length > maxSize && Buffer.byteLength(json) > maxSize)
  );
}

function itemOf(plan: Plan, { clean }: Reader, row: DocumentRow, versions: boolean): RangeItem {
  const { 0: spelled, 1: json, 2: routing } = row;
  if (spelled === null) throw badKey(plan, null);
  const key = keyFrom(spelled, plan.key.length);
  if (isOversized(plan, json)) {
    const reason = `its document is larger than source.maxSize (${plan.maxSize} bytes) or the server's max_allowed_packet; leave the large column out with columns, or raise the limit`;
    return { key, status: 'failed', reason };
  }
  const bucket = crc32(spelled);
  const whole = routing ? json + routing : json;
  const content: RecordContent = {
    type: 'record',
    json: clean ? clean(json) : json,
    marks: { bucket, hash: crc32(whole, bucket) },
  };
  if (routing !== undefined) content.routing = routing;
  return versions
    ? { key, status: 'found', content, version: hashOf(whole) }
    : { key, status: 'found', content };
}

/** `cut` is true if the statement had more rows than fit an answer. */
export async function fetchRows(
  db: Session,
  reader: Reader,
  sql: string,
): Promise<{ rows: DocumentRow[]; cut: boolean }> {
  const rows: DocumentRow[] = [];
  let characters = 0;
  await db.each<DocumentRow>(sql, (row) => {
    rows.push(row);
    return (characters += row[1].length) < 2 * PAGE_BYTES;
  });
  if (characters > 0) reader.fitting = Math.ceil((rows.length * PAGE_BYTES) / characters);
  return { rows, cut: characters >= 2 * PAGE_BYTES };
}

/** A row answers only for its own spelling: `abc` is gone although `ABC` exists. */
export async function readKeys(db: Session, plan: Plan, keys: Key[]): Promise<ReadResult[]> {
  const reader = readerOf(plan);
  const answers = new Map<Key, ReadResult>();
  let full = false;

  async function read(some: Key[]): Promise<void> {
    if (full) return;
    const { rows, cut } = await fetchRows(
      db,
      reader,
      `${reader.byKey} WHERE ${amongKeys(plan, some)}`,
    );
    const asked = new Set(some);
    for (const row of rows) {
      const item = itemOf(plan, reader, row, true);
      if (!asked.has(item.key)) continue;
      if (answers.has(item.key)) throw badKey(plan, item.key);
      answers.set(item.key, item);
    }
    // The rows that filled the answer may all have been other spellings, and one key must be answered.
    if (cut && some.length > 1 && answers.size === 0) return read(some.slice(0, 1));
    full = cut;
    if (cut && some.length > 1) return;
    for (const key of some) if (!answers.has(key)) answers.set(key, { key, status: 'gone' });
  }

  const faulty = await sift(keys.slice(0, reader.fitting), read);
  for (const [key, reason] of faulty) answers.set(key, { key, status: 'failed', reason });
  return keys.map((key) => answers.get(key) ?? { key, status: 'postponed' });
}

export function pageSql(plan: Plan, range: KeyRange, limit: number): string {
  return `WHERE ${rangeSql(ROOT, plan, range)} ORDER BY ${orderSql(ROOT, plan)} LIMIT ${limit}`;
}

/** The start of a range in which some row makes the statement fail, by way of its keys alone. */
async function readAround(
  db: Session,
  plan: Plan,
  range: KeyRange,
  limit: number,
): Promise<RangeItem[]> {
  const { key, from } = selectionOf(withoutWheres(plan), true);
  const items: RangeItem[] = [];
  for (let { after } = range; items.length === 0;) {
    const rows = await db.tuples<[string]>(
      `SELECT ${key} FROM ${from} ${pageSql(plan, { ...range, after }, limit)}`,
    );
    const keys = rows.map(([spelled]) => keyFrom(spelled, plan.key.length));
    if (keys.length === 0) break;
    let answers = await readKeys(db, plan, keys);
    if (answers[0]?.status === 'postponed') answers = await readKeys(db, plan, keys.slice(0, 1));
    for (const answer of answers) {
      if (answer.status === 'postponed') break;
      if (answer.status !== 'gone') items.push(answer as RangeItem);
      after = answer.key;
    }
  }
  return items;
}

/** The keys of a view may be equal under its collation, and a page must not end among them. */
async function readUnvouched(db: Session, plan: Plan, items: RangeItem[]): Promise<RangeItem[]> {
  const twice = items.find(({ key }, at) => key === items[at - 1]?.key);
  if (twice) throw badKey(plan, twice.key);
  const last = items.at(-1);
  if (!last) return items;
  const { key, from } = selectionOf(plan);
  const equal = await db.tuples<[string]>(
    `SELECT ${key} FROM ${from} WHERE ${amongKeys(plan, [last.key])} LIMIT 2`,
  );
  if (equal.length > 1) throw badKey(plan, last.key);
  return items;
}

export async function readRange(
  db: Session,
  plan: Plan,
  range: KeyRange,
  limit: number,
): Promise<RangeItem[]> {
  const reader = readerOf(plan);
  const asked = Math.min(limit, reader.fitting);
  try {
    const { rows } = await fetchRows(
      db,
      reader,
      `${reader.byRange} ${pageSql(plan, range, asked)}`,
    );
    const items = rows.map((row) => itemOf(plan, reader, row, false));
    return plan.indexOrder ? items : await readUnvouched(db, plan, items);
  } catch (error) {
    if (!isRowError(error)) throw error;
    return readAround(db, plan, range, asked);
  }
}

export async function whyExcluded(
  db: Session,
  plan: Plan,
  wanted: Key,
): ReturnType<NonNullable<Source['whyExcluded']>> {
  const { key, from } = selectionOf(withoutWheres(plan));
  const rows = await db.tuples<[string]>(
    `SELECT ${key} FROM ${from} WHERE ${amongKeys(plan, [wanted])}`,
  );
  const spellings = rows.map(([spelled]) => keyFrom(spelled, plan.key.length));
  if (spellings.length === 0) return null;
  if (!spellings.includes(wanted)) {
    return {
      reason: `the row spells its key ${spellings[0]}, and ids keep the letter case and every space`,
      remedy: 'Ask for that key.',
    };
  }
  if (plan.where === undefined) return null;
  return {
    reason: `the row exists, and fails the where of its table: ${plan.where}`,
    remedy: `To index it, change the row or ${plan.config.place}.where.`,
  };
}
