// Tests what reading the configured tables needs, and says how to mend what is missing.

import { type Finding, KeelsyncError, messageOf, problemOf } from '../../model/errors';
import { errorFinding, warningFinding } from '../sql/errors';
import { distinct, joinIndexFindings, shapeFindings } from '../sql/findings';
import { rowsOf } from '../sql/plan';
import type { Wanted } from '../sql/plans';
import type { Column, Table } from './catalog/catalog';
import { type Plan, tryPlans } from './catalog/plan';
import type { Session } from './database';
import { isDenied, isUserSqlError } from './errors';
import { orderSql } from './read/keys';
import { documentQuery, ROOT } from './read/sql';
import { quoteName } from './tokens';

/** Has the server plan each statement. A `where` is tried alone, so that it cannot lean on another table's columns. */
async function queryFindings(db: Session, plan: Plan): Promise<Finding[]> {
  const { place } = plan.config;
  const conditions = rowsOf(plan).filter(({ where }) => where !== undefined);
  const probes = conditions.map(({ table, where }) => [
    `SELECT 1 FROM ${table.sql} WHERE (${where}\n)`,
    `the where of ${table.name}`,
    "Write it as one SQL condition on that table's columns.",
  ]);
  probes.push([
    `${documentQuery(plan)} ORDER BY ${orderSql(ROOT, plan)}`,
    `the query for ${plan.table.name}`,
    'Use columns that can be compared and sorted in key, on and orderBy.',
  ]);
  for (const [sql, subject, remedy = ''] of probes) {
    try {
      await db.tuples(`${sql} LIMIT 0`);
    } catch (error) {
      if (!isUserSqlError(error)) throw error;
      const message = `${place}: ${subject} fails: ${messageOf((error as Error).cause)}`;
      return isDenied(error)
        ? [errorFinding('SELECT_PRIVILEGE', message, 'Grant the account what this names.')]
        : [errorFinding('QUERY_INVALID', message, remedy)];
    }
  }
  return [];
}

export function indexFinding(table: Table, columns: Column[], purpose: string): Finding[] {
  const names = columns.map(({ name }) => name);
  if (!table.stored || table.indexes.some(({ columns: [first] }) => names.includes(first ?? '')))
    return [];
  const parts = columns.map(({ name, type }) =>
    /text$|blob$/.test(type.name) ? `${quoteName(name)}(191)` : quoteName(name),
  );
  return [
    warningFinding(
      'INDEX_MISSING',
      `${table.name} has no index on ${names.join(', ')}, so ${purpose} scans the table`,
      `Run ALTER TABLE ${table.sql} ADD INDEX (${parts.join(', ')}), LOCK=NONE;`,
    ),
  ];
}

async function versionFindings(db: Session): Promise<Finding[]> {
  const [[version = ''] = []] = await db.tuples<[string]>('SELECT VERSION()');
  const [name, least] = (await db.isMariadb()) ? ['MariaDB', '10.6'] : ['MySQL', '8.0.22'];
  if (version.localeCompare(least, 'en', { numeric: true }) >= 0) return [];
  return [errorFinding('MYSQL_VERSION', `${name} is older than ${least}`, 'Upgrade the server.')];
}

export async function checkSource(db: Session, wanted: Wanted): Promise<Finding[]> {
  const findings = await versionFindings(db);
  if (findings.length > 0) return findings;
  for (const plan of await tryPlans(db, wanted)) {
    if (plan instanceof KeelsyncError) findings.push({ level: 'error', ...problemOf(plan) });
    else {
      findings.push(
        ...(await queryFindings(db, plan)),
        ...indexFinding(plan.table, plan.key, 'each read by key'),
        ...joinIndexFindings(plan, 'inner', indexFinding),
        ...shapeFindings(plan),
      );
    }
  }
  return distinct(findings);
}
