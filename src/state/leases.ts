import type { Stamp } from '../model/sink';
import type { Rebuild } from './connectors';
import { type Db, one } from './store';

export interface Lease {
  id: number;
  connectorId: string;
}

/** Takes a unit of work from its last holder. The caller holds the connector's lock. */
export async function insertLease(
  tx: Db,
  lease: { connectorId: string; unit: string; runId: string | null; writes: boolean },
): Promise<Lease> {
  await revokeUnit(tx, lease.connectorId, lease.unit);
  return one(
    tx.query<Lease>(
      `insert into keelsync.leases (connector_id, unit, run_id, writes) values ($1, $2, $3, $4)
       returning id, connector_id as "connectorId"`,
      [lease.connectorId, lease.unit, lease.runId, lease.writes],
    ),
  );
}

/**
 * Gives, for each lease that it renewed, whether it still holds. Renewing goes on until release, to
 * show who may still write. With `skipLocked`, one that a transaction has locked holds up no other.
 */
export async function renewLeases(
  db: Db,
  ids: number[],
  { skipLocked }: { skipLocked: boolean },
): Promise<Map<number, boolean>> {
  const renewed = await db.query<{ id: number; revoked: boolean }>(
    `update keelsync.leases set renewed_at = now() where id in (
       select id from keelsync.leases where id = any($1) for no key update ${skipLocked ? 'skip locked' : ''})
     returning id, revoked`,
    [ids],
  );
  return new Map(renewed.map(({ id, revoked }) => [id, !revoked]));
}

export async function releaseLease(db: Db, lease: Lease): Promise<void> {
  await db.query('delete from keelsync.leases where id = $1', [lease.id]);
}

/** Revokes all leases of a connector, or those of one of its runs. */
export async function revokeLeases(db: Db, connectorId: string, runId?: string): Promise<void> {
  await db.query(
    `update keelsync.leases set revoked = true
     where connector_id = $1 and not revoked and ($2::uuid is null or run_id = $2)`,
    [connectorId, runId ?? null],
  );
}

/** Sends every other writer of the connector back to its checkpoint. */
export async function revokeOtherWriters(db: Db, lease: Lease): Promise<void> {
  await db.query(
    `update keelsync.leases set revoked = true
     where connector_id = $2 and id <> $1 and writes and not revoked`,
    [lease.id, lease.connectorId],
  );
}

export async function revokeUnit(db: Db, connectorId: string, unit: string): Promise<void> {
  await db.query(
    'update keelsync.leases set revoked = true where connector_id = $1 and unit = $2 and not revoked',
    [connectorId, unit],
  );
}

/** Whether a writer whose lease was revoked is still alive and has not let go of it. */
export async function hasLingeringWriter(db: Db, connectorId: string): Promise<boolean> {
  const rows = await db.query(
    `select from keelsync.leases
     where connector_id = $1 and revoked and writes and renewed_at > now() - interval '4 seconds'`,
    [connectorId],
  );
  return rows.length > 0;
}

export interface Fenced {
  hasDeadLetters: boolean;
  hasHolds: boolean;
}

/** Null if the lease is lost. Otherwise it cannot be revoked before the transaction ends. */
export async function fence(tx: Db, lease: Lease): Promise<Fenced | null> {
  const [row] = await tx.query<Fenced>(
    `select exists (select from keelsync.dead_letters where connector_id = $2) as "hasDeadLetters",
            exists (select from keelsync.held where connector_id = $2) as "hasHolds"
     from keelsync.leases where id = $1 and not revoked for share`,
    [lease.id, lease.connectorId],
  );
  return row ?? null;
}

/**
 * A stamp above `floor` and every earlier one, or null if the lease is lost. It comes with the
 * rebuild that its write must also go to, so no writer can miss the start of one.
 */
export async function takeStamp(
  db: Db,
  lease: Lease,
  floor: Stamp,
): Promise<{ stamp: Stamp; mirror: Rebuild | null } | null> {
  const [row] = await db.query<{ stamp: string; mirror: Rebuild | null }>(
    `update keelsync.stamps
     set stamp = greatest(stamp + 1, $3::bigint + 1,
                          (extract(epoch from clock_timestamp()) * 1000000)::bigint)
     where connector_id = $2 and exists (select from keelsync.leases where id = $1 and not revoked)
     returning stamp::text, mirror`,
    [lease.id, lease.connectorId, floor.toString()],
  );
  return row ? { stamp: BigInt(row.stamp), mirror: row.mirror } : null;
}

export async function setMirror(
  db: Db,
  connectorId: string,
  mirror: Rebuild | null,
): Promise<void> {
  await db.query('update keelsync.stamps set mirror = $2 where connector_id = $1', [
    connectorId,
    mirror,
  ]);
}

/**
 * The connectors that should stream, and whose stream nobody has renewed a lease on for this long.
 * `lease` is the one that a silent worker left behind, if any.
 */
export function listSilentStreams(
  db: Db,
  ms: number,
): Promise<{ name: string; lease: number | null }[]> {
  return db.query(
    `select name, l.id as lease from keelsync.connectors c
     join keelsync.cursors on cursors.connector_id = c.id
     left join keelsync.leases l on l.connector_id = c.id and unit = 'stream' and not revoked
     where desired = 'running' and (l.id is null or renewed_at < now() - $1 * interval '1 ms')`,
    [ms],
  );
}
