import { blameOf, faultOf, KeelsyncError, messageOf, problemOf } from '../../../model/errors';
import type { Target } from '../../../model/target';
import type { TableConfig } from '../../sql/config';
import type { Database } from '../database';
import {
  isLockTimeout,
  isRowError,
  isStatementError,
  schemaChanged,
  sqlState,
  tableFault,
  tableLocked,
} from '../errors';
import { loadPlan, type Plan, tryPlans, type Wanted } from './plan';
import { targetOf } from './target';

/** The plans that reads go by. Only `refresh` replaces them, so they match the last `targets()`. */
export interface Plans {
  /** As the catalog is now, leaving the ones in use alone. A table without a plan is left out, unless all are. */
  load(): Promise<Plan[]>;
  /** The targets, all or the named ones, of which those without a plan carry their fault. */
  refresh(names?: string[]): Promise<Target[]>;
  of(target: Target): Promise<Plan>;
  /** Runs a read, and tells a schema that moved from a config that is wrong. */
  reading<T>(target: Target, read: (plan: Plan) => Promise<T>): Promise<T>;
}

export async function isOutdated(db: Database, plan: Plan): Promise<boolean> {
  try {
    const [before, now] = [plan, await loadPlan(db, plan.config, plan.indexed)].map(targetOf);
    return before?.fingerprint !== now?.fingerprint || before?.layout !== now?.layout;
  } catch (error) {
    if (blameOf(error) === 'config') return true;
    throw error;
  }
}

/** What to throw for a failed statement that was built from `plan`. */
export async function explainFailure(db: Database, plan: Plan, error: unknown): Promise<unknown> {
  const { name } = plan;
  const { cause } = error as Error;
  if (isLockTimeout(error)) return tableLocked(name, cause);
  const denied = sqlState(error) === '42501';
  if (!denied && !isStatementError(error) && !isRowError(error)) return error;
  if (await isOutdated(db, plan)) return schemaChanged(name, cause);
  const message = `${name} cannot be read: ${messageOf(cause)}`;
  if (denied) return tableFault('operator', { ...problemOf(error), message });
  if (isStatementError(error)) {
    const remedy = 'Correct its where, fields, key, on or orderBy.';
    return tableFault('config', { code: 'QUERY_INVALID', message, remedy });
  }
  return tableFault('operator', {
    code: 'ROW_UNREADABLE',
    message,
    remedy:
      "Correct the rows, or make the table's where and fields, or the view's query, accept them.",
  });
}

export function openPlans(db: Database, wanted: Wanted): Plans {
  const { configs } = wanted;
  const current = new Map<string, Plan>();
  const isPlan = (plan: Plan | KeelsyncError): plan is Plan => !(plan instanceof KeelsyncError);

  async function attempt(): Promise<(Plan | KeelsyncError)[]> {
    const tried = await tryPlans(db, wanted);
    if (tried[0] instanceof KeelsyncError && !tried.some(isPlan)) throw tried[0];
    return tried;
  }

  const load = async (): Promise<Plan[]> => (await attempt()).filter(isPlan);

  async function refresh(names?: string[]): Promise<Target[]> {
    const chosen = configs.filter(({ target }) => names?.includes(target) ?? true);
    const tried = await (chosen.length < configs.length
      ? tryPlans(db, { ...wanted, configs: chosen })
      : attempt());
    for (const { target } of chosen) current.delete(target);
    for (const plan of tried.filter(isPlan)) current.set(plan.name, plan);
    return tried.map((plan, at) => {
      if (isPlan(plan)) return targetOf(plan);
      const { target: name } = chosen[at] as TableConfig;
      return {
        name,
        ids: { prefix: name, parts: 1 },
        fingerprint: '',
        fields: {},
        fault: faultOf(plan),
      };
    });
  }

  async function of(target: Target): Promise<Plan> {
    if (current.size === 0) await refresh();
    const plan = current.get(target.name);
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
