import type { Ref } from '../model/ids';
import type { TargetKey } from './ledger';
import { one, type Db } from './store';

/** A key that the stream owes a refresh, beside the changes that it follows. */
export interface Queued extends Ref {
  seq: number;
  target: string;
}

export async function enqueue(db: Db, of: TargetKey, refs: Ref[]): Promise<void> {
  await db.query(
    `insert into keelsync.queue (connector_id, target, id, key)
     select $1, $2, * from unnest($3::text[], $4::text[]) on conflict do nothing`,
    [of.connectorId, of.target, refs.map((ref) => ref.id), refs.map((ref) => ref.key)],
  );
}

export function pageQueue(
  db: Db,
  connectorId: string,
  after: number,
  limit: number,
): Promise<Queued[]> {
  return db.query(
    `select seq, target, id, key from keelsync.queue
     where connector_id = $1 and seq > $2 order by seq limit $3`,
    [connectorId, after, limit],
  );
}

export async function dequeue(db: Db, connectorId: string, seqs: number[]): Promise<void> {
  if (seqs.length === 0) return;
  await db.query('delete from keelsync.queue where connector_id = $1 and seq = any($2)', [
    connectorId,
    seqs,
  ]);
}

/** The oldest and newest entry, both null when the queue is empty. */
export function queueBounds(
  db: Db,
  connectorId: string,
): Promise<{ first: number | null; last: number | null }> {
  return one(
    db.query(
      'select min(seq) as first, max(seq) as last from keelsync.queue where connector_id = $1',
      [connectorId],
    ),
  );
}
