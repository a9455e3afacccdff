import type { Finding } from '../../../model/errors';
import type { Table } from '../catalog/catalog';
import { type Plan, rowsOf } from '../catalog/plan';
import type { Database } from '../database';
import { errorFinding, isDataError, isLockTimeout, isStatementError, sqlState } from '../errors';

/** The planner's own spelling of a condition, with simple functions written out. */
interface PlanNode {
  Output?: string[];
  'Subplan Name'?: string;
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

function hasSubquery(node: PlanNode): boolean {
  return node['Subplan Name'] !== undefined || (node.Plans ?? []).some(hasSubquery);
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

/** What, beside the row itself, decides the condition; undefined if nothing does. */
async function outsideCause(
  db: Database,
  table: Table,
  where: string,
): Promise<string | undefined> {
  const [explained] = await db.tuples<[{ Plan: PlanNode }[]]>({
    // The aggregate puts the condition into the top node, also for a partitioned table.
    text: `EXPLAIN (VERBOSE, FORMAT JSON) SELECT bool_or((${where}\n)) FROM ${table.sql}`,
    values: [],
  });
  const node = explained?.[0][0]?.Plan ?? {};
  if (hasSubquery(node)) return 'other rows';

  const spelled = (node.Output ?? []).join(' ');
  const code = spelled.replace(/'[^']*'/g, "''");
  const dated = where.match(RELATIVE_DATE)?.some((literal) => !spelled.includes(literal));
  if (dated || CLOCK.test(code) || countsFromToday(code)) return 'the clock';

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

/** A stream hears only of rows that change, so nothing else may decide whether a row counts. */
export async function unsteadyWhereFindings(db: Database, plan: Plan): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const { table, where } of rowsOf(plan)) {
    if (where === undefined) continue;
    const cause = await outsideCause(db, table, where).catch((error: unknown) => {
      // A read reports a condition that cannot run, and a table that is locked.
      const broken = isStatementError(error) || isDataError(error);
      if (broken || isLockTimeout(error) || ['42501', '08P01'].includes(sqlState(error)))
        return undefined;
      throw error;
    });
    if (cause === undefined) continue;
    findings.push(
      errorFinding(
        'WHERE_UNSTEADY',
        `the where of ${table.name} depends on ${cause}, so a row can start or stop to match without any change that a stream would see`,
        'Give the connector a schedule, so that it scans, or index the deciding value and filter when you search. ' +
          'A function of your own that depends on its arguments alone can be declared IMMUTABLE.',
      ),
    );
  }
  return findings;
}
