// Finds the keys of the documents that changed rows contribute to.

import { isConfined } from '../../../model/errors';
import type { Key } from '../../../model/target';
import type { Affected } from '../../sql/batches';
import { withoutWheres } from '../../sql/plan';
import { EVERY_KEY, FAN_OUT, tokenPrefix, watchesOf } from '../../sql/watches';
import type { Column } from '../catalog/catalog';
import type { Plan, Step } from '../catalog/plan';
import type { MysqlPlans } from '../catalog/plans';
import type { Session } from '../database';
import { isRowError } from '../errors';
import { amongSql, columnSql, keyFrom, keySql, literalOf } from '../read/keys';
import { listKeys } from '../read/list';
import { spooledRows } from '../read/spool';
import { joinSql, ROOT, type Use, useOf } from '../read/sql';
import { quoteName, tokensOf } from '../tokens';
import type { Watch } from './routes';

/** A query of the user's is repeated for each changed row, since MariaDB has no LATERAL. */
const ROWS_PER_QUERY = 100;

/** Selects a key twice, or DISTINCT would take those that differ in their letter case for one. */
const exactly = (key: string): string => `${key} AS k, HEX(${key}) AS h`;

const breadthOf = (charset: string): number =>
  Number(charset.startsWith('utf')) + Number(charset === 'utf8mb4');

/**
 * Walks from the table before the changed one up to the target, as the rows are now. If a row on the
 * way has changed as well, its own event covers the documents that it left.
 */
function embeddingSql({ plan, path }: Watch, values: string[]): string {
  const uses = [plan, ...path.slice(0, -1)].map((rows, depth) => useOf(rows, depth));
  const joins = path
    .slice(0, -1)
    .map((step, at) => joinSql(step, uses[at] as Use, uses[at + 1] as Use));
  const sides = (path.at(-1) as Step).pairs.map(({ outer, inner }): [string, Column] => {
    const name = (uses.at(-1) as Use).column(outer);
    if (!outer.charset || !inner.charset) return [name, inner];
    // The join compares in the wider character set, whose collation may be the more lenient one.
    const widens = breadthOf(inner.charset) > breadthOf(outer.charset);
    return widens
      ? [`CONVERT(${name} USING ${inner.charset}) COLLATE ${inner.collation}`, inner]
      : [name, outer];
  });
  const match = amongSql(
    sides.map(([name]) => name),
    sides.map(([, column]) => column),
    values,
  );
  return `SELECT DISTINCT ${exactly(keySql(ROOT, plan.key))} FROM ${uses.map(({ from }) => from).join(', ')}
    WHERE ${[...joins, match].join(' AND ')}`;
}

/** The user's query for one row, with that row's values in place of `changed.column`. */
function queryFor({ columns, query = '' }: Watch, literals: (string | null)[]): string {
  const tokens = tokensOf(query);
  let [text, done] = ['', 0];
  for (const [at, { kind, value, start }] of tokens.entries()) {
    const [dot, name] = [tokens[at + 1], tokens[at + 2]];
    if (kind === 'text' || value.toLowerCase() !== 'changed' || dot?.word !== '.' || !name)
      continue;
    const place = columns.findIndex(
      (column) => column.name.toLowerCase() === name.value.toLowerCase(),
    );
    text += `${query.slice(done, start)}(${literals[place] ?? 'NULL'})`;
    done = name.end;
  }
  return text + query.slice(done);
}

/** The keys that the user's query gives for these values. With none, it is only tried. */
export function followingSql(watch: Watch, values: string[]): string {
  const { plan, columns } = watch;
  const rows = values.map((value) =>
    (columns.length === 1 ? [value] : (JSON.parse(value) as (string | null)[])).map((part, at) =>
      part === null ? null : literalOf(columns[at] as Column, part),
    ),
  );
  const queries = (rows.length > 0 ? rows : [[]]).map(
    (row) => `SELECT * FROM (${queryFor(watch, row)}\n) q`,
  );
  const names = plan.key.map(({ name }) => quoteName(name));
  return `WITH _keys (${names.join(', ')}) AS (${queries.join(' UNION ALL ')})
    SELECT DISTINCT ${exactly(keySql('_keys', plan.key))} FROM _keys`;
}

