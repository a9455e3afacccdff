import type { Ref } from '../model/ids';
import type { Location } from '../model/sink';
import { type Db, one } from './store';

export type HoldStatus = 'open' | 'approved' | 'rejected';

export interface Hold {
  id: string;
  status: HoldStatus;
  reason: string;
  /** How many ids it still holds. */
  count: number;
  /** How many it began with, and of how many documents. */
  size: number;
  documents: number;
  runId: string;
  createdAt: Date;
}

/** Open and rejected holds, oldest first: those that still keep ids from being deleted. */
export function listHolds(db: Db, connectorId: string): Promise<Hold[]> {
  return db.query<Hold>(
    `select id, status, reason, size, documents, run_id as "runId", created_at as "createdAt",
       (select count(*) from keelsync.held where hold_id = h.id) as count
     from keelsync.holds h
     where connector_id = $1 and status in ('open', 'rejected')
       and exists (select from keelsync.held where hold_id = h.id)
     order by created_at`,
    [connectorId],
  );
}

export async function insertHold(
  db: Db,
  connectorId: string,
  hold: Pick<Hold, 'runId' | 'reason' | 'size' | 'documents'>,
): Promise<string> {
  const { id } = await one(
    db.query<{ id: string }>(
      `insert into keelsync.holds (connector_id, run_id, reason, size, documents)
       values ($1, $2, $3, $4, $5) returning id`,
      [connectorId, hold.runId, hold.reason, hold.size, hold.documents],
    ),
  );
  return id;
}

/** Holds the items of a staged set that are gone. An id that is held already stays where it is. */
export async function holdGone(
  db: Db,
  hold: { id: string; connectorId: string },
  target: string,
  setId: number,
): Promise<void> {
  await db.query(
    `insert into keelsync.held (connector_id, target, id, key, location, hold_id)
     select $1, $2, id, key, location, $3 from keelsync.staged where set_id = $4 and gone
     on conflict do nothing`,
    [hold.connectorId, target, hold.id, setId],
  );
}

/** The ids of a target that are in open holds, and in rejected ones. */
export function countHeld(
  db: Db,
  connectorId: string,
  target: string,
): Promise<{ open: number; rejected: number }> {
  return one(
    db.query(
      `select count(*) filter (where status = 'open') as open,
              count(*) filter (where status = 'rejected') as rejected
       from keelsync.held join keelsync.holds on holds.id = hold_id
       where held.connector_id = $1 and target = $2`,
      [connectorId, target],
    ),
  );
}

export function pageHeld(
  db: Db,
  connectorId: string,
  page: { holds: string[]; target: string; after: string; limit: number },
): Promise<(Ref & { location: Location | null })[]> {
  return db.query(
    `select id, key, location from keelsync.held
     where connector_id = $1 and target = $2 and id > $3 and hold_id = any($4)
     order by id limit $5`,
    [connectorId, page.target, page.after, page.holds, page.limit],
  );
}

/** For ids that were seen again, or deleted. */
export async function releaseHeld(
  db: Db,
  connectorId: string,
  target: string,
  ids: string[],
): Promise<void> {
  await db.query(
    'delete from keelsync.held where connector_id = $1 and target = $2 and id = any($3)',
    [connectorId, target, ids],
  );
}

export async function rejectHolds(db: Db, ids: string[]): Promise<void> {
  await db.query(
    `update keelsync.holds set status = 'rejected', settled_at = now()
     where id = any($1) and status = 'open'`,
    [ids],
  );
}

/** A hold with ids that the source could not be asked about stays open. */
export async function markApproved(db: Db, ids: string[]): Promise<void> {
  await db.query(
    `update keelsync.holds h set status = 'approved', settled_at = now()
     where id = any($1) and not exists (select from keelsync.held where hold_id = h.id)`,
    [ids],
  );
}

/** Lets the next diff judge the rejected ids of a target afresh. */
export async function forgetRejections(db: Db, connectorId: string, target: string): Promise<void> {
  await db.query(
    `delete from keelsync.held using keelsync.holds
     where holds.id = hold_id and status = 'rejected' and held.connector_id = $1 and target = $2`,
    [connectorId, target],
  );
}
