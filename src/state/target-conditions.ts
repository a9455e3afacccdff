import type { Problem } from '../model/errors';
import type { TargetKey } from './ledger';
import type { Db } from './store';

/**
 * - `fault`: the target cannot be read or written, and its work waits while the others go on.
 * - `misfit`: its index gives wrong answers until it is rebuilt.
 * - `advice`: its index is right, and would gain from a rebuild.
 */
export type ConditionKind = 'fault' | 'misfit' | 'advice';

export interface TargetCondition extends TargetKey {
  kind: ConditionKind;
  problem: Problem;
  since: Date;
}

/** Of one connector, or of all. A target that could never be surveyed may have one too. */
export function listTargetConditions(db: Db, connectorId?: string): Promise<TargetCondition[]> {
  return db.query<TargetCondition>(
    `select connector_id as "connectorId", target, kind, problem, since
     from keelsync.target_conditions where $1::text is null or connector_id = $1
     order by target, kind`,
    [connectorId ?? null],
  );
}

/** Records a condition, or with null its end. */
export async function saveTargetCondition(
  db: Db,
  of: TargetKey,
  kind: ConditionKind,
  problem: Problem | null,
): Promise<void> {
  const key = [of.connectorId, of.target, kind];
  await (problem
    ? db.query(
        `insert into keelsync.target_conditions as c (connector_id, target, kind, problem)
         values ($1, $2, $3, $4)
         on conflict (connector_id, target, kind) do update set problem = $4 where c.problem <> $4`,
        [...key, problem],
      )
    : db.query(
        `delete from keelsync.target_conditions
         where connector_id = $1 and target = $2 and kind = $3`,
        key,
      ));
}