/** A table under a view may spell the key otherwise than the view does, which then has it from another. */
function respellingSql({ key, table, follows }: Plan, keys: Key[]): string {
  const holders = [{ table, columns: key }, ...follows.filter(({ query }) => query === undefined)];
  const selects = holders.map(({ table: { sql }, columns }) => {
    const match = amongSql(
      columns.map((column) => columnSql('t', column)),
      columns,
      keys,
    );
    return `SELECT ${exactly(keySql('t', columns))} FROM ${sql} t WHERE ${match}`;
  });
  return selects.join(' UNION ');
}

type Fetch = (sql: string) => AsyncIterable<string[]>;

function spellsAlike({ plan, columns, query }: Watch): boolean {
  const isInteger = ({ type }: Column): boolean => type.kind === 'integer';
  return plan.follows.length === 0 || [...plan.key, ...(query ? [] : columns)].every(isInteger);
}

async function* keysOf(watch: Watch, values: string[], fetch: Fetch): AsyncGenerator<Key[]> {
  const { plan, path, query } = watch;
  async function* select(sql: string): AsyncGenerator<Key[]> {
    for await (const page of fetch(sql))
      yield page.map((spelled) => keyFrom(spelled, plan.key.length));
  }
  if (path.length > 0) return yield* select(embeddingSql(watch, values));
  const size = query === undefined ? FAN_OUT : ROWS_PER_QUERY;
  for (let start = 0; start < values.length; start += size) {
    const some = values.slice(start, start + size);
    for await (const keys of query === undefined ? [some] : select(followingSql(watch, some))) {
      yield keys;
      if (!spellsAlike(watch)) yield* select(respellingSql(plan, keys));
    }
  }
}

const textsOf = (rows: unknown[][]): string[] =>
  rows.flatMap(([key]) => (key === null ? [] : [String(key)]));

export async function affectedKeys(
  db: Session,
  plans: MysqlPlans,
  watch: Watch,
  values: Set<string>,
): Promise<Affected> {
  if (watch.path.length === 0 && watch.query === undefined && spellsAlike(watch))
    return { kind: 'keys', keys: values };
  const most = Math.max(FAN_OUT, values.size);
  const later: Affected = {
    kind: 'later',
    tokens: [...values].map((value) => tokenPrefix(watch) + value),
  };
  const keys = new Set<Key>();
  async function* fetch(sql: string): AsyncGenerator<string[]> {
    yield textsOf(await db.tuples(`${sql} LIMIT ${most + 2}`));
  }
  try {
    for await (const page of keysOf(watch, [...values], fetch)) {
      for (const key of page) keys.add(key);
      if (keys.size > most) return later;
    }
    return { kind: 'keys', keys };
  } catch (error) {
    const failure = await plans.explainFailure(watch.plan, error);
    if (!isConfined(failure)) throw failure;
    return later;
  }
}

/** The keys that tokens lead to now. A condition that fails on some row is left out, which only adds keys. */
export async function* expandTokens(
  db: Session,
  plan: Plan,
  tokens: string[],
): AsyncGenerator<Key[]> {
  if (tokens.includes(EVERY_KEY)) {
    for await (const { items } of listKeys(db, plan, { versions: false }))
      yield items.map(({ key }) => key);
  }
  async function* fetch(sql: string): AsyncGenerator<string[]> {
    for await (const rows of spooledRows(db, sql, FAN_OUT)) yield textsOf(rows);
  }
  for (const watch of watchesOf([plan])) {
    const prefix = tokenPrefix(watch);
    const values = tokens.flatMap((token) =>
      token.startsWith(prefix) ? [token.slice(prefix.length)] : [],
    );
    if (values.length === 0) continue;
    try {
      yield* keysOf(watch, values, fetch);
    } catch (error) {
      if (!isRowError(error)) throw error;
      yield* keysOf(watchesOf([withoutWheres(plan)])[watch.place] as Watch, values, fetch);
    }
  }
}
