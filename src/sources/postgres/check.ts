import { escapeIdentifier } from 'pg';
import { blameOf, type Finding, messageOf, problemOf } from '../../model/errors';
import type { TableConfig } from '../sql/config';
import { errorFinding, warningFinding } from '../sql/errors';
import { distinct, joinIndexFindings, shapeFindings } from '../sql/findings';
import { ownExpressions, rowsOf, tablesOf } from '../sql/plan';
import { refuseRepeats } from '../sql/planner';
import type { Wanted } from '../sql/plans';
import type { Column, Table } from './catalog/catalog';
import { loadPlan, type Plan, type Shape } from './catalog/plan';
import type { Database } from './database';
import { isUserSqlError, sqlState } from './errors';
import { documentSql, documentsSql, keySql, orderSql } from './read/sql';

function shownColumns(shape: Shape): Column[] {
  return [
    ...shape.columns,
    ...ownExpressions(shape).flatMap(({ column }) => column ?? []),
    ...shape.embeds.flatMap((embed) => [
      ...embed.order.map(({ column }) => column),
      ...embed.steps.flatMap(({ pairs }) => pairs.flatMap(({ outer, inner }) => [outer, inner])),
      ...shownColumns(embed),
    ]),
  ];
}

function accessFindings(plan: Plan, role: string): Finding[] {
  const used = new Set([...plan.key, ...shownColumns(plan)]);
  return tablesOf([plan]).flatMap((table) => {
    const grants = [
      !table.usable && `GRANT USAGE ON SCHEMA ${escapeIdentifier(table.schema)} TO ${role};`,
      table.columns.some((column) => used.has(column) && !column.readable) &&
        `GRANT SELECT ON ${table.sql} TO ${role};`,
    ].filter((grant) => grant !== false);
    if (grants.length > 0) {
      const message = `the role ${role} may not read ${table.name}`;
      return errorFinding('SELECT_PRIVILEGE', message, `Run ${grants.join(' ')}`);
    }
    if (!table.rowSecurity) return [];
    return errorFinding(
      'ROW_SECURITY',
      `row-level security on ${table.name} could hide rows from ${role}, which would pass for deleted`,
      `Run ALTER ROLE ${role} BYPASSRLS; and choose rows with where.`,
    );
  });
}

/** Has Postgres plan each statement. A `where` alone must mean what it means in parentheses. */
async function queryFindings(db: Database, plan: Plan): Promise<Finding[]> {
  const probes = [
    ...rowsOf(plan).flatMap(({ table, where }) =>
      (where === undefined ? [] : [where, `(${where}\n)`]).map((condition) => ({
        text: `SELECT FROM ${table.sql} WHERE ${condition}\nLIMIT 0`,
        subject: `${plan.config.place}: the where of ${table.name}`,
        remedy: "Write it as one SQL condition on that table's columns, which the role may read.",
      })),
    ),
    {
      text: `SELECT ${keySql(plan)}, ${documentSql(plan)} FROM ${documentsSql(plan)} ORDER BY ${orderSql(plan)} LIMIT 0`,
      subject: `${plan.config.place}: the query for ${plan.table.name}`,
      remedy: 'Use columns that can be compared and sorted in key, on and orderBy.',
    },
  ];
  for (const { text, subject, remedy } of probes) {
    try {
      await db.query(text);
    } catch (error) {
      const denied = sqlState(error) === '42501';
      if (!isUserSqlError(error)) throw error;
      const message = `${subject} fails: ${messageOf((error as Error).cause)}`;
      return denied
        ? [errorFinding('SELECT_PRIVILEGE', message, 'Grant the role what this names.')]
        : [errorFinding('QUERY_INVALID', message, remedy)];
    }
  }
  return [];
}

export function indexFinding(table: Table, columns: Column[], purpose: string): Finding[] {
  const names = columns.map(({ name }) => name);
  const served = table.indexes.some((index) => names.includes(index.columns[0] as string));
  if (served || !['r', 'p', 'm'].includes(table.kind)) return [];
  const concurrently = table.kind === 'p' ? '' : ' CONCURRENTLY';
  return [
    warningFinding(
      'INDEX_MISSING',
      `${table.name} has no index on ${names.join(', ')}, so ${purpose} scans the table`,
      `Run CREATE INDEX${concurrently} ON ${table.sql} (${names.map(escapeIdentifier).join(', ')});`,
    ),
  ];
}

function inheritanceFindings(plan: Plan): Finding[] {
  return tablesOf([plan])
    .filter(({ inherited }) => inherited)
    .map(({ name }) =>
      warningFinding(
        'INHERITANCE',
        `tables inherit from ${name}, and their rows are not read with it`,
        'List each of them as a table of its own.',
      ),
    );
}

async function tableFindings(
  db: Database,
  config: TableConfig,
  indexed: boolean,
  role: string,
): Promise<Finding[]> {
  try {
    const plan = await loadPlan(db, config, indexed);
    const access = accessFindings(plan, role);
    return [
      ...(access.length > 0 ? access : await queryFindings(db, plan)),
      ...indexFinding(plan.table, plan.key, 'each read by key'),
      ...joinIndexFindings(plan, 'inner', indexFinding),
      ...inheritanceFindings(plan),
      ...shapeFindings(plan),
    ];
  } catch (error) {
    if (blameOf(error) !== 'config') throw error;
    return [{ level: 'error', ...problemOf(error) }];
  }
}

export async function checkSource(db: Database, { configs, indexed }: Wanted): Promise<Finding[]> {
  refuseRepeats(configs);
  const { role, version } = await db.one<{ role: string; version: number }>(
    `SELECT quote_ident(current_user) AS role, current_setting('server_version_num')::int AS version`,
  );
  if (version < 140000) {
    return [errorFinding('POSTGRES_VERSION', 'Postgres is older than 14', 'Upgrade the server.')];
  }
  const findings: Finding[] = [];
  for (const config of configs) findings.push(...(await tableFindings(db, config, indexed, role)));
  return distinct(findings);
}
