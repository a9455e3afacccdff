// What workers last saw of each link between a source and its sink.

import type { Problem } from '../model/errors';
import type { Db } from './store';

/** `round` is not a link: it records when a worker last set out to look at the others. */
export type LinkName = 'round' | 'temporal' | 'schedule' | 'source' | 'sink' | 'watch';

export interface Link {
  connectorId: string;
  link: LinkName;
  /** Null if it worked. */
  problem: Problem | null;
  /** What the next look compares with. */
  memo: string | null;
  /** Seconds since it was seen. */
  age: number;
}

export function listLinks(db: Db, connectorId?: string): Promise<Link[]> {
  return db.query<Link>(
    `select connector_id as "connectorId", link, problem, memo, extract(epoch from now() - seen_at)::float8 as age
     from keelsync.links where $1::text is null or connector_id = $1 order by link`,
    [connectorId ?? null],
  );
}

export async function saveLink(
  db: Db,
  connectorId: string,
  link: LinkName,
  problem: Problem | null,
  memo?: string,
): Promise<void> {
  await db.query(
    `insert into keelsync.links as l (connector_id, link, problem, memo) values ($1, $2, $3, $4)
     on conflict (connector_id, link) do update set problem = $3, memo = coalesce($4, l.memo), seen_at = now()`,
    [connectorId, link, problem, memo ?? null],
  );
}

/** True for one worker in each period, which then looks at the connector's links. */
export async function claimRound(db: Db, connectorId: string, periodMs: number): Promise<boolean> {
  const claimed = await db.query(
    `insert into keelsync.links as l (connector_id, link) values ($1, 'round')
     on conflict (connector_id, link) do update set seen_at = now()
     where l.seen_at < now() - $2 * interval '1 ms' returning 1`,
    [connectorId, periodMs],
  );
  return claimed.length > 0;
}

/** What was seen before a pause says nothing about the time after it. */
export async function forgetAdapterLinks(db: Db, connectorId: string): Promise<void> {
  await db.query(
    `delete from keelsync.links where connector_id = $1 and link in ('source', 'sink')`,
    [connectorId],
  );
}

export async function forgetLink(db: Db, connectorId: string, link: LinkName): Promise<void> {
  await db.query('delete from keelsync.links where connector_id = $1 and link = $2', [
    connectorId,
    link,
  ]);
}
