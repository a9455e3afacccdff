import type { TableConfig } from '../config';
import { blameOf, KeelsyncError, messageOf } from '../../../model/errors';
import type { Target } from '../../../model/target';
import type { Database } from '../database';
import { configError, isDataError, isStatementError, schemaChanged } from '../errors';
import { loadPlans, type Plan } from './plan';
import { targetOf } from './target';

/** The plans that reads go by. Only `refresh` replaces them, so they match the last `targets()`. */
export interface Plans {
  /** As the catalog is now, leaving the ones in use alone. */
  load(): Promise<Plan[]>;
  refresh(): Promise<Plan[]>;
  of(target: Target): Promise<Plan>;
  /** Runs a read, and tells a schema that moved from a config that is wrong. */
  reading<T>(target: Target, read: (plan: Plan) => Promise<T>): Promise<T>;
}

export async function isOutdated(db: Database, plan: Plan): Promise<boolean> {
  try {
    const [before, now] = [plan, ...(await loadPlans(db, [plan.config]))].map(targetOf);
    return before?.fingerprint !== now?.fingerprint || before?.layout !== now?.layout;
  } catch (error) {
    if (blameOf(error) === 'config') return true;
    throw error;
  }
}

/** What to throw for a failed statement that was built from `plan`. */
export async function explainFailure(db: Database, plan: Plan, error: unknown): Promise<unknown> {
  if (!isStatementError(error) && !isDataError(error)) return error;
  const { name } = plan.table;
  if (await isOutdated(db, plan)) return schemaChanged(name, (error as Error).cause);
  const message = `${name} cannot be read: ${messageOf((error as Error).cause)}`;
  if (isStatementError(error)) {
    return configError('QUERY_INVALID', message, 'Correct its where, key, on or orderBy.');
  }
  return new KeelsyncError('operator', {
    code: 'ROW_UNREADABLE',
    message,
    remedy: "Correct the row, or make the table's where or the view's query accept it.",
  });
}

export function openPlans(db: Database, configs: TableConfig[]): Plans {
  let current: Plan[] | undefined;
  const load = (): Promise<Plan[]> => loadPlans(db, configs);
  const refresh = async (): Promise<Plan[]> => (current = await load());

  async function of(target: Target): Promise<Plan> {
    const plan = (current ?? (await refresh())).find(({ table }) => table.name === target.name);
    if (plan?.key.length !== target.ids.parts) throw schemaChanged(target.name);
    return plan;
  }

  return {
    load,
    refresh,
    of,
    async reading(target, read) {
      const plan = await of(target);
      try {
        return await read(plan);
      } catch (error) {
        throw await explainFailure(db, plan, error);
      }
    },
  };
}
