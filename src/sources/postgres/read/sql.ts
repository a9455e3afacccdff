/**
 * The SQL fragments that every path shares, so that a row has one key and one document. Tables are
 * aliased by their depth, from `t0` for the target's own, and a table's document row is `d<depth>`.
 */
import { escapeIdentifier } from 'pg';
import type { KeyRange } from '../../../model/source';
import type { Key } from '../../../model/target';
import type { Computed } from '../../sql/plan';
import { parseTableName } from '../../sql/table-names';
import type { Column, Table } from '../catalog/catalog';
import {
  type Embed,
  type Expression,
  type Plan,
  resultOf,
  type Rows,
  type Shape,
  type Step,
} from '../catalog/plan';
import { valueSql } from '../catalog/values';

/** Adds a value to a statement and returns its placeholder. */
export type Bind = (value: unknown) => string;

export function statement(build: (bind: Bind) => string): { text: string; values: unknown[] } {
  const values: unknown[] = [];
  return { text: build((value) => `$${values.push(value)}`), values };
}

function columnSql(depth: number, column: Column): string {
  return `t${depth}.${escapeIdentifier(column.name)}`;
}

export function columnList(depth: number, columns: Column[]): string {
  return columns.map((column) => columnSql(depth, column)).join(', ');
}

/** A `where` gets a query of its own, in which the table has its own name and no neighbour. */
export function rowsSql({ table, where }: Rows, depth: number, sample = ''): string {
  // Children by inheritance are left out: the parent's key does not cover them.
  const relation = `${table.kind === 'r' ? 'ONLY ' : ''}${table.sql}`;
  if (where === undefined) return `${relation} t${depth} ${sample}`;
  const granted = table.columns.filter((c) => c.readable).map((c) => escapeIdentifier(c.name));
  const columns = table.readable ? '*' : granted.join(', ');
  return `LATERAL (SELECT ${columns} FROM ${relation} ${sample} WHERE (${where}\n)) t${depth}`;
}

/** Joins the step at `depth` to the table before it. */
export function joinSql(step: Step, depth: number, alias = `t${depth}`): string {
  return step.pairs
    .map(
      ({ outer, inner }) =>
        `${alias}.${escapeIdentifier(inner.name)} = ${columnSql(depth - 1, outer)}`,
    )
    .join(' AND ');
}

/** The readable columns of the row at `depth`, under the table's own name, which is how the user's SQL sees them. */
function ownRowSql(table: Table, depth: number, rest = ''): string {
  const columns = columnList(
    depth,
    table.columns.filter(({ readable }) => readable),
  );
  return `(SELECT ${columns} ${rest}) ${escapeIdentifier(parseTableName(table.name).table)}`;
}

/** A query of its own keeps the user's SQL to one value. `rest` selects the rows of an aggregate. */
function expressionSql({ sql, table, column }: Expression, depth: number, rest = ''): string {
  return column
    ? columnSql(depth, column)
    : `(SELECT (${sql}\n) FROM ${ownRowSql(table, depth, rest)})`;
}

function resultSql(expression: Expression, depth: number, rest = ''): string {
  return valueSql(expressionSql(expression, depth, rest), resultOf(expression));
}

/** The order is total, or an unchanged document could get another hash. */
function embedOrder(embed: Embed, first: number, last: number): string {
  const primary = embed.table.indexes.find((index) => index.primary)?.columns;
  const key = primary?.map((name) => embed.table.columns.find((c) => c.name === name) as Column);
  const content = embed.value
    ? `ROW(${columnList(
        last,
        embed.table.columns.filter(({ readable }) => readable),
      )})`
    : `row_to_json(d${last}.*)`;
  return [
    ...embed.order.map(
      ({ step, column, descending }) =>
        `${columnSql(first + step, column)}${descending ? ' DESC' : ''}`,
    ),
    key?.every(({ readable }) => readable) ? columnList(last, key) : `${content}::text COLLATE "C"`,
  ].join(', ');
}

function embedSql(embed: Embed, outer: number): string {
  const { steps, value, many } = embed;
  const [first, last] = [outer + 1, outer + steps.length];
  const from = [
    ...steps.map((step, place) => rowsSql(step, first + place)),
    ...(value ? [] : [shapeSql(embed, last)]),
  ];
  const limit = many || value?.aggregates ? embed.limit : 1;
  const rows = `FROM ${from.join(', ')}
    WHERE ${steps.map((step, place) => joinSql(step, first + place)).join(' AND ')}
    ORDER BY ${embedOrder(embed, first, last)}${limit === undefined ? '' : ` LIMIT ${limit}`}`;
  if (value?.aggregates) return resultSql(value, last, rows);
  const select = `SELECT ${value ? `to_json(${resultSql(value, last)})` : `row_to_json(d${last}.*)`} ${rows}`;
  if (!many) return `(${select})`;
  const list = `array_to_json(ARRAY(${select}))`;
  return embed.nullIfEmpty ? `nullif(${list}::text, '[]')::json` : list;
}

/** The members that computed fields give an object, `level` objects below the shape's own. */
function computedSql(computed: Computed<Table>[], depth: number, level = 0): string[] {
  return [...new Set(computed.map(({ path }) => path[level] as string))].map((name) => {
    const within = computed.filter(({ path }) => path[level] === name);
    const { path, expression } = within[0] as Computed<Table>;
    const value =
      path.length === level + 1
        ? resultSql(expression, depth)
        : `(SELECT row_to_json(o.*) FROM (SELECT ${computedSql(within, depth, level + 1).join(', ')}) o)`;
    return `${value} AS ${escapeIdentifier(name)}`;
  });
}

