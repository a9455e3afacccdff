import { setTimeout as delay } from 'node:timers/promises';
import type { CursorState, Position } from '../../../model/change-stream';
import type { KeelsyncError } from '../../../model/errors';
import { configError } from '../../sql/errors';
import type { Database } from '../database';
import { sqlState } from '../errors';
import { cursorLost, divergence, findLogEnd, requireLogEnd } from './history';
import type { StreamNames } from './names';
import { type Lsn, placeOf, positionOf } from './position';
import { awaitVisible, openWriters } from './visibility';

const IN_USE = '55006';
const RELEASE_MS = 30_000;

interface Slot {
  ours: boolean;
  lost: boolean;
  /** Why it was invalidated, which Postgres tells from 17 on. */
  cause: string | null;
  /** Null while the slot is being created. */
  position: string | null;
  retainedBytes: number | null;
}

async function findSlot(db: Database, name: string): Promise<Slot | undefined> {
  const [slot] = await db.query<Slot>(
    `SELECT coalesce(plugin = 'pgoutput' AND database = current_database(), false) AS ours,
       wal_status = 'lost' AS lost, to_jsonb(s) ->> 'invalidation_reason' AS cause,
       confirmed_flush_lsn - '0/0' AS position,
       CASE WHEN NOT pg_is_in_recovery() THEN (pg_current_wal_lsn() - restart_lsn)::float8 END
         AS "retainedBytes"
     FROM pg_replication_slots s WHERE slot_name = $1`,
    [name],
  );
  return slot;
}

export type SlotState = Required<CursorState>;

export async function inspectSlot(db: Database, name: string): Promise<SlotState> {
  const slot = await findSlot(db, name);
  if (!slot) return { status: 'absent' };
  if (!slot.ours) {
    throw configError(
      'SLOT_FOREIGN',
      `the replication slot ${name} is not a pgoutput slot of this database`,
      `Set source.slot to another name or, if nothing uses it, run SELECT pg_drop_replication_slot('${name}');`,
    );
  }
  if (slot.lost) {
    const cause = slot.cause === null ? '' : ` (${slot.cause})`;
    return { status: 'lost', reason: `the slot ${name} has lost the WAL that it needs${cause}` };
  }
  if (slot.position === null) return { status: 'absent' };
  const retainedBytes = Math.max(0, slot.retainedBytes ?? 0);
  return { status: 'present', position: slot.position, retainedBytes };
}

export async function inspectCursor(
  db: Database,
  name: string,
  recorded?: Position,
): Promise<CursorState> {
  const end = recorded === undefined ? undefined : await findLogEnd(db);
  const reason = end && recorded && divergence(placeOf(recorded), end);
  return reason ? { status: 'lost', reason } : inspectSlot(db, name);
}

export function slotLost(name: string, state: SlotState): KeelsyncError {
  return cursorLost(
    state.status === 'lost' ? state.reason : `the replication slot ${name} is gone`,
  );
}

/** Runs `work`, ending whoever holds the slot: an attempt that timed out still does. */
export async function seizing<T>(db: Database, name: string, work: () => Promise<T>): Promise<T> {
  const deadline = Date.now() + RELEASE_MS;
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (sqlState(error) !== IN_USE || Date.now() > deadline) throw error;
    }
    await db.query(
      `SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots
       WHERE slot_name = $1 AND database = current_database()`,
      [name],
    );
    await delay(50);
  }
}

/** A slot of that name in another database, or of another plugin, is somebody else's and stays. */
export async function dropSlot(db: Database, name: string): Promise<void> {
  try {
    await seizing(db, name, () =>
      db.query(
        `SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots
         WHERE slot_name = $1 AND database = current_database() AND plugin = 'pgoutput'`,
        [name],
      ),
    );
  } catch (error) {
    // Somebody else dropped it between our look and our call.
    if (sqlState(error) !== '42704') throw error;
  }
}

async function startOf(db: Database, { slot, ownSlot }: StreamNames): Promise<Lsn> {
  const state = await inspectSlot(db, slot);
  if (state.status === 'present' && !ownSlot) return BigInt(state.position);
  // The user's slot may be older than the publication, and cannot be decoded from back there.
  if (state.status === 'present') return (await requireLogEnd(db)).flushed;
  await dropSlot(db, slot);
  const [created] = await db.transaction('READ ONLY', async (tx) => {
    // A new slot waits for every open transaction, and blocks nobody while it does.
    await tx.query('SET LOCAL lock_timeout = 0');
    return tx.query<{ lsn: string }>(
      `SELECT lsn - '0/0' AS lsn FROM pg_create_logical_replication_slot($1, 'pgoutput')`,
      [slot],
    );
  });
  return BigInt(created?.lsn as string);
}

export async function createSlot(db: Database, names: StreamNames): Promise<Position> {
  const { timeline } = await requireLogEnd(db);
  const lsn = await startOf(db, names);
  // A commit just before the position is never streamed, and may not be visible yet.
  await awaitVisible(db, await openWriters(db));
  return positionOf({ lsn, timeline, anchor: lsn });
}

export const MARK_PREFIX = 'keelsync';

export async function markPosition(db: Database, slot: string): Promise<Position> {
  const write = async (lsn: string, values: string[]): Promise<Position> => {
    const [row] = await db.transaction('READ WRITE', (tx) =>
      tx.query<{ lsn: string }>(`SELECT ${lsn} - '0/0' AS lsn, pg_current_xact_id()`, values),
    );
    return row?.lsn as string;
  };
  try {
    return await write('pg_logical_emit_message(true, $1::text, $2::text)', [MARK_PREFIX, slot]);
  } catch (error) {
    if (sqlState(error) !== '42501') throw error;
    // Our own commit record follows this position, so even an idle server's stream passes it.
    return write('pg_current_wal_insert_lsn()', []);
  }
}
