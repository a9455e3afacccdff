// A transaction reaches the binary log, and so the stream, before the engine commits it: for a moment
// as a rule, and for as long as a semi-synchronous replica stalls. A row read in between would be
// written in its old state, and no further event would correct it.

import { setTimeout as delay } from 'node:timers/promises';
import type { Database, Session } from '../database';
import { quoteText } from '../tokens';
import { formatGtids, type Gtids } from './gtids';
import { compareOffsets, type Offset, type Place } from './position';
import { gtidsOf, logEnd, valueOf } from './server';

const LONGEST_PAUSE_MS = 250;

/** Transactions that were streamed, and that a read may not see yet. */
export interface Streamed {
  gtids: Gtids;
  /** True if one of them has no GTID. */
  anonymous: boolean;
  /** A place within the last of them. Null if there is none. */
  within: Offset | null;
}

async function until({ signal }: Database, holds: () => Promise<boolean>): Promise<void> {
  for (let pause = 1; !(await holds()); pause = Math.min(2 * pause, LONGEST_PAUSE_MS))
    await delay(pause, undefined, { signal }).catch(() => signal.throwIfAborted());
}

/** Waits until each of those that are listed now was once missing from the list. */
async function untilEachHasLeft(db: Database, list: () => Promise<string[]>): Promise<void> {
  let waiting: string[] | undefined;
  await until(db, async () => {
    const now = await list();
    waiting = waiting?.filter((one) => now.includes(one)) ?? now;
    return waiting.length === 0;
  });
}

/** It fails without the privilege PROCESS, where the list of sessions would only be short. */
export async function requireProcess(session: Session): Promise<void> {
  await session.tuples('SELECT COUNT(*) FROM information_schema.innodb_cmp');
}

/** Without GTIDs, only the state of its session shows that a transaction is between log and engine. */
async function committing(session: Session): Promise<string[]> {
  await requireProcess(session);
  const sessions = await session.tuples<(string | null)[]>('SHOW PROCESSLIST');
  return sessions.flatMap(([id, , , , command, , state, statement]) => {
    const commits =
      /handler commit|semi-sync ack|to commit/i.test(state ?? '') ||
      /^\s*(xa\s+)?commit\b/i.test(statement ?? '');
    return commits && !/dump/i.test(command ?? '') ? [String(id)] : [];
  });
}

/** MariaDB tells the place in its log up to which a snapshot sees everything. */
async function hasCommitted(db: Database, place: Offset): Promise<boolean> {
  const status = new Map(await db.tuples<[string, string]>("SHOW STATUS LIKE 'Binlog_snapshot_%'"));
  const file = status.get('Binlog_snapshot_file') ?? '';
  return (
    compareOffsets({ file, offset: Number(status.get('Binlog_snapshot_position')) }, place) >= 0
  );
}

/** Returns once these transactions have ended for every statement that starts afterwards. */
export async function awaitVisible(
  db: Database,
  { gtids, anonymous, within }: Streamed,
): Promise<void> {
  if (!within) return;
  if (await db.isMariadb()) return until(db, () => hasCommitted(db, within));
  if (anonymous) await untilEachHasLeft(db, () => db.together(committing));
  if (gtids.size === 0) return;
  const executed = `GTID_SUBSET(${quoteText(formatGtids(gtids))}, @@global.gtid_executed)`;
  await until(db, async () => (await valueOf(db, executed)) === '1');
}

/** The end of the log, once a read sees all that lies before it. */
export async function settledEnd(db: Database): Promise<Place> {
  const end = await db.together(logEnd);
  if (await db.isMariadb()) {
    await until(db, () => hasCommitted(db, end));
    return end;
  }
  if (end.gtids === undefined) {
    await untilEachHasLeft(db, () => db.together(committing));
    return end;
  }
  // A session owns its GTID from the moment that it writes the log until its engine has committed.
  await untilEachHasLeft(db, async () => {
    const owned = (await valueOf(db, '@@global.gtid_owned')) ?? '';
    return [...owned.matchAll(/\d+#\d+/g)].map(([one]) => one);
  });
  // Only now do the GTIDs include all that lies before the offset.
  return { ...end, gtids: await db.together(gtidsOf) };
}
