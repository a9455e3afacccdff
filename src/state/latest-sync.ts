import { SELECT_RUNS, type RunRow } from './runs';
import type { Db } from './store';

/** The last scan that began, running or ended, whatever its outcome. */
export async function findLatestSync(db: Db, connectorId: string): Promise<RunRow | null> {
  const [row] = await db.query<RunRow>(
    `${SELECT_RUNS} where connector_id = $1 and kind = 'sync'
       and coalesce(details->>'action', 'full') = 'full' and outcome is distinct from 'skipped'
     order by started_at desc limit 1`,
    [connectorId],
  );
  return row ?? null;
}

/** How many documents the runs of a watch have deleted since a scan last judged the whole source. */
export async function countWatchedDeletions(db: Db, connectorId: string): Promise<number> {
  const [row] = await db.query<{ count: number }>(
    `select coalesce(sum(deleted), 0)::bigint as count from keelsync.runs
     where connector_id = $1 and details->>'action' = 'watch' and ended_at > (
       select coalesce(last_success_at, '-infinity') from keelsync.totals where connector_id = $1)`,
    [connectorId],
  );
  return row?.count ?? 0;
}
