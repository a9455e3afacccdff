// Plans a config's tables against the MySQL catalog, and learns what the user's SQL gives.

import { KeelsyncError, messageOf } from '../../../model/errors';
import { configError } from '../../sql/errors';
import type * as sql from '../../sql/plan';
import { expressionsOf, rowsOf } from '../../sql/plan';
import { planTable, tableNamesIn } from '../../sql/planner';
import { planEach, type Wanted } from '../../sql/plans';
import { parseTableName } from '../../sql/table-names';
import type { Session } from '../database';
import { isDenied, isLockTimeout, isUserSqlError, tableLocked } from '../errors';
import { quoteTable, staysWithin } from '../tokens';
import { accountOf, describeTables, type Table } from './catalog';
import { type DataType, resultTypeOf } from './types';

export type Rows = sql.Rows<Table>;
export type Step = sql.Step<Table>;
export type Shape = sql.Shape<Table>;
export type Embed = sql.Embed<Table>;
export type Expression = sql.Expression<Table>;
export type Plan = sql.Plan<Table>;

const results = new WeakMap<Expression, DataType>();

/** What an expression of a loaded plan gives. */
export function resultOf(expression: Expression): DataType {
  return expression.column?.type ?? (results.get(expression) as DataType);
}

async function resultType(db: Session, expression: Expression): Promise<DataType> {
  const { sql: text, table, aggregates, place } = expression;
  const kind = aggregates ? 'aggregate, such as count(*),' : 'expression';
  const invalid = (cause: string): KeelsyncError =>
    configError(
      'QUERY_INVALID',
      `${place} fails: ${cause}`,
      `Write it as one SQL ${kind} on the columns of ${table.name}.`,
    );
  if (!staysWithin(text)) throw invalid('it is more than one expression');
  // Of no rows, an aggregate gives one and nothing else does.
  let rows = 0;
  try {
    const from = `FROM ${table.sql} WHERE FALSE`;
    const [field] = await db.each(`SELECT (${text}\n) ${from}`, () => void rows++);
    if (field && aggregates === rows > 0) return resultTypeOf(field);
  } catch (error) {
    if (isLockTimeout(error)) throw tableLocked(table.name, error);
    throw isUserSqlError(error) ? invalid(messageOf((error as Error).cause)) : error;
  }
  throw invalid(aggregates ? 'it is no aggregate' : 'it is an aggregate');
}

function refuseUnfit(plan: Plan): void {
  const { place } = plan.config;
  const open = rowsOf(plan).find(({ where }) => where !== undefined && !staysWithin(where));
  if (open) {
    const message = `${place}: the where of ${open.table.name} is more than one condition`;
    throw configError(
      'QUERY_INVALID',
      message,
      'Balance its brackets, and leave out any semicolon.',
    );
  }
  const unfit = plan.key.find(({ type }) => ['json', 'point', 'geometry'].includes(type.kind));
  if (unfit) {
    const message = `${place}.key: ${unfit.name} is of the type ${unfit.type.name}, which cannot be a key`;
    throw configError('KEY_TYPE', message, 'Name other unique, non-null columns with key: [...].');
  }
}

/** The statement that lets the account read these tables. */
export function grantOf(account: string, names: string[], privileges = 'SELECT'): string {
  return names
    .map((name) => `GRANT ${privileges} ON ${quoteTable(parseTableName(name))} TO ${account};`)
    .join(' ');
}

/** The server hides a table from an account that may not read it, as if it did not exist. */
export async function isHidden(db: Session, name: string): Promise<boolean> {
  try {
    await db.tuples(`SELECT 1 FROM ${quoteTable(parseTableName(name))} LIMIT 0`);
    return false;
  } catch (error) {
    if (!isUserSqlError(error)) throw error;
    return isDenied(error);
  }
}

async function refuseHidden(db: Session, unseen: string[]): Promise<void> {
  const denied: string[] = [];
  for (const name of new Set(unseen)) if (await isHidden(db, name)) denied.push(name);
  if (denied.length === 0) return;
  const account = await accountOf(db);
  const problem = {
    code: 'SELECT_PRIVILEGE',
    message: `the account ${account} may not read ${denied.join(', ')}, or there is no such table`,
    remedy: `Run ${grantOf(account, denied)}`,
  };
  throw new KeelsyncError('operator', problem, { confined: true });
}

/** The plan of each table, or what is wrong with that table alone. */
export async function tryPlans(db: Session, wanted: Wanted): Promise<(Plan | KeelsyncError)[]> {
  const tables = await describeTables(db, wanted.configs.flatMap(tableNamesIn));
  return planEach(wanted, async (config) => {
    await refuseHidden(
      db,
      tableNamesIn(config).filter((name) => !tables.has(name)),
    );
    const plan = planTable({ tables, indexed: wanted.indexed }, config);
    refuseUnfit(plan);
    for (const expression of expressionsOf(plan)) {
      if (!expression.column) results.set(expression, await resultType(db, expression));
    }
    return plan;
  });
}
