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

export interface SeenLink {
  link: LinkName;
  problem: Problem | null;
  memo?: string;
}

export async function saveLinks(db: Db, connectorId: string, seen: SeenLink[]): Promise<void> {
  await db.query(
    `insert into keelsync.links as l (connector_id, link, problem, memo)
     select $1, link, problem, memo from jsonb_to_recordset($2) as seen (link text, problem jsonb, memo text)
     on conflict (connector_id, link) do update
     set problem = excluded.problem, memo = coalesce(excluded.memo, l.memo), seen_at = now()`,
    [connectorId, JSON.stringify(seen)],
  );
}

/**
 * The connectors of a worker's group whose links are due to be looked at. One worker in each period
 * gets each. The period grows by `msEach` for each connector, from `leastMs` up to `mostMs`.
 */
export async function claimRounds(
  db: Db,
  group: string | undefined,
  period: { leastMs: number; msEach: number; mostMs: number },
): Promise<string[]> {
  const claimed = await db.query<{ id: string }>(
    `with due as (
       select now() - least($4, greatest($2, count(*) * $3)) * interval '1 ms' as before
       from keelsync.connectors)
     insert into keelsync.links as l (connector_id, link)
     select id, 'round' from keelsync.connectors c
     where coalesce(config->>'workerGroup', $1) is not distinct from $1 and not exists (
       select from keelsync.links, due where connector_id = c.id and link = 'round' and seen_at >= before)
     order by id
     on conflict (connector_id, link) do update set seen_at = now()
     where l.seen_at < (select before from due) returning connector_id as id`,
    [group ?? null, period.leastMs, period.msEach, period.mostMs],
  );
  return claimed.map(({ id }) => id);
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
