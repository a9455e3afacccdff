import type { Fault } from '../model/errors';
import type { TargetKey } from './ledger';
import type { Db } from './store';

/**
 * - `fault`: a survey found that the source cannot serve the target, so it is set aside.
 * - `unread`: a run could not read it, so it is set aside until the next survey.
 * - `stall`: the stream cannot read it now, and its keys wait in the queue.
 * - `misfit`: its index gives wrong answers until it is rebuilt.
 * - `advice`: its index would gain from a rebuild.
 */
export type ConditionKind = 'fault' | 'unread' | 'stall' | 'misfit' | 'advice';

export interface TargetCondition extends TargetKey, Fault {
  kind: ConditionKind;
  since: Date;
  /** Seconds since it was last seen to hold. */
  age: number;
}

export const setsAside = ({ kind }: TargetCondition): boolean =>
  kind === 'fault' || kind === 'unread';

/** Of one connector, or of all. A target that could never be surveyed may have one too. */
export function listTargetConditions(db: Db, connectorId?: string): Promise<TargetCondition[]> {
  return db.query<TargetCondition>(
    `select connector_id as "connectorId", target, kind, problem, lasting, since,
       extract(epoch from clock_timestamp() - seen_at)::float8 as age
     from keelsync.target_conditions where $1::text is null or connector_id = $1
     order by target, kind`,
    [connectorId ?? null],
  );
}

export async function saveTargetCondition(
  db: Db,
  of: TargetKey,
  kind: ConditionKind,
  { problem, lasting }: Fault,
): Promise<void> {
  await db.query(
    `insert into keelsync.target_conditions (connector_id, target, kind, problem, lasting)
     values ($1, $2, $3, $4, $5)
     on conflict (connector_id, target, kind) do update set problem = $4, lasting = $5, seen_at = now()`,
    [of.connectorId, of.target, kind, problem, lasting],
  );
}

export async function endTargetCondition(
  db: Db,
  of: TargetKey,
  kind: ConditionKind,
): Promise<void> {
  await db.query(
    'delete from keelsync.target_conditions where connector_id = $1 and target = $2 and kind = $3',
    [of.connectorId, of.target, kind],
  );
}