/** Never `*`: a column that is added later may hold credentials. */
function shapeSql(shape: Shape, depth: number): string {
  const members = [
    ...shape.columns.map((column) => {
      const name = shape.renamed.get(column.name) ?? column.name;
      return `${valueSql(columnSql(depth, column), column)} AS ${escapeIdentifier(name)}`;
    }),
    ...computedSql(shape.fields, depth),
    ...shape.embeds.map((embed) => `${embedSql(embed, depth)} AS ${escapeIdentifier(embed.field)}`),
  ];
  return `LATERAL (SELECT ${members.join(', ')}) d${depth}`;
}

/** What to select FROM, so that `documentSql` and `keySql` can be used. */
export function documentsSql(plan: Plan): string {
  return `${rowsSql(plan, 0)}, ${shapeSql(plan, 0)}`;
}

/** Stands for a document that is too large. No JSON text is spelled like it. */
export const OVERSIZED = '!';

/** The least that a value adds to a document, found without fetching or unpacking it. */
function sizeSql(column: Column): string[] {
  const value = columnSql(0, column);
  const { name, builtin } = column.type;
  if (builtin && name === 'bytea') return [`2 * coalesce(octet_length(${value}), 0)::int8`];
  if (builtin && ['text', 'varchar'].includes(name)) {
    return [`coalesce(octet_length(${value}), 0)::int8`];
  }
  // A quarter, because small numbers take more room on disk than in JSON.
  const open = column.type.element !== null || ['json', 'jsonb', 'xml'].includes(name);
  return open ? [`coalesce(pg_column_size(${value}), 0)::int8 / 4`] : [];
}

/**
 * A row that is surely too large is not even rendered. Any routing stands before the document, as a
 * JSON string, so that every hash of the document covers it.
 */
export function documentSql(plan: Plan): string {
  const routing =
    plan.routing && `to_json(coalesce((${expressionSql(plan.routing, 0)})::text, ''))::text || `;
  const rendered = `(${routing ?? ''}row_to_json(d0.*)::text)`;
  const sizes = plan.columns.flatMap(sizeSql);
  if (sizes.length === 0) return rendered;
  return `CASE WHEN ${sizes.join(' + ')} > ${plan.maxSize} THEN '${OVERSIZED}' ELSE ${rendered} END`;
}

/** Spells a key as `joinKey` does, from one expression for each part. Null if any part is. */
export function spellKey(parts: string[]): string {
  const texts = parts.map((part) => `(${part})::text`);
  const json = `'[' || ${texts.map((text) => `to_json(${text})::text`).join(` || ',' || `)} || ']'`;
  return `(${texts.length === 1 ? texts[0] : json}) COLLATE "C"`;
}

export function keySql(plan: Plan): string {
  return spellKey(plan.key.map((column) => columnSql(0, column)));
}

export const low32 = (hash: string): string => `(${hash} & 4294967295)`;

export const bucketSql = (key: string): string => low32(`hashtextextended(${key}, 0)`);

/** 64 bits over key and document: the version in scan mode. Its lower half is the `hash` mark. */
export const versionSql = (key: string, document: string): string =>
  `hashtextextended(${document} COLLATE "C", hashtextextended(${key}, 0))`;

/** Tuples of text as rows: the FROM item, and each part cast to its column's type. */
export function valuesSql(
  columns: Column[],
  tuples: string[][],
  bind: Bind,
): { from: string; parts: string[] } {
  const arrays = columns.map((_, place) => `${bind(tuples.map((tuple) => tuple[place]))}::text[]`);
  return {
    from: `unnest(${arrays.join(', ')}) v(${columns.map((_, place) => `p${place}`).join(', ')})`,
    parts: columns.map(({ type }, place) => `v.p${place}::${type.cast}`),
  };
}

/** True where `left` equals one of the tuples, which are read as values of `columns`. */
export function amongSql(left: string, columns: Column[], tuples: string[][], bind: Bind): string {
  const [only] = columns;
  if (only && columns.length === 1 && only.type.element === null) {
    return `${left} = ANY(${bind(tuples.map(([value]) => value))}::${only.type.cast}[])`;
  }
  const { from, parts } = valuesSql(columns, tuples, bind);
  return `(${left}) IN (SELECT ${parts.join(', ')} FROM ${from})`;
}

export function partsOf(plan: Plan, key: Key): string[] {
  return plan.key.length === 1 ? [key] : (JSON.parse(key) as string[]);
}

export function orderSql(plan: Plan): string {
  return columnList(0, plan.indexOrder ?? plan.key);
}

/**
 * A limit that the planner cannot see makes it favour the index that gives the order. When it can,
 * and underestimates the rows, it reads and sorts all that remain for every page.
 */
export function pageSql(plan: Plan, limit: number, bind: Bind): string {
  return `ORDER BY ${orderSql(plan)} LIMIT (SELECT ${bind(limit)}::int8)`;
}

export function rangeSql(plan: Plan, range: KeyRange, bind: Bind): string {
  function bound(operator: string, key: Key | null): string {
    if (key === null) return 'true';
    const parts = partsOf(plan, key);
    const values = (plan.indexOrder ?? plan.key).map(
      (column) => `${bind(parts[plan.key.indexOf(column)])}::${column.type.cast}`,
    );
    return `(${orderSql(plan)}) ${operator} (${values.join(', ')})`;
  }
  return `${bound('>', range.after)} AND ${bound('<=', range.until)}`;
}
