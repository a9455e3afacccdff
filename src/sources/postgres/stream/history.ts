/** Tells whether the server's log is still the one that a position was taken from. */
import { KeelsyncError } from '../../../model/errors';
import type { Session } from '../database';
import type { Lsn, Place } from './position';

const WENT_BACK = 'the server has gone back in time, as when it is restored from a copy';

export interface LogEnd {
  timeline: number;
  flushed: Lsn;
}

/** A standby has no log of its own. */
export async function findLogEnd(db: Session): Promise<LogEnd | undefined> {
  const [end] = await db.query<{ file: string; flushed: string }>(
    `SELECT pg_walfile_name(pg_current_wal_lsn()) AS file,
       pg_current_wal_flush_lsn() - '0/0' AS flushed WHERE NOT pg_is_in_recovery()`,
  );
  return end && { timeline: parseInt(end.file.slice(0, 8), 16), flushed: BigInt(end.flushed) };
}

export async function requireLogEnd(db: Session): Promise<LogEnd> {
  const end = await findLogEnd(db);
  if (end) return end;
  throw new KeelsyncError('operator', {
    code: 'READ_REPLICA',
    message: 'the server is a standby',
    remedy: 'Point source.url at the primary, or promote this server.',
  });
}

/** Why the log cannot continue `place`, as far as that shows without decoding it. */
export function divergence(place: Place, end: LogEnd): string | undefined {
  if (place.timeline !== undefined && place.timeline !== end.timeline) {
    return `the server went from timeline ${place.timeline} to ${end.timeline}, as in a failover or a recovery`;
  }
  return end.flushed < place.lsn ? WENT_BACK : undefined;
}

export function cursorLost(reason: string): KeelsyncError {
  return new KeelsyncError('operator', {
    code: 'CURSOR_LOST',
    message: reason,
    remedy: 'The connector must be bootstrapped again.',
  });
}

export interface Commit {
  /** Where the commit record begins. */
  lsn: Lsn;
  time: bigint;
}

/** Each method throws if the replayed log is not the one that was streamed before. */
export interface Proof {
  /** A transaction from before the position holds a published change. */
  replayed(commit: Commit): void;
  /** The replay has reached the position. */
  finish(): void;
}

/**
 * A feed starts at the position's anchor. The server sends nothing from before the slot's
 * `confirmed` place, but a slot that was confirmed past the anchor has the anchor in its history.
 */
export function proofOf(from: Place, confirmed: Lsn): Proof {
  let awaited = from.anchorTime !== undefined && confirmed <= from.anchor;
  return {
    replayed({ lsn, time }) {
      if (lsn !== from.anchor || time !== from.anchorTime) throw cursorLost(WENT_BACK);
      awaited = false;
    },
    finish() {
      if (awaited) throw cursorLost(WENT_BACK);
    },
  };
}
