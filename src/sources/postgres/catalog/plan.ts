// Plans a config's tables against the Postgres catalog.

import { escapeIdentifier } from 'pg';
import { KeelsyncError, messageOf } from '../../../model/errors';
import type { TableConfig } from '../../sql/config';
import { configError } from '../../sql/errors';
import type * as sql from '../../sql/plan';
import { expressionsOf } from '../../sql/plan';
import { planTable, tableNamesIn } from '../../sql/planner';
import { planEach, type Wanted } from '../../sql/plans';
import { parseTableName } from '../../sql/table-names';
import type { Session } from '../database';
import { isLockTimeout, isUserSqlError, tableLocked } from '../errors';
import { type Column, describeTables, describeTypes, type Table, type Typed } from './catalog';

export type Rows = sql.Rows<Table>;
export type Step = sql.Step<Table>;
export type Shape = sql.Shape<Table>;
export type Embed = sql.Embed<Table>;
export type Expression = sql.Expression<Table>;
export type Plan = sql.Plan<Table>;

const results = new WeakMap<Expression, Typed>();

/** What an expression of a loaded plan gives. */
export function resultOf(expression: Expression): Typed & Partial<Pick<Column, 'declared'>> {
  return expression.column ?? (results.get(expression) as Typed);
}

/** A row of nulls under the table's name. Planning SQL on it takes no lock on the table. */
export function standInRow({ name, columns }: Table, alias = parseTableName(name).table): string {
  const nulls = columns.map(
    (column) => `NULL::${column.type.cast} AS ${escapeIdentifier(column.name)}`,
  );
  return `(SELECT ${nulls.join(', ')} OFFSET 0) ${escapeIdentifier(alias)}`;
}

async function resultType(
  db: Session,
  { sql: text, table, aggregates, place }: Expression,
): Promise<number> {
  // An aggregate must give one value for all rows, and nothing else may be one.
  const from = `FROM ${standInRow(table)} ${aggregates ? 'GROUP BY ()' : `WHERE (${text}\n) IS NULL`} LIMIT 0`;
  try {
    const [row] = await db.query<{ oid: string }>(
      `SELECT pg_typeof((SELECT (${text}\n) ${from}))::oid AS oid`,
    );
    // Without the parentheses too, or it could close them and go on with the statement around it.
    await db.query(`SELECT ${text}\n${from}`);
    return Number(row?.oid);
  } catch (error) {
    if (isLockTimeout(error)) throw tableLocked(table.name, error);
    if (!isUserSqlError(error)) throw error;
    const kind = aggregates ? 'aggregate, such as count(*),' : 'expression';
    throw configError(
      'QUERY_INVALID',
      `${place} fails: ${messageOf((error as Error).cause)}`,
      `Write it as one SQL ${kind} on the columns of ${table.name}.`,
    );
  }
}

async function learnTypes(db: Session, plan: Plan): Promise<void> {
  const open = expressionsOf(plan).filter(({ column }) => !column);
  if (open.length === 0) return;
  const oids: number[] = [];
  for (const expression of open) oids.push(await resultType(db, expression));
  (await describeTypes(db, oids)).forEach((typed, at) =>
    results.set(open[at] as Expression, typed),
  );
}

/** The plan of each table, or what is wrong with that table alone. */
export async function tryPlans(db: Session, wanted: Wanted): Promise<(Plan | KeelsyncError)[]> {
  const tables = await describeTables(db, wanted.configs.flatMap(tableNamesIn));
  return planEach(wanted, async (config) => {
    const plan = planTable({ tables, indexed: wanted.indexed }, config);
    await learnTypes(db, plan);
    return plan;
  });
}

export async function loadPlan(db: Session, config: TableConfig, indexed: boolean): Promise<Plan> {
  const [plan] = await tryPlans(db, { configs: [config], indexed });
  if (plan instanceof KeelsyncError) throw plan;
  return plan as Plan;
}
