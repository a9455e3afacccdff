/**
 * A commit reaches the log, and so the stream, before queries can see it: for a moment as a rule,
 * and for as long as a synchronous standby stalls. A row read in between would be written in its
 * old state, and no further event would correct it.
 */
import { setTimeout as delay } from 'node:timers/promises';
import type { Database } from '../database';

const LONGEST_PAUSE_MS = 250;

/**
 * `snapshot` is `xmin:xmax:running,...` in 64 bits, while the stream's ids have 32. Postgres keeps
 * all live ids within 2^31 of each other, so their signed 32-bit difference orders them.
 */
export function seesAll(snapshot: string, xids: Iterable<number>): boolean {
  const narrow = (xid: string): number => Number(BigInt.asUintN(32, BigInt(xid)));
  const [, xmax = '', list = ''] = snapshot.split(':');
  const next = narrow(xmax);
  const running = new Set(list === '' ? [] : list.split(',').map(narrow));
  for (const xid of xids) if (((xid - next) | 0) >= 0 || running.has(xid)) return false;
  return true;
}

/** Returns once these transactions have ended for every statement that starts afterwards. */
export async function awaitVisible(
  db: Database,
  xids: ReadonlySet<number>,
  whileStalled?: () => Promise<void> | void,
): Promise<void> {
  if (xids.size === 0) return;
  for (let pause = 1; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    const { snapshot } = await db.one<{ snapshot: string }>(
      'SELECT pg_current_snapshot()::text AS snapshot',
    );
    if (seesAll(snapshot, xids)) return;
    if (pause === LONGEST_PAUSE_MS) await whileStalled?.();
    await delay(pause);
  }
}

/** The transactions of this database that have written and are not visible yet. */
export async function openWriters(db: Database, olderThan?: string): Promise<Set<number>> {
  const rows = await db.query<{ xid: number }>(
    `SELECT xid::text::float8 AS xid FROM (
       SELECT backend_xid FROM pg_stat_activity WHERE datname = current_database()
       UNION ALL SELECT transaction FROM pg_prepared_xacts WHERE database = current_database()
     ) writers(xid) WHERE xid IS NOT NULL AND ($1::xid IS NULL OR age(xid) > age($1::xid))`,
    [olderThan ?? null],
  );
  return new Set(rows.map(({ xid }) => xid));
}
