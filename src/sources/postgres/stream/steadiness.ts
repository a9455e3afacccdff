// A stream hears only of rows that change, so nothing else may decide what a document holds or
// whether it exists.

import type { Finding } from '../../../model/errors';
import { errorFinding } from '../../sql/errors';
import { expressionsOf, rowsOf } from '../../sql/plan';
import { parseTableName } from '../../sql/table-names';
import type { Table } from '../catalog/catalog';
import { type Expression, type Plan, standInRow } from '../catalog/plan';
import type { Database } from '../database';
import { isLockTimeout, isUserSqlError } from '../errors';

/** The planner's own spelling of a condition, with simple functions written out. */
interface PlanNode {
  Output?: string[];
  'Relation Name'?: string;
  Filter?: string;
  'One-Time Filter'?: string;
  'Function Call'?: string;
  Plans?: PlanNode[];
}

const CLOCK = /\b(CURRENT_(DATE|TIMESTAMP|TIME)|LOCALTIME(STAMP)?)\b/;
/** The planner has turned these into the date of the day, unless they are only text. */
const RELATIVE_DATE = /'\s*(now|today|tomorrow|yesterday)\b[^']*'/gi;
const CALL = /([a-z_][\w$]*|"(?:[^"]|"")+")\(/g;
/** Built-in functions that are not volatile, yet follow the clock or a setting that is not ours. */
const STABLE_BUT_MOVING = [
  'now',
  'transaction_timestamp',
  'statement_timestamp',
  'current_setting',
];

function readsTable(node: PlanNode): boolean {
  return node['Relation Name'] !== undefined || (node.Plans ?? []).some(readsTable);
}

/** A subquery that reads no table, such as one over `unnest`, is judged by its parts. */
function textsOf(node: PlanNode): string[] {
  const own = [node.Output, node.Filter, node['One-Time Filter'], node['Function Call']].flat();
  return [...own.filter((text) => text !== undefined), ...(node.Plans ?? []).flatMap(textsOf)];
}

/** With one argument, `age` counts from today. */
function countsFromToday(code: string): boolean {
  return [...code.matchAll(/\bage\(/g)].some(({ index }) => {
    let depth = 0;
    for (const character of code.slice(index + 3)) {
      if (character === ',' && depth === 1) return false;
      if (character === '(') depth++;
      if (character === ')' && --depth === 0) break;
    }
    return true;
  });
}

/** What the clock or a function adds to SQL as Postgres spells it; undefined if nothing does. */
export async function movingPart(db: Database, spelled: string): Promise<string | undefined> {
  const code = spelled.replace(/'[^']*'/g, "''");
  if (CLOCK.test(code) || countsFromToday(code)) return 'the clock';
  const called = [...code.matchAll(CALL)].map(([, name = '']) =>
    name.startsWith('"') ? name.slice(1, -1).replaceAll('""', '"') : name,
  );
  const [moving] = await db.query<{ name: string }>(
    `SELECT proname AS name FROM pg_proc WHERE proname = ANY($1) GROUP BY 1
     HAVING bool_and(provolatile = 'v' OR proname = ANY($2) OR (provolatile = 's'
       AND pronamespace <> 'pg_catalog'::regnamespace AND NOT EXISTS (
         SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = pg_proc.oid AND deptype = 'e')))`,
    [called, STABLE_BUT_MOVING],
  );
  return moving && `the function ${moving.name}`;
}

/** Matches the schema in `schema.table.column`, which only the table itself answers to. */
function qualifierOf({ name }: Table): RegExp {
  const { schema, table } = parseTableName(name);
  const spelled = (part: string): string => `"?${part.replace(/[^\w]/g, '.{1,2}')}"?\\s*\\.\\s*`;
  return new RegExp(`${spelled(schema)}(?=${spelled(table)})`, 'gi');
}

/** What, beside the row itself, decides the value of SQL on a table; undefined if nothing does. */
async function outsideCause(
  db: Database,
  { table, sql, aggregates }: Omit<Expression, 'place'>,
): Promise<string | undefined> {
  // The stand-in is no relation, so any relation in the plan is one that the SQL itself reads.
  const from = standInRow(table);
  const own = sql.replace(qualifierOf(table), '');
  const [explained] = await db.tuples<[{ Plan: PlanNode }[]]>({
    // An aggregate puts the SQL into the top node, also for a partitioned table.
    text: `EXPLAIN (VERBOSE, FORMAT JSON) SELECT ${aggregates ? '' : 'count'}((${own}\n)) FROM ${from}`,
    values: [],
  });
  const node = explained?.[0][0]?.Plan ?? {};
  if (readsTable(node)) return 'other rows';
  const spelled = textsOf(node).join(' ');
  return sql.match(RELATIVE_DATE)?.some((literal) => !spelled.includes(literal))
    ? 'the clock'
    : movingPart(db, spelled);
}

export function unsteadyFinding(
  subject: string,
  cause: string,
  code = 'EXPRESSION_UNSTEADY',
): Finding {
  return errorFinding(
    code,
    `${subject} depends on ${cause}, so its result can change without any event that a stream would see`,
    'Give the connector a schedule, so that it scans, or index the deciding value and use it when you search. ' +
      'Other rows can be embedded. A function of your own that depends on its arguments alone can be declared IMMUTABLE.',
  );
}

export async function unsteadyFindings(db: Database, plan: Plan): Promise<Finding[]> {
  const conditions = rowsOf(plan).flatMap(({ table, where }) =>
    where === undefined
      ? []
      : [
          {
            table,
            sql: where,
            aggregates: false,
            place: `the where of ${table.name}`,
            code: 'WHERE_UNSTEADY',
          },
        ],
  );
  const findings: Finding[] = [];
  for (const part of [...conditions, ...expressionsOf(plan).filter(({ column }) => !column)]) {
    const cause = await outsideCause(db, part).catch((error: unknown) => {
      // A read reports SQL that cannot run, and a table that is locked.
      if (isUserSqlError(error) || isLockTimeout(error)) return undefined;
      throw error;
    });
    if (cause !== undefined)
      findings.push(unsteadyFinding(part.place, cause, 'code' in part ? part.code : undefined));
  }
  return findings;
}
