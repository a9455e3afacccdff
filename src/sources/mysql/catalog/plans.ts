// Describes MySQL's plans as targets, and says whose fault a failed read is.

import { hashOf } from '../../../model/digest';
import { messageOf, problemOf } from '../../../model/errors';
import { schemaChanged, tableFault } from '../../sql/errors';
import { rowsOf, tablesOf } from '../../sql/plan';
import {
  isOutdated,
  keepPlans,
  type Planner,
  type Plans,
  unreadable,
  type Wanted,
} from '../../sql/plans';
import { columnsNamedIn } from '../../sql/schema';
import { describeTarget, type Typing } from '../../sql/target';
import type { Session } from '../database';
import { isDenied, isLockTimeout, isRowError, isStatementError, tableLocked } from '../errors';
import type { Column, Table } from './catalog';
import { resultOf, tryPlans } from './plan';
import { fieldOf } from './values';

export type MysqlPlans = Plans<Table>;

const columnTraits = ({ name, type, collation, generated }: Column): unknown => [
  name,
  type.name,
  type.declared,
  collation,
  generated,
];

const TYPING: Typing<Table> = {
  columnField: ({ type }) => fieldOf(type),
  resultField: (expression) => fieldOf(resultOf(expression)),
  columnTraits,
  isConverted: () => false,
  layout: (plan) => [
    tablesOf([plan]).map(({ definition }) => hashOf(definition)),
    rowsOf(plan).map(({ table, where = '' }) => columnsNamedIn(where, table).map(columnTraits)),
  ],
  // The server gives a table no identity, so one that is built alike and as old passes for it.
  origin: ({ table }) =>
    hashOf(JSON.stringify([table.created, table.columns.map(columnTraits), table.indexes])),
};

export function openPlans(db: Session, wanted: Wanted): MysqlPlans {
  const planner: Planner<Table> = {
    tryPlans: (some) => tryPlans(db, some),
    targetOf: (plan) => describeTarget(plan, TYPING),
    async explainFailure(plan, error) {
      const { cause } = error as Error;
      if (isLockTimeout(error)) return tableLocked(plan.name, cause);
      if (!isDenied(error) && !isStatementError(error) && !isRowError(error)) return error;
      if (await isOutdated(planner, plan)) return schemaChanged(plan.name, cause);
      if (!isDenied(error)) return unreadable(plan, cause, isStatementError(error));
      const message = `${plan.name} cannot be read: ${messageOf(cause)}`;
      return tableFault('operator', { ...problemOf(error), message });
    },
  };
  const plans = keepPlans(planner, wanted);
  return {
    ...plans,
    // Two tables that are both in the config are not one under two names.
    async refresh(names) {
      const targets = await plans.refresh(names);
      const origins = targets.map(({ origin }) => origin);
      return targets.map(({ origin, ...target }) =>
        origin && origins.indexOf(origin) === origins.lastIndexOf(origin)
          ? { ...target, origin }
          : target,
      );
    },
  };
}
