// Keeps the plans of a Postgres source, and says whose fault a failed read is.

import { messageOf, problemOf } from '../../../model/errors';
import { schemaChanged, tableFault } from '../../sql/errors';
import * as sql from '../../sql/plans';
import type { Database } from '../database';
import { isLockTimeout, isRowError, isStatementError, sqlState, tableLocked } from '../errors';
import type { Table } from './catalog';
import { type Plan, tryPlans } from './plan';
import { targetOf } from './target';

export type Plans = sql.Plans<Table>;

function plannerOf(db: Database): sql.Planner<Table> {
  return {
    tryPlans: (wanted) => tryPlans(db, wanted),
    targetOf,
    explainFailure: (plan, error) => explainFailure(db, plan, error),
  };
}

export function isOutdated(db: Database, plan: Plan): Promise<boolean> {
  return sql.isOutdated(plannerOf(db), plan);
}

/** What to throw for a failed statement that was built from `plan`. */
export async function explainFailure(db: Database, plan: Plan, error: unknown): Promise<unknown> {
  const { name } = plan;
  const { cause } = error as Error;
  if (isLockTimeout(error)) return tableLocked(name, cause);
  const denied = sqlState(error) === '42501';
  if (!denied && !isStatementError(error) && !isRowError(error)) return error;
  if (await isOutdated(db, plan)) return schemaChanged(name, cause);
  if (!denied) return sql.unreadable(plan, cause, isStatementError(error));
  const message = `${name} cannot be read: ${messageOf(cause)}`;
  return tableFault('operator', { ...problemOf(error), message });
}

export function openPlans(db: Database, wanted: sql.Wanted): Plans {
  return sql.keepPlans(plannerOf(db), wanted);
}
