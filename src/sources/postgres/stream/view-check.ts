// A view streams only if every change that can alter it is followed.

import { type Finding, messageOf } from '../../../model/errors';
import { errorFinding } from '../../sql/errors';
import { formatTableName, type TableName } from '../../sql/table-names';
import { type Plan, standInRow } from '../catalog/plan';
import type { Database } from '../database';
import { isLockTimeout, isUserSqlError } from '../errors';
import { followedKeysSql } from './affected';
import { movingPart, unsteadyFinding } from './steadiness';

/** The relations that a view reads, through any views between, with the text of each view's query. */
const UNDERLYING = `
  WITH RECURSIVE under(oid) AS (
    SELECT $1::oid
    UNION SELECT d.refobjid FROM under u
    JOIN pg_class c ON c.oid = u.oid AND c.relkind = 'v' JOIN pg_rewrite r ON r.ev_class = u.oid
    JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid AND d.refclassid = 'pg_class'::regclass
  )
  SELECT n.nspname AS schema, c.relname AS table, c.relkind AS kind,
    CASE WHEN c.relkind = 'v' THEN pg_get_viewdef(c.oid) END AS query
  FROM under JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = c.relnamespace ORDER BY 1, 2`;

const SCAN_INSTEAD = 'give the connector a schedule, so that it scans.';

async function underlyingFindings(db: Database, plan: Plan): Promise<Finding[]> {
  const place = `${plan.config.place}.follows`;
  const under = await db.query<TableName & { kind: string; query: string | null }>(UNDERLYING, [
    plan.table.oid,
  ]);
  const silent = under.find(({ kind }) => kind === 'm' || kind === 'f');
  if (silent) {
    const message = `${place}: ${formatTableName(silent)} is a materialized view or a foreign table, which changes without an event`;
    return [
      errorFinding('NOT_STREAMABLE', message, `Use a plain view of tables, or ${SCAN_INSTEAD}`),
    ];
  }
  const followed = plan.follows.map(({ table }) => table.name);
  const lacking = under
    .filter(({ kind }) => kind === 'r' || kind === 'p')
    .map(formatTableName)
    .filter((name) => !followed.includes(name));
  if (lacking.length > 0) {
    const message = `${place} lacks ${lacking.join(', ')}, which ${plan.table.name} reads`;
    return [
      errorFinding(
        'FOLLOWS_INCOMPLETE',
        message,
        `Say for each how a row of it leads to the view's keys, or ${SCAN_INSTEAD}`,
      ),
    ];
  }
  const spelled = under.map(({ query }) => query ?? '').join('\n');
  const cause = await movingPart(db, spelled);
  return cause === undefined ? [] : [unsteadyFinding(`the view ${plan.table.name}`, cause)];
}

async function queryFindings(db: Database, plan: Plan): Promise<Finding[]> {
  for (const { table, query, place } of plan.follows) {
    if (query === undefined) continue;
    try {
      await db.query(`${followedKeysSql(plan, query, standInRow(table, 'changed'))} LIMIT 0`);
    } catch (error) {
      if (!isUserSqlError(error)) throw error;
      const message = `${place} fails: ${messageOf((error as Error).cause)}`;
      return [
        errorFinding(
          'QUERY_INVALID',
          message,
          "Write one SELECT of the view's key columns, which names the row as changed.",
        ),
      ];
    }
  }
  return [];
}

export async function viewFindings(db: Database, plan: Plan): Promise<Finding[]> {
  if (plan.follows.length === 0) return [];
  try {
    return [...(await underlyingFindings(db, plan)), ...(await queryFindings(db, plan))];
  } catch (error) {
    // A read reports a table that is locked.
    if (isLockTimeout(error)) return [];
    throw error;
  }
}
