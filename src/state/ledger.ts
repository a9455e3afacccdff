import { type Digest, RANGE_SHIFT } from '../model/digest';
import type { Ref } from '../model/ids';
import type { Stamp } from '../model/sink';
import type { Key } from '../model/target';
import { type Db, one } from './store';

export interface TargetKey {
  connectorId: string;
  target: string;
}

/** What the last accepted write of a document was made from. */
export interface LedgerEntry {
  version: string | null;
  rawHash: string | null;
  /** Null until a write of this document has been accepted. */
  contentHash: string | null;
  bodyHash: string | null;
  bucket: number | null;
  hash: number | null;
  intervalMs: number | null;
  links: Key[] | null;
  /** Of the document's rule, if it has one, or a value of `WITHHELD`. */
  ruleHash?: string | null;
}

/** What stands for the rule of a document that fewer may find than its source last allowed. */
export const WITHHELD = { hidden: 'hidden', narrowed: 'narrowed' };

export interface LedgerRow extends LedgerEntry {
  /** The sink may hold anything under this id, so no check may be skipped. */
  dirty: boolean;
  due: boolean;
}

/** A ledger row `l` as one JSON value, in the shape of `LedgerRow`. */
export const LEDGER_ROW = `json_build_object('version', l.version, 'rawHash', l.raw_hash,
  'contentHash', l.content_hash, 'bodyHash', l.body_hash, 'bucket', l.bucket, 'hash', l.hash,
  'intervalMs', l.interval_ms, 'links', l.links, 'ruleHash', l.rule_hash, 'dirty', l.dirty,
  'due', coalesce(l.next_check_at <= now(), true))`;

const OF_TARGET = 'l.connector_id = $1 and l.target = $2';

/** Postgres cannot store NUL. The id spells it out, so such a key is parsed from there. */
export function storableKey(key: Key | null): Key | null {
  return key?.includes('\0') ? null : key;
}

export async function lookUp(
  db: Db,
  of: TargetKey,
  ids: string[],
): Promise<Map<string, LedgerRow>> {
  const rows = await db.query<{ id: string; known: LedgerRow }>(
    `select id, ${LEDGER_ROW} as known from keelsync.ledger l where ${OF_TARGET} and id = any($3)`,
    [of.connectorId, of.target, ids],
  );
  return new Map(rows.map((row) => [row.id, row.known]));
}

export async function markDirty(db: Db, of: TargetKey, refs: Ref[], stamp: Stamp): Promise<void> {
  await db.query(
    `insert into keelsync.ledger as l (connector_id, target, id, key, dirty, stamp)
     select $1, $2, id, key, true, $5 from unnest($3::text[], $4::text[]) as r (id, key) order by id
     on conflict (connector_id, target, id) do update set dirty = true, stamp = greatest(l.stamp, $5)`,
    [
      of.connectorId,
      of.target,
      refs.map((ref) => ref.id),
      refs.map((ref) => storableKey(ref.key)),
      stamp.toString(),
    ],
  );
}

/**
 * With a stamp, an entry cleans the row that this stamp made dirty. Without one, nothing was
 * written, and it updates only a clean row of the same content.
 */
export async function saveEntries(
  db: Db,
  of: TargetKey,
  entries: (LedgerEntry & { id: string; stamp: string | null })[],
): Promise<void> {
  if (entries.length === 0) return;
  await db.query(
    `insert into keelsync.ledger as l (connector_id, target, id, dirty, stamp, version, raw_hash,
       content_hash, body_hash, bucket, hash, interval_ms, links, rule_hash, fetched_at, next_check_at)
     select $1, $2, id, true, coalesce(stamp, 0), version, "rawHash", "contentHash", "bodyHash",
       bucket, hash, "intervalMs", links, "ruleHash", now(), now() + "intervalMs" * interval '1 ms'
     from json_to_recordset($3) as e (id text, stamp bigint, version text, "rawHash" text,
       "contentHash" text, "bodyHash" text, bucket bigint, hash bigint, "intervalMs" float8, links text[],
       "ruleHash" text)
     order by id
     on conflict (connector_id, target, id) do update
     set (dirty, version, raw_hash, content_hash, body_hash, bucket, hash, interval_ms, links,
          rule_hash, fetched_at, next_check_at)
         = (false, excluded.version, excluded.raw_hash, excluded.content_hash, excluded.body_hash,
          excluded.bucket, excluded.hash, excluded.interval_ms, excluded.links,
            excluded.rule_hash, now(), excluded.next_check_at)
     where case when excluded.stamp = 0 then not l.dirty and l.content_hash = excluded.content_hash
                else l.stamp = excluded.stamp end`,
    [of.connectorId, of.target, JSON.stringify(entries)],
  );
}

