// The SQL that every path shares, so that a row has one document. Tables are aliased by their depth,
// from `_t0` for the target's own. MariaDB has no LATERAL, so embeds are correlated subqueries, and
// the user's SQL stands in derived tables, which the server merges back into the query.

import { type Computed, ownExpressions } from '../../sql/plan';
import { columnOf, keyColumnsOf } from '../../sql/schema';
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
import { jsonSql, textSql, utf8 } from '../catalog/values';
import { quoteName, quoteText } from '../tokens';
import { columnSql, keySql } from './keys';

export const ROOT = '_t0';

/**
 * Stands for a part that is too large. The server gives null for a text beyond `max_allowed_packet`,
 * and a list would leave that element out in silence. No JSON text holds this character.
 */
export const OVERSIZED = '\x01';
const orOversized = (json: string): string => `IFNULL(${json}, _utf8mb4 X'01')`;

/** One use of a table in a query. */
export interface Use {
  alias: string;
  from: string;
  column(column: Column): string;
  value(expression: Expression): string;
}

interface UseOptions {
  alias?: string;
  expressions?: Expression[];
  /** Hides the columns' names from an aggregate, which could otherwise mean either table's. */
  masked?: boolean;
  hint?: string;
}

/** The user's SQL gets a query of its own, in which the table has its own name and no neighbour. */
export function useOf({ table, where }: Rows, depth: number, options: UseOptions = {}): Use {
  const { alias = `_t${depth}`, masked = false, hint = '' } = options;
  const computed = [...new Set(options.expressions)].filter(({ column }) => !column);
  const column = (one: Column): string =>
    masked ? `${alias}._c${one.number}` : columnSql(alias, one);
  const value = (expression: Expression): string =>
    expression.column ? column(expression.column) : `${alias}._e${computed.indexOf(expression)}`;
  if (where === undefined && computed.length === 0 && !masked)
    return { alias, from: `${table.sql} ${alias}${hint}`, column, value };
  const selected = [
    ...table.columns.map(({ name, number }) => quoteName(name) + (masked ? ` AS _c${number}` : '')),
    ...computed.map(({ sql }, at) => `(${sql}\n) AS _e${at}`),
  ];
  const condition = where === undefined ? '' : ` WHERE (${where}\n)`;
  const from = `(SELECT ${selected.join(', ')} FROM ${table.sql}${hint}${condition}) ${alias}`;
  return { alias, from, column, value };
}

/** Without the hint, MySQL would compute a subquery among the fields for the whole table first. */
function selectSql(uses: Use[]): string {
  const derived = uses.filter(({ from }) => from.includes(' AS _e0'));
  return `SELECT${derived.map(({ alias }) => ` /*+ MERGE(${alias}) */`).join('')}`;
}

export function joinSql({ pairs }: Step, outer: Use, inner: Use): string {
  return pairs
    .map((pair) => `${inner.column(pair.inner)} = ${outer.column(pair.outer)}`)
    .join(' AND ');
}

/** Tells the rows of a table apart, unless it has no key and they are equal throughout. */
function identitySql(table: Table, use: Use): string[] {
  const key = keyColumnsOf(table)?.map((name) => use.column(columnOf(table, name)));
  const texts = table.columns.map((column) =>
    column.type.kind === 'json'
      ? `QUOTE(${utf8(use.column(column))})`
      : `QUOTE(HEX(CONCAT(${use.column(column)})))`,
  );
  return key ?? [`SHA2(CONCAT(${texts.join(', ')}), 256)`];
}

interface Joined {
  uses: Use[];
  last: Use;
  /** FROM and WHERE. */
  rows: string;
  /** The order is total, or an unchanged document could get another hash. */
  order: { term: string; direction: string }[];
}

const listed = (order: Joined['order']): string =>
  order.map(({ term, direction }) => term + direction).join(', ');

function joined(
  embed: Embed,
  outer: Use,
  depth: number,
  options: (last: boolean) => UseOptions,
): Joined {
  const { steps } = embed;
  const uses = steps.map((step, at) =>
    useOf(step, depth + 1 + at, options(at === steps.length - 1)),
  );
  const last = uses.at(-1) as Use;
  const joins = steps.map((step, at) => joinSql(step, uses[at - 1] ?? outer, uses[at] as Use));
  const order = [
    ...embed.order.map(({ step, column, descending }) => ({
      term: (uses[step] as Use).column(column),
      direction: descending ? ' DESC' : '',
    })),
    ...identitySql(embed.table, last).map((term) => ({ term, direction: '' })),
  ];
  const rows = `FROM ${uses.map(({ from }) => from).join(', ')} WHERE ${joins.join(' AND ')}`;
  return { uses, last, rows, order };
}

const valueSql = (expression: Expression, value: string): string =>
  `CONCAT(${jsonSql(value, resultOf(expression), expression.table.mariadb)})`;

