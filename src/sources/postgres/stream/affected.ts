// Finds the keys of the documents that changed rows contribute to.

import { escapeIdentifier } from 'pg';
import { isConfined } from '../../../model/errors';
import type { Key } from '../../../model/target';
import type { Affected } from '../../sql/batches';
import { withoutWheres } from '../../sql/plan';
import { EVERY_KEY, FAN_OUT, tokenPrefix, watchesOf } from '../../sql/watches';
import type { Plan, Step } from '../catalog/plan';
import { explainFailure } from '../catalog/plans';
import type { Database, Statement } from '../database';
import { isDataError, isRowError } from '../errors';
import { listKeys } from '../read/list';
import { spooledPages } from '../read/spool';
import {
  amongSql,
  type Bind,
  columnList,
  joinSql,
  keySql,
  rowsSql,
  spellKey,
  statement,
  valuesSql,
} from '../read/sql';
import type { Watch } from './watches';

/** Types that the stream spells as a cast to text does. Others differ: `t` and `true`. */
const SAME_SPELLING = new Set(['int2', 'int4', 'int8', 'numeric', 'text', 'varchar', 'uuid']);

/**
 * Walks from the target down to the table before the changed one, as the rows are now. If a row on
 * the way has changed as well, its own event covers the documents that it left.
 */
function embeddingSql({ plan, path, columns }: Watch, tuples: string[][], bind: Bind): string {
  const between = path.slice(0, -1);
  const outer = (path.at(-1) as Step).pairs.map((pair) => pair.outer);
  const match = amongSql(columnList(between.length, outer), columns, tuples, bind);
  const condition =
    between.length === 0
      ? match
      : `EXISTS (SELECT FROM ${between.map((step, n) => rowsSql(step, n + 1)).join(', ')}
          WHERE ${between.map((step, n) => joinSql(step, n + 1)).join(' AND ')} AND ${match})`;
  return `SELECT ${keySql(plan)} FROM ${rowsSql(plan, 0)} WHERE ${condition}`;
}

const asKey = ({ key }: Plan, parts: string[]): string[] =>
  key.map(({ type }, at) => `(${parts[at]})::${type.cast}`);

/** The keys that the user's query gives for `changed`, a FROM item of that name. */
export function followedKeysSql(plan: Plan, query: string, changed: string): string {
  const names = plan.key.map((_, at) => `k${at}`);
  return `SELECT DISTINCT ${spellKey(
    asKey(
      plan,
      names.map((name) => `keys.${name}`),
    ),
  )}
    FROM ${changed}, LATERAL (${query}\n) keys(${names.join(', ')})
    WHERE num_nulls(${names.map((name) => `keys.${name}`).join(', ')}) = 0`;
}

function followingSql(
  { plan, columns, query = '' }: Watch,
  tuples: string[][],
  bind: Bind,
): string {
  const { from, parts } = valuesSql(columns, tuples, bind);
  const named = columns.map(({ name }, at) => `${parts[at]} AS ${escapeIdentifier(name)}`);
  return followedKeysSql(plan, query, `(SELECT ${named.join(', ')} FROM ${from}) changed`);
}

function affectedStatement(watch: Watch, values: Set<string>): Statement {
  const single = watch.columns.length === 1;
  const tuples = [...values].map((value) => (single ? [value] : (JSON.parse(value) as string[])));
  return statement((bind) => {
    if (watch.path.length > 0) return embeddingSql(watch, tuples, bind);
    if (watch.query !== undefined) return followingSql(watch, tuples, bind);
    // A table under a view may hold the key in another type.
    const { from, parts } = valuesSql(watch.columns, tuples, bind);
    return `SELECT ${spellKey(asKey(watch.plan, parts))} FROM ${from}`;
  });
}

/** The keys of the documents that rows with these values contribute to. */
export async function affectedKeys(
  db: Database,
  watch: Watch,
  values: Set<string>,
): Promise<Affected> {
  const own = watch.path.length === 0 && watch.query === undefined;
  if (
    own &&
    watch.columns.every(
      ({ type }, at) =>
        type.builtin && SAME_SPELLING.has(type.name) && type.cast === watch.plan.key[at]?.type.cast,
    )
  ) {
    return { kind: 'keys', keys: values };
  }
  const all = affectedStatement(watch, values);
  try {
    const rows = await db.tuples<[Key]>(
      own ? all : { ...all, text: `${all.text} LIMIT ${FAN_OUT + 1}` },
    );
    if (own || rows.length <= FAN_OUT) return { kind: 'keys', keys: rows.map(([key]) => key) };
  } catch (error) {
    if (own && isDataError(error)) return { kind: 'unknown' };
    const failure = await explainFailure(db, watch.plan, error);
    if (own || !isConfined(failure)) throw failure;
  }
  return { kind: 'later', tokens: [...values].map((value) => tokenPrefix(watch) + value) };
}

/** The keys that tokens lead to now. A condition that fails on some row is left out, which only adds keys. */
export async function* expandTokens(
  db: Database,
  plan: Plan,
  tokens: string[],
): AsyncGenerator<Key[]> {
  if (tokens.includes(EVERY_KEY)) {
    for await (const { items } of listKeys(db, plan, { versions: false }))
      yield items.map(({ key }) => key);
  }
  const lenient = watchesOf([withoutWheres(plan)]);
  for (const watch of watchesOf([plan])) {
    const prefix = tokenPrefix(watch);
    const values = new Set(
      tokens.filter((token) => token.startsWith(prefix)).map((token) => token.slice(prefix.length)),
    );
    if (values.size === 0) continue;
    for (const attempt of [watch, lenient[watch.place] as Watch]) {
      try {
        for await (const rows of spooledPages<[Key]>(
          db,
          affectedStatement(attempt, values),
          FAN_OUT,
        )) {
          yield rows.map(([key]) => key);
        }
        break;
      } catch (error) {
        // What still fails was logged under another type, whose change has every document checked.
        if (!isRowError(error)) throw await explainFailure(db, plan, error);
      }
    }
  }
}
