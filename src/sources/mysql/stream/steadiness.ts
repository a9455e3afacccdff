// A stream hears only of rows that change, so nothing else may decide what a document holds or
// whether it exists.

import type { Finding } from '../../../model/errors';
import { messageOf } from '../../../model/errors';
import { errorFinding } from '../../sql/errors';
import { expressionsOf, rowsOf } from '../../sql/plan';
import { formatTableName } from '../../sql/table-names';
import { watchedTables, watchesOf } from '../../sql/watches';
import { accountOf, describeTables, type Table } from '../catalog/catalog';
import { grantOf, type Plan } from '../catalog/plan';
import type { Session } from '../database';
import { isLockTimeout, isUserSqlError } from '../errors';
import { quoteText, relationsIn, staysWithin, tokensOf } from '../tokens';
import { followingSql } from './affected';

const SCAN_INSTEAD = 'give the connector a schedule, so that it scans.';
const CLOCK_WORD = /^(CURRENT_(DATE|TIME|TIMESTAMP)|LOCALTIME(STAMP)?|UTC_(DATE|TIME|TIMESTAMP))$/;
const CLOCK_CALL = /^(NOW|SYSDATE|CURDATE|CURTIME)$/;
const MOVING_CALL =
  /^(RAND|RANDOM_BYTES|UUID(_SHORT|_V\d)?|SYS_GUID|CONNECTION_ID|LAST_INSERT_ID|ROW_COUNT|FOUND_ROWS|LOAD_FILE|NEXTVAL|LASTVAL|IS_(FREE|USED)_LOCK|GET_LOCK|VERSION)$/;

/** What the clock, a variable or a function adds to some SQL; undefined if nothing does. */
async function movingPart(db: Session, sql: string): Promise<string | undefined> {
  const tokens = tokensOf(sql);
  const calls: string[] = [];
  for (const [at, { kind, word, value }] of tokens.entries()) {
    const called = tokens[at + 1]?.word === '(' && kind !== 'sign';
    const bare = called && tokens[at + 2]?.word === ')';
    if (
      CLOCK_WORD.test(word) ||
      (called && CLOCK_CALL.test(word)) ||
      (bare && word === 'UNIX_TIMESTAMP')
    )
      return 'the clock';
    if (word === '@') return 'a variable';
    if (called && MOVING_CALL.test(word)) return `the function ${value}`;
    if (called)
      calls.push(
        `(${tokens[at - 1]?.word === '.' ? quoteText(tokens[at - 2]?.value ?? '') : 'DATABASE()'}, ${quoteText(value)})`,
      );
  }
  if (calls.length === 0) return undefined;
  const [moving] = await db.tuples<[string]>(
    `SELECT routine_name FROM information_schema.routines
     WHERE routine_type = 'FUNCTION' AND (routine_schema, routine_name) IN (${[...new Set(calls)].join(', ')})
       AND (is_deterministic = 'NO' OR sql_data_access LIKE '%SQL DATA')`,
  );
  return moving && `the function ${moving[0]}`;
}

function unsteady(subject: string, cause: string, code = 'EXPRESSION_UNSTEADY'): Finding {
  return errorFinding(
    code,
    `${subject} depends on ${cause}, so its result can change without any event that a stream would see`,
    'Give the connector a schedule, so that it scans, or index the deciding value and use it when you search. ' +
      'Other rows can be embedded. A function of your own that depends on its arguments alone can be declared DETERMINISTIC NO SQL.',
  );
}

export async function unsteadyFindings(db: Session, plan: Plan): Promise<Finding[]> {
  const parts = [
    ...rowsOf(plan).map(({ table, where }) => [
      where,
      `the where of ${table.name}`,
      'WHERE_UNSTEADY',
    ]),
    ...expressionsOf(plan).map(({ sql, column, place }) => [column ? undefined : sql, place]),
  ];
  const findings: Finding[] = [];
  for (const [sql, subject = '', code] of parts) {
    if (sql === undefined) continue;
    const cause = relationsIn(sql).length > 0 ? 'other rows' : await movingPart(db, sql);
    if (cause !== undefined) findings.push(unsteady(subject, cause, code));
  }
  return findings;
}

/** What a view reads, through any views between. The server stores each name with its database. */
export async function underlying(
  db: Session,
  view: Table,
): Promise<Map<string, Table | undefined>> {
  const found = new Map<string, Table | undefined>([[view.name, view]]);
  for (const table of found.values()) {
    const names = relationsIn(table?.definition ?? '')
      .flatMap(([schema, own]) => (schema && own ? [formatTableName({ schema, table: own })] : []))
      .filter((name) => !found.has(name));
    const described = await describeTables(db, names);
    for (const name of names) found.set(name, described.get(name));
  }
  return found;
}

async function followsFindings(db: Session, plan: Plan): Promise<Finding[]> {
  for (const [at, { query, place }] of plan.follows.entries()) {
    const watch = watchesOf([plan])[at];
    if (query === undefined || !watch) continue;
    let cause = 'it is more than one query';
    try {
      if (staysWithin(query) && (await db.tuples(`${followingSql(watch, [])} LIMIT 0`))) continue;
    } catch (error) {
      // A read reports a table that is locked.
      if (isLockTimeout(error)) continue;
      if (!isUserSqlError(error)) throw error;
      cause = messageOf((error as Error).cause);
    }
    const remedy = "Write one SELECT of the view's key columns, which names the row as changed.";
    return [errorFinding('QUERY_INVALID', `${place} fails: ${cause}`, remedy)];
  }
  return [];
}

/** A view streams only if every change that can alter it is followed. */
export async function viewFindings(db: Session, plan: Plan): Promise<Finding[]> {
  const silent = watchedTables([plan]).find(({ stored }) => !stored);
  if (silent) {
    const mend = silent === plan.table ? 'Give it follows' : 'Use the tables under it';
    return [
      errorFinding(
        'NOT_STREAMABLE',
        `${silent.name} is a view, whose changes are not logged`,
        `${mend}, or ${SCAN_INSTEAD}`,
      ),
    ];
  }
  if (plan.follows.length === 0) return [];
  const under = [...(await underlying(db, plan.table))];
  const closed = under
    .filter(([, table]) => !table || (!table.stored && !table.definition))
    .map(([name]) => name);
  if (closed.length > 0) {
    const grants = grantOf(await accountOf(db), closed, 'SELECT, SHOW VIEW');
    return [
      errorFinding(
        'SELECT_PRIVILEGE',
        `the account may not see how ${closed.join(', ')} is defined`,
        `Run ${grants}`,
      ),
    ];
  }
  const lacking = under
    .filter(
      ([name, table]) =>
        table?.stored && !plan.follows.some((followed) => followed.table.name === name),
    )
    .map(([name]) => name);
  if (lacking.length > 0) {
    return [
      errorFinding(
        'FOLLOWS_INCOMPLETE',
        `${plan.config.place}.follows lacks ${lacking.join(', ')}, which ${plan.table.name} reads`,
        `Say for each how a row of it leads to the view's keys, or ${SCAN_INSTEAD}`,
      ),
    ];
  }
  const cause = await movingPart(db, under.map(([, table]) => table?.definition).join('\n'));
  return cause === undefined
    ? followsFindings(db, plan)
    : [unsteady(`the view ${plan.table.name}`, cause)];
}