/** The aggregate sees its table under the table's own name. */
function aggregateSql(embed: Embed, aggregate: Expression, outer: Use, depth: number): string {
  const { table, limit, steps } = embed;
  const alias = quoteName(table.table);
  const select = `SELECT ${valueSql(aggregate, `(${aggregate.sql}\n)`)}`;
  const own = joined(embed, outer, depth, (last) => (last ? { alias } : { masked: true }));
  if (limit === undefined) return `(${select} ${own.rows})`;
  const first = joined(embed, outer, depth, () => ({}));
  const rest = `ORDER BY ${listed(first.order)} LIMIT ${limit}`;
  if (!table.mariadb) {
    const columns = table.columns.map((column) => first.last.column(column)).join(', ');
    return `(${select} FROM (SELECT ${columns} ${first.rows} ${rest}) ${alias})`;
  }
  // In MariaDB a derived table cannot refer to the outer row, so the first rows are named by a list.
  const nameOf = ({ uses }: Joined): string => {
    const parts = steps.flatMap((step, at) => identitySql(step.table, uses[at] as Use));
    return `MD5(CONCAT_WS(',', ${parts.map((part) => `HEX(CONCAT(${part}))`).join(', ')}))`;
  };
  const names = `SELECT GROUP_CONCAT(${nameOf(first)} ${rest}) ${first.rows}`;
  return `(${select} ${own.rows} AND FIND_IN_SET(${nameOf(own)}, (${names})))`;
}

function embedSql(embed: Embed, outer: Use, depth: number): string {
  const { value, limit } = embed;
  if (value?.aggregates) return aggregateSql(embed, value, outer, depth);
  const { uses, last, rows, order } = joined(embed, outer, depth, (isLast) => ({
    expressions: isLast ? ownExpressions(embed) : [],
  }));
  const select = selectSql(uses);
  const element = orOversized(
    value ? valueSql(value, last.value(value)) : objectSql(embed, last, depth + uses.length),
  );
  const sorted = `ORDER BY ${listed(order)}`;
  if (!embed.many) return `IFNULL((${select} ${element} ${rows} ${sorted} LIMIT 1), 'null')`;
  const list = (elements: string): string =>
    `IF(COUNT(*) = 0, '${embed.nullIfEmpty ? 'null' : '[]'}', CONCAT('[', GROUP_CONCAT(${elements}), ']'))`;
  if (limit === undefined) return `(${select} ${list(`${element} ${sorted}`)} ${rows})`;
  if (embed.table.mariadb)
    return `(${select} ${list(`${element} ${sorted} LIMIT ${limit}`)} ${rows})`;
  const terms = order.map(({ term }, at) => `${term} AS o${at}`).join(', ');
  const again = listed(order.map(({ direction }, at) => ({ term: `_first.o${at}`, direction })));
  return `(SELECT ${list(`_first.e ORDER BY ${again}`)} FROM (
    ${select} ${element} AS e, ${terms} ${rows} ${sorted} LIMIT ${limit}) _first)`;
}

type Member = [name: string, json: string];

function membersSql(members: Member[]): string {
  const pieces = members.map(
    ([name, json], at) =>
      `${quoteText(`${at === 0 ? '{' : ','}${JSON.stringify(name)}:`)}, ${json}`,
  );
  return pieces.length === 0 ? `'{}'` : `CONCAT(${pieces.join(', ')}, '}')`;
}

/** The members that computed fields give an object, `level` objects below the shape's own. */
function computedMembers(computed: Computed<Table>[], use: Use, level = 0): Member[] {
  return [...new Set(computed.map(({ path }) => path[level] as string))].map((name) => {
    const within = computed.filter(({ path }) => path[level] === name);
    const { path, expression } = within[0] as Computed<Table>;
    return path.length === level + 1
      ? [name, valueSql(expression, use.value(expression))]
      : [name, membersSql(computedMembers(within, use, level + 1))];
  });
}

function objectSql(shape: Shape, use: Use, depth: number): string {
  const { mariadb, stored } = shape.table;
  return membersSql([
    ...shape.columns.map((column): Member => [
      shape.renamed.get(column.name) ?? column.name,
      jsonSql(use.column(column), column.type, mariadb, column.notNull && stored),
    ]),
    ...computedMembers(shape.fields, use),
    ...shape.embeds.map((embed): Member => [embed.field, embedSql(embed, use, depth)]),
  ]);
}

/** The pieces of a statement over a target's rows. */
export interface Selection {
  select: string;
  from: string;
  key: string;
  /** At most a little longer than the plan allows, and `OVERSIZED` if it is surely too long. */
  document: string;
  /** The empty text for a target that has none. */
  routing: string;
}

/** `inKeyOrder` keeps a `where` from leading the server to read and sort all that remains for every page. */
export function selectionOf(plan: Plan, inKeyOrder = false): Selection {
  const { routing, table, indexOrder, maxSize } = plan;
  const primary = table.indexes.find((index) => index.primary)?.columns;
  const byPrimary =
    inKeyOrder && primary && String(primary) === String(indexOrder?.map(({ name }) => name));
  const use = useOf(plan, 0, {
    expressions: [...ownExpressions(plan), ...(routing ? [routing] : [])],
    hint: byPrimary ? ' FORCE INDEX (PRIMARY)' : '',
  });
  const rendered = `LEFT(${objectSql(plan, use, 0)}, ${maxSize + 1})`;
  const sizes = plan.columns
    .filter(({ type }) => /^(medium|long)(text|blob)$/.test(type.name))
    .map((column) => `IFNULL(LENGTH(${use.column(column)}), 0)`);
  const bounded =
    sizes.length > 0 ? `IF(${sizes.join(' + ')} > ${maxSize}, NULL, ${rendered})` : rendered;
  return {
    select: selectSql([use]),
    from: use.from,
    key: keySql(ROOT, plan.key),
    document: orOversized(bounded),
    routing: routing ? `IFNULL(${utf8(textSql(use.value(routing), resultOf(routing)))}, '')` : `''`,
  };
}

export function documentQuery(plan: Plan): string {
  const { select, key, document, from } = selectionOf(plan);
  return `${select} ${key} AS \`key\`, ${document} AS document\nFROM ${from}`;
}