/** A row that a later stamp made dirty stays. */
export async function removeEntries(
  db: Db,
  of: TargetKey,
  entries: { id: string; stamp: Stamp }[],
): Promise<void> {
  if (entries.length === 0) return;
  await db.query(
    `delete from keelsync.ledger l where ${OF_TARGET} and id = any($3)
       and stamp = ($4::jsonb ->> id)::bigint`,
    [
      of.connectorId,
      of.target,
      entries.map((entry) => entry.id),
      Object.fromEntries(entries.map((entry) => [entry.id, entry.stamp.toString()])),
    ],
  );
}

/**
 * Makes the next scan read these items, or all, whatever their version and next check. With
 * `keepRaw`, it still parses only those whose bytes have changed.
 */
export async function forgetVersions(
  db: Db,
  of: TargetKey,
  { ids, keepRaw = false }: { ids?: string[]; keepRaw?: boolean },
): Promise<void> {
  if (ids?.length === 0) return;
  await db.query(
    `update keelsync.ledger l set version = null, next_check_at = null,
       raw_hash = case when $4 then raw_hash end
     where ${OF_TARGET} and ($3::text[] is null or id = any($3))`,
    [of.connectorId, of.target, ids ?? null, keepRaw],
  );
}

export async function markAllDirty(db: Db, of: TargetKey): Promise<void> {
  await db.query(
    `update keelsync.ledger l set dirty = true, stamp = stamp + 1 where ${OF_TARGET}`,
    [of.connectorId, of.target],
  );
}

export async function deleteLedger(db: Db, of: TargetKey): Promise<void> {
  await db.query(`delete from keelsync.ledger l where ${OF_TARGET}`, [of.connectorId, of.target]);
}

export async function countLedger(db: Db, of: TargetKey): Promise<number> {
  const { count } = await one(
    db.query<{ count: number }>(`select count(*) from keelsync.ledger l where ${OF_TARGET}`, [
      of.connectorId,
      of.target,
    ]),
  );
  return count;
}

export function pageLedger(db: Db, of: TargetKey, after: string, limit: number): Promise<Ref[]> {
  return db.query(
    `select id, key from keelsync.ledger l where ${OF_TARGET} and id > $3 order by id limit $4`,
    [of.connectorId, of.target, after, limit],
  );
}

/** The documents that a reader may still find, and that are not in the staged set `except`. */
export function pageFindable(
  db: Db,
  of: TargetKey,
  page: { after: string; limit: number; except: number | null; onlyHeld?: boolean },
): Promise<Ref[]> {
  return db.query(
    `select id, key from keelsync.ledger l where ${OF_TARGET} and id > $3
       and (dirty or rule_hash is distinct from $6)
       and not exists (select from keelsync.staged s where set_id = $5 and s.id = l.id offset 0)
       ${page.onlyHeld ? 'and id in (select id from keelsync.held where connector_id = $1 and target = $2)' : ''}
     order by id limit $4`,
    [of.connectorId, of.target, page.after, page.limit, page.except, WITHHELD.hidden],
  );
}

export function ledgerDigests(db: Db, of: TargetKey): Promise<Digest[]> {
  return db.query(
    `select bucket >> ${RANGE_SHIFT} as range, count(*), sum(bucket)::bigint as "bucketSum",
       sum(hash)::bigint as "hashSum"
     from keelsync.ledger l where ${OF_TARGET} and bucket is not null group by 1`,
    [of.connectorId, of.target],
  );
}
