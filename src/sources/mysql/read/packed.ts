// Reads a page of documents into one block of bytes. Whatever is out of the ordinary is left to `read.ts`.

import { crc32 } from 'node:zlib';
import type { PackedRecords } from '../../../model/batch';
import type { PackedReader } from '../../../model/source';
import type { Key } from '../../../model/target';
import type { Plan } from '../catalog/plan';
import type { MysqlPlans } from '../catalog/plans';
import type { Session } from '../database';
import { isRowError } from '../errors';
import { keyFrom } from './keys';
import { type DocumentRow, fetchRows, isOversized, pageSql, readerOf } from './read';
import { amongKeys } from './sift';

/** The rows as one block of bytes. Those that need more than copying are left unread. */
function pack(plan: Plan, rows: DocumentRow[]): PackedRecords {
  const [keys, unread, texts] = [[] as Key[], [] as Key[], [] as string[]];
  const [offsets, marks] = [new Uint32Array(rows.length + 1), new Uint32Array(2 * rows.length)];
  const { clean } = readerOf(plan);
  for (const { 0: spelled, 1: json } of rows) {
    const key = keyFrom(spelled as string, plan.key.length);
    if (isOversized(plan, json) || (clean && clean(json) !== json)) unread.push(key);
    else {
      const bucket = (marks[2 * keys.length] = crc32(spelled as string));
      marks[2 * keys.length + 1] = crc32(json, bucket);
      keys.push(key);
      texts.push(json);
    }
  }
  const joined = texts.join('');
  const bodies = Buffer.from(joined);
  const isAscii = bodies.length === joined.length;
  let filled = 0;
  texts.forEach(
    (json, at) => (offsets[at + 1] = filled += isAscii ? json.length : Buffer.byteLength(json)),
  );
  return {
    keys,
    unread,
    bodies,
    offsets: offsets.subarray(0, keys.length + 1),
    marks: marks.subarray(0, 2 * keys.length),
  };
}

/** Null where no index vouches for the key, or some row makes the statement fail. */
async function rowsOf(db: Session, plan: Plan, sql: string): Promise<DocumentRow[] | null> {
  if (!plan.indexOrder || plan.routing) return null;
  try {
    return (await fetchRows(db, readerOf(plan), sql)).rows;
  } catch (error) {
    if (isRowError(error)) return null;
    throw error;
  }
}

export function openPacked(db: Session, plans: MysqlPlans): PackedReader {
  return {
    byKeys: (target, keys) =>
      plans.reading(target, async (plan) => {
        const { byKey, fitting } = readerOf(plan);
        const rows = await rowsOf(
          db,
          plan,
          `${byKey} WHERE ${amongKeys(plan, keys.slice(0, fitting))}`,
        );
        const unanswered = new Set(keys);
        // Another spelling of a key finds its row too.
        const asked = rows?.filter(([key]) =>
          unanswered.delete(keyFrom(key as string, plan.key.length)),
        );
        if (!asked) return null;
        const packed = pack(plan, asked);
        return { ...packed, unread: [...packed.unread, ...unanswered] };
      }),
    byRange: (target, range, limit) =>
      plans.reading(target, async (plan) => {
        const { byRange, fitting } = readerOf(plan);
        const rows = await rowsOf(
          db,
          plan,
          `${byRange} ${pageSql(plan, range, Math.min(limit, fitting))}`,
        );
        const last = rows?.at(-1)?.[0] ?? undefined;
        return rows && { ...pack(plan, rows), last: last && keyFrom(last, plan.key.length) };
      }),
  };
}
