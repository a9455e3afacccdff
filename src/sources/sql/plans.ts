// Keeps the plans that a source reads by, and tells a schema that moved from a config that is wrong.

import { faultOf, KeelsyncError, messageOf } from '../../model/errors';
import type { Target } from '../../model/target';
import type { TableConfig } from './config';
import { schemaChanged, tableFault } from './errors';
import type { Plan } from './plan';
import { refuseRepeats } from './planner';
import type { SqlTable } from './schema';

/** The tables of a config, and whether their documents go to an index. */
export interface Wanted {
  configs: TableConfig[];
  indexed: boolean;
}

/** A database's part in planning. */
export interface Planner<T extends SqlTable> {
  /** The plan of each table as the catalog is now, or what is wrong with that table alone. */
  tryPlans(wanted: Wanted): Promise<(Plan<T> | KeelsyncError)[]>;
  targetOf(plan: Plan<T>): Target;
  /** What to throw for a failed statement that was built from `plan`. */
  explainFailure(plan: Plan<T>, error: unknown): Promise<unknown>;
}

/** The plans that reads go by. Only `refresh` replaces them, so they match the last `targets()`. */
export interface Plans<T extends SqlTable> {
  /** As the catalog is now, leaving the ones in use alone. A table without a plan is left out, unless all are. */
  load(): Promise<Plan<T>[]>;
  /** The targets, all or the named ones, of which those without a plan carry their fault. */
  refresh(names?: string[]): Promise<Target[]>;
  of(target: Target): Promise<Plan<T>>;
  /** Runs a read, and tells a schema that moved from a config that is wrong. */
  reading<R>(target: Target, read: (plan: Plan<T>) => Promise<R>): Promise<R>;
  explainFailure: Planner<T>['explainFailure'];
}

/** Plans each table, and gives the fault of one that cannot be planned in its place. */
export async function planEach<P>(
  { configs }: Wanted,
  plan: (config: TableConfig) => Promise<P>,
): Promise<(P | KeelsyncError)[]> {
  refuseRepeats(configs);
  const plans: (P | KeelsyncError)[] = [];
  for (const config of configs) {
    try {
      plans.push(await plan(config));
    } catch (error) {
      if (!(error instanceof KeelsyncError) || (error.blame !== 'config' && !error.confined))
        throw error;
      plans.push(error);
    }
  }
  return plans;
}

export async function isOutdated<T extends SqlTable>(
  { tryPlans, targetOf }: Omit<Planner<T>, 'explainFailure'>,
  plan: Plan<T>,
): Promise<boolean> {
  const [fresh = plan] = await tryPlans({ configs: [plan.config], indexed: plan.indexed });
  if (fresh instanceof KeelsyncError) {
    if (fresh.blame === 'config') return true;
    throw fresh;
  }
  const [before, now] = [targetOf(plan), targetOf(fresh)];
  return before.fingerprint !== now.fingerprint || before.layout !== now.layout;
}

/** The fault of a table whose statement is refused, or fails on its rows. */
export function unreadable(
  { name }: { name: string },
  cause: unknown,
  refused: boolean,
): KeelsyncError {
  const message = `${name} cannot be read: ${messageOf(cause)}`;
  if (refused) {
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

export function keepPlans<T extends SqlTable>(planner: Planner<T>, wanted: Wanted): Plans<T> {
  const { tryPlans, targetOf, explainFailure } = planner;
  const { configs } = wanted;
  const current = new Map<string, Plan<T>>();
  const isPlan = (plan: Plan<T> | KeelsyncError): plan is Plan<T> =>
    !(plan instanceof KeelsyncError);

  async function attempt(): Promise<(Plan<T> | KeelsyncError)[]> {
    const tried = await tryPlans(wanted);
    if (tried[0] instanceof KeelsyncError && !tried.some(isPlan)) throw tried[0];
    return tried;
  }

  const load = async (): Promise<Plan<T>[]> => (await attempt()).filter(isPlan);

  async function refresh(names?: string[]): Promise<Target[]> {
    const chosen = configs.filter(({ target }) => names?.includes(target) ?? true);
    const tried = await (chosen.length < configs.length
      ? tryPlans({ ...wanted, configs: chosen })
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

  async function of(target: Target): Promise<Plan<T>> {
    if (current.size === 0) await refresh();
    const plan = current.get(target.name);
    if (plan?.key.length !== target.ids.parts) throw schemaChanged(target.name);
    return plan;
  }

  return {
    load,
    refresh,
    of,
    explainFailure,
    async reading(target, read) {
      const plan = await of(target);
      try {
        return await read(plan);
      } catch (error) {
        throw await explainFailure(plan, error);
      }
    },
  };
}
