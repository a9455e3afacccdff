// Reads documents by their keys.

import type { PackedRecords } from '../../../model/batch';
import { messageOf } from '../../../model/errors';
import type { ReadResult, Source } from '../../../model/source';
import type { Key } from '../../../model/target';
import { idOf, mayBeId } from '../bson/keys';
import { isQueryError } from '../errors';
import type { Plan } from '../plans';
import { type Find, keysOf, matching, ONLY_KEYS, requireValidQuery, shaped } from './find';
import { pack, PAGE_BYTES, unpack } from './records';

/** The `_id`s of the first keys, as many as fit a command. */
function idsOf(keys: Iterable<Key>): unknown[] {
  const ids: unknown[] = [];
  let characters = 0;
  for (const key of keys) {
    const id = idOf(key);
    if (id !== undefined) ids.push(id);
    if ((characters += key.length) > PAGE_BYTES / 4) break;
  }
  return ids;
}

/** Some of the documents that have one of `keys`, or a key that the collection's collation takes for it. */
async function findSome(
  find: Find,
  plan: Plan,
  ids: unknown[],
  strangers: unknown[] = [],
): Promise<PackedRecords> {
  const among = { _id: { $in: ids, ...(strangers.length > 0 && { $nin: strangers }) } };
  // One more than was asked for shows a view that repeats an _id.
  const limit = Math.min(ids.length, plan.fitting) + 1;
  return pack(plan, await find({ filter: matching(among, plan.filter), ...shaped(plan), limit }));
}

/** Null where only `readKeys` can tell the documents' fates apart. */
export async function packKeys(find: Find, plan: Plan, keys: Key[]): Promise<PackedRecords | null> {
  const records = await findSome(find, plan, idsOf(keys)).catch((error: unknown) => {
    if (isQueryError(error)) return null;
    throw error;
  });
  const unread = new Set(keys);
  return records?.keys.every((key) => unread.delete(key))
    ? { ...records, unread: [...unread] }
    : null;
}

/** A key is gone only once a query for it has come back empty, since any other reply may be cut short. */
export async function readKeys(find: Find, plan: Plan, keys: Key[]): Promise<ReadResult[]> {
  const results = new Map<Key, ReadResult>();
  const fail = (key: Key, reason: string): void =>
    void results.set(key, { key, status: 'failed', reason });
  let bytes = 0;

  async function readAll(wanted: Key[]): Promise<void> {
    const open = new Set(wanted.filter((key) => !results.has(key)));
    const strangers = new Set<Key>();
    while (open.size > 0 && bytes < PAGE_BYTES) {
      const ids = idsOf(open);
      const records = await findSome(find, plan, ids, [...strangers].map(idOf));
      bytes += records.bodies.length;
      const before = strangers.size - open.size;
      const seen = new Set<Key>();
      for (const item of unpack(records)) {
        if (seen.has(item.key) && results.has(item.key))
          fail(item.key, 'the view has several documents with this _id');
        else if (open.delete(item.key)) results.set(item.key, item);
        else strangers.add(item.key);
        seen.add(item.key);
      }
      if (strangers.size - open.size > before) continue;
      for (const key of [...open].slice(0, ids.length)) {
        results.set(key, { key, status: 'gone' });
        open.delete(key);
      }
    }
  }

  /** Halves the keys until it has those on which the filter or the projection fails. */
  async function sift(wanted: Key[], checked: boolean): Promise<void> {
    try {
      await readAll(wanted);
    } catch (error) {
      if (!isQueryError(error)) throw error;
      if (!checked) await requireValidQuery(find, plan);
      const half = Math.ceil(wanted.length / 2);
      if (wanted.length === 1)
        return fail(wanted[0] as Key, `its filter or project fails on it: ${messageOf(error)}`);
      await sift(wanted.slice(0, half), true);
      await sift(wanted.slice(half), true);
    }
  }

  for (const key of keys) {
    if (idOf(key) !== undefined) continue;
    if (mayBeId(key)) fail(key, 'its _id holds a date or bytes that the driver cannot ask for');
    else results.set(key, { key, status: 'gone' });
  }
  await sift(keys, false);
  return keys.map((key) => results.get(key) ?? { key, status: 'postponed' });
}

export async function whyExcluded(
  find: Find,
  plan: Plan,
  key: Key,
): ReturnType<NonNullable<Source['whyExcluded']>> {
  const { filter, place } = plan.config;
  if (!plan.filter) return null;
  const query = { filter: { _id: { $in: idsOf([key]) } }, projection: ONLY_KEYS, limit: 1 };
  if (!keysOf(plan, await find(query)).includes(key)) return null;
  return {
    reason: `the document exists, and does not match the collection's filter: ${JSON.stringify(filter)}`,
    remedy: `To index it, change the document or ${place}.filter.`,
  };
}
