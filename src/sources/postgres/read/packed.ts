// Reads a page of documents as a single row of a few long values, so that neither Postgres nor the
// driver handles a message for each. Whatever is out of the ordinary is left to `read.ts`.

import type { PackedRecords } from '../../../model/batch';
import type { PackedReader } from '../../../model/source';
import type { Key } from '../../../model/target';
import { parseKey } from '../../sql/keys';
import type { Plan } from '../catalog/plan';
import type { Plans } from '../catalog/plans';
import type { Database } from '../database';
import { isRowError } from '../errors';
import { cleanerOf } from './cleaner';
import { selectPage } from './read';
import { learnSize, PAGE_BYTES, worthAsking } from './sizes';
import {
  amongSql,
  type Bind,
  bucketSql,
  columnList,
  documentSql,
  documentsSql,
  keySql,
  low32,
  OVERSIZED,
  pageSql,
  rangeSql,
  statement,
  versionSql,
} from './sql';

/** JSON text cannot hold this character. A key can, and then the page is not packed. */
const SEPARATOR = 1;
const [SPACE, ...LINE_BREAKS] = Buffer.from(' \n\r');

/** A page of documents of the usual size fills this share of `PAGE_BYTES`, which leaves room for larger ones. */
const USUAL_SHARE = 1 / 4;

/** All are null for an empty page. */
type PackedRow = [keys: string | null, documents: string, marks: string, bytes: number];

/** Each of `rows` documents may take its share of a page. A larger one is left empty. */
function packedSql(plan: Plan, rest: string, rows: number): string {
  const largest = Math.min(plan.maxSize, Math.floor(PAGE_BYTES / rows));
  const fitting = `CASE WHEN octet_length(doc) <= ${largest} AND doc <> '${OVERSIZED}' THEN doc ELSE '' END`;
  const marks = `int8send((${bucketSql('key')} << 32) | ${low32(versionSql('key', 'doc'))})`;
  return `SELECT string_agg(key, chr(${SEPARATOR})), string_agg(${fitting}, chr(${SEPARATOR})),
      encode(string_agg(${marks}, ''), 'hex'), sum(octet_length(doc))::float8
    FROM (SELECT ${keySql(plan)} AS key, ${documentSql(plan)} AS doc FROM ${documentsSql(plan)} ${rest} OFFSET 0) rendered`;
}

/** Closes the gaps between the documents in place, and leaves out those that need more than copying. */
function unpack(plan: Plan, all: Key[], documents: string, hex: string): PackedRecords {
  const { clean, idleUpTo } = cleanerOf(plan);
  const bytes = Buffer.from(documents);
  const given = Buffer.from(hex, 'hex');
  // A json column keeps its line breaks, which in valid JSON can only be white space.
  for (const lineBreak of LINE_BREAKS) {
    for (let at = 0; (at = bytes.indexOf(lineBreak, at)) >= 0;) bytes[at] = SPACE as number;
  }
  function isClean(start: number, end: number): boolean {
    const json = bytes.toString('utf8', start, end);
    return clean(json) === json;
  }

  const [keys, unread] = [[] as Key[], [] as Key[]];
  const [offsets, marks] = [new Uint32Array(all.length + 1), new Uint32Array(2 * all.length)];
  const isAscii = bytes.length === documents.length;
  const separator = String.fromCharCode(SEPARATOR);
  let filled = 0;
  for (let row = 0, start = 0; row < all.length; row++) {
    // A search in a string is several times cheaper than a call into the runtime for bytes.
    const found = isAscii ? documents.indexOf(separator, start) : bytes.indexOf(SEPARATOR, start);
    const end = found < 0 ? bytes.length : found;
    if (end > start && (end - start <= idleUpTo || isClean(start, end))) {
      bytes.copyWithin(filled, start, end);
      marks[2 * keys.length] = given.readUInt32BE(8 * row);
      marks[2 * keys.length + 1] = given.readUInt32BE(8 * row + 4);
      offsets[keys.push(all[row] as Key)] = filled += end - start;
    } else unread.push(all[row] as Key);
    start = end + 1;
  }
  return {
    keys,
    unread,
    bodies: bytes.subarray(0, filled),
    offsets: offsets.subarray(0, keys.length + 1),
    marks: marks.subarray(0, 2 * keys.length),
  };
}

async function readPacked(
  plan: Plan,
  select: () => Promise<PackedRow[]>,
): Promise<(PackedRecords & { last?: Key }) | null> {
  // No index vouches for the key of a view, and a routing stands before its document.
  if (!plan.indexOrder || plan.routing) return null;
  try {
    const [joined, documents, marks, bytes] = (await select())[0] as PackedRow;
    if (joined === null) return unpack(plan, [], '', '');
    const keys = joined.split(String.fromCharCode(SEPARATOR));
    if (16 * keys.length !== marks.length) return null;
    learnSize(plan, keys.length, bytes);
    return { ...unpack(plan, keys, documents, marks), last: keys.at(-1) };
  } catch (error) {
    if (isRowError(error)) return null;
    throw error;
  }
}

async function packKeys(db: Database, plan: Plan, keys: Key[]): Promise<PackedRecords | null> {
  if (worthAsking(plan, keys.length, USUAL_SHARE) < keys.length) return null;
  const tuples = keys.map((key) => parseKey(key, plan.key.length)).filter((parts) => !!parts);
  const among = (bind: Bind): string => amongSql(columnList(0, plan.key), plan.key, tuples, bind);
  const packed = await readPacked(plan, () =>
    db.tuples(statement((bind) => packedSql(plan, `WHERE ${among(bind)}`, keys.length))),
  );
  const unanswered = new Set(keys);
  // Another spelling of a key finds its row too, which then answers for a key that was not asked.
  if (!packed?.keys.every((key) => unanswered.delete(key))) return null;
  return { ...packed, unread: [...unanswered] };
}

export function openPacked(db: Database, plans: Plans): PackedReader {
  return {
    byKeys: (target, keys) => plans.reading(target, (plan) => packKeys(db, plan, keys)),
    byRange: (target, range, limit) =>
      plans.reading(target, (plan) => {
        const rows = worthAsking(plan, limit, USUAL_SHARE);
        const rest = (bind: Bind): string =>
          `WHERE ${rangeSql(plan, range, bind)} ${pageSql(plan, rows, bind)}`;
        return readPacked(plan, () =>
          selectPage(
            db,
            plan,
            statement((bind) => packedSql(plan, rest(bind), rows)),
          ),
        );
      }),
  };
}
