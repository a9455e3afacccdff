// The pages of a crawl that no link leads to any more. They count as gone, whatever their server answers.

import type { TargetKey } from './ledger';
import type { Db } from './store';

/**
 * Marks the documents that a finished crawl did not reach. A page that has just failed, and whose
 * links were never seen, may lead to any of them, so such a crawl marks none.
 */
export async function markUnlinked(
  db: Db,
  of: TargetKey,
  seenId: number,
  runId: string,
): Promise<void> {
  const reached = 'exists (select from keelsync.staged s where set_id = $3 and s.id = l.id)';
  await db.query(
    `update keelsync.ledger l set unlinked = not unlinked
     where connector_id = $1 and target = $2 and unlinked = ${reached} and (unlinked or not exists (
       select from keelsync.dead_letters d
       join keelsync.staged s on s.set_id = $3 and s.id = d.id and not s.gone
       left join keelsync.ledger k on (k.connector_id, k.target, k.id) = (d.connector_id, d.target, d.id)
       where d.connector_id = $1 and d.target = $2 and k.links is null
         and d.first_at >= (select started_at from keelsync.runs where id = $4)))`,
    [of.connectorId, of.target, seenId, runId],
  );
}

export async function findUnlinked(db: Db, of: TargetKey, ids: string[]): Promise<Set<string>> {
  if (ids.length === 0) return new Set();
  const rows = await db.query<{ id: string }>(
    'select id from keelsync.ledger where connector_id = $1 and target = $2 and id = any($3) and unlinked',
    [of.connectorId, of.target, ids],
  );
  return new Set(rows.map(({ id }) => id));
}
