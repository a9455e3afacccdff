import { hashOf } from '../model/digest';
import type { Ref } from '../model/ids';
import type { TargetKey } from './ledger';
import { type Db, one } from './store';

/** A key that the stream owes a refresh, or a fan-out whose keys it has yet to find. */
export interface Queued extends Ref {
  /** Rises when the entry is queued again, so that work which began earlier does not settle it. */
  seq: number;
  target: string;
  /** Then `key` is the source's token. */
  fanOut: boolean;
}

const OWE = `insert into keelsync.queue as q (connector_id, target, fan_out, owed_since, id, key)
  select distinct on (id) $1, $2, $3::boolean,
    coalesce((select min(owed_since) from keelsync.queue where connector_id = $1 and target = $2
              and fan_out and id = any($6)), now()), id, key
  from unnest($4::text[] collate "C", $5::text[]) as ref(id, key) order by id
  on conflict (connector_id, target, fan_out, id) do update
  set seq = excluded.seq, owed_since = least(q.owed_since, excluded.owed_since),
    again_since = least(q.again_since, excluded.owed_since)`;

async function owe(
  db: Db,
  of: TargetKey,
  fanOut: boolean,
  refs: Ref[],
  causes: Ref[],
): Promise<void> {
  if (refs.length === 0) return;
  const ids = (some: Ref[]): string[] => some.map(({ id }) => id);
  const keys = refs.map(({ key }) => key);
  await db.query(OWE, [of.connectorId, of.target, fanOut, ids(refs), keys, ids(causes)]);
}

/** Each key waits once. Keys that come from queued fan-outs have been owed since those were. */
export function enqueue(db: Db, of: TargetKey, refs: Ref[], fanOuts: Ref[] = []): Promise<void> {
  return owe(db, of, false, refs, fanOuts);
}

export function enqueueFanOuts(db: Db, of: TargetKey, tokens: string[]): Promise<void> {
  return owe(
    db,
    of,
    true,
    tokens.map((key) => ({ id: hashOf(key), key })),
    [],
  );
}

/** What these targets have been owed longest. */
export function pageQueue(
  db: Db,
  connectorId: string,
  targets: string[],
  limit: number,
): Promise<Queued[]> {
  return db.query(
    `select seq, target, id, key, fan_out as "fanOut" from keelsync.queue
     where connector_id = $1 and target = any($2) order by owed_since limit $3`,
    [connectorId, targets, limit],
  );
}

/** An entry that was queued again meanwhile stays, and counts as owed since then. */
export async function dequeue(db: Db, of: TargetKey, done: Queued[]): Promise<void> {
  if (done.length === 0) return;
  await db.query(
    `with done as (select * from unnest($3::int8[], $4::boolean[], $5::text[]) as d(seq, fan_out, id)),
     held as (
       select q.seq, q.seq = done.seq as settled from keelsync.queue q join done using (fan_out, id)
       where connector_id = $1 and target = $2 order by q.id collate "C" for update of q),
     gone as (
       delete from keelsync.queue where connector_id = $1 and seq in (select seq from held where settled))
     update keelsync.queue set owed_since = coalesce(again_since, owed_since), again_since = null
     where connector_id = $1 and seq in (select seq from held where not settled)`,
    [
      of.connectorId,
      of.target,
      done.map(({ seq }) => seq),
      done.map(({ fanOut }) => fanOut),
      done.map(({ id }) => id),
    ],
  );
}

export async function clearQueue(db: Db, of: TargetKey): Promise<void> {
  await db.query('delete from keelsync.queue where connector_id = $1 and target = $2', [
    of.connectorId,
    of.target,
  ]);
}

/** Returns a test of whether all that is owed now has been done. */
export async function watchQueue(db: Db, connectorId: string): Promise<() => Promise<boolean>> {
  const { now } = await one(
    db.query<{ now: string }>('select extract(epoch from clock_timestamp())::text as now'),
  );
  return async () => {
    const owed = await db.query(
      'select 1 from keelsync.queue where connector_id = $1 and owed_since <= to_timestamp($2) limit 1',
      [connectorId, now],
    );
    return owed.length === 0;
  };
}

/** By connector id: for how many seconds its oldest entry has been owed. */
export async function queueAges(db: Db): Promise<Map<string, number>> {
  const rows = await db.query<{ id: string; age: number | null }>(
    `select id, extract(epoch from now() - (select min(owed_since) from keelsync.queue where connector_id = c.id))::float8 as age
     from keelsync.connectors c`,
  );
  return new Map(rows.map(({ id, age }) => [id, age ?? 0]));
}
