import type { Key } from '../../../model/target';
import type { Database, Statement } from '../database';
import { isDataError } from '../errors';
import type { Step } from '../catalog/plan';
import { explainFailure } from '../catalog/plans';
import {
  amongSql,
  columnList,
  joinSql,
  keySql,
  rowsSql,
  spellKey,
  statement,
  valuesSql,
  type Bind,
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

function affectedStatement(watch: Watch, values: Set<string>): Statement {
  const single = watch.columns.length === 1;
  const tuples = [...values].map((value) => (single ? [value] : (JSON.parse(value) as string[])));
  return statement((bind) => {
    if (watch.path.length > 0) return embeddingSql(watch, tuples, bind);
    const { from, parts } = valuesSql(watch.columns, tuples, bind);
    return `SELECT ${spellKey(parts)} FROM ${from}`;
  });
}

export type Affected =
  | { kind: 'keys'; keys: Iterable<Key> }
  /** More than `most`: the statement that lists them. */
  | { kind: 'many'; statement: Statement }
  /** The values were logged under a type that the column no longer has. */
  | { kind: 'unknown' };

/** The keys of the documents that rows with these values contribute to. */
export async function affectedKeys(
  db: Database,
  watch: Watch,
  values: Set<string>,
  most: number,
): Promise<Affected> {
  const own = watch.path.length === 0;
  if (own && watch.columns.every(({ type }) => type.builtin && SAME_SPELLING.has(type.name))) {
    return { kind: 'keys', keys: values };
  }
  const all = affectedStatement(watch, values);
  try {
    const rows = await db.tuples<[Key]>(
      own ? all : { ...all, text: `${all.text} LIMIT ${most + 1}` },
    );
    if (!own && rows.length > most) return { kind: 'many', statement: all };
    return { kind: 'keys', keys: rows.map(([key]) => key) };
  } catch (error) {
    if (isDataError(error)) return { kind: 'unknown' };
    throw await explainFailure(db, watch.plan, error);
  }
}
