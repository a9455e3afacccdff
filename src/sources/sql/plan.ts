// What SQL databases share. A plan, in this file, says how the rows of several tables make one
// document. `planner` resolves a config into it, and `watches` leads from a changed row back to
// its documents. Each database spells the statements itself.

import type { TableConfig } from './config';
import type { Pair } from './joins';
import type { ColumnOf, SqlTable } from './schema';

/** The rows of a table that count. */
export interface Rows<T extends SqlTable> {
  table: T;
  where: string | undefined;
}

/** A join from the rows before it to these. */
export interface Step<T extends SqlTable> extends Rows<T> {
  pairs: Pair<T>[];
}

/** The user's SQL on a row, or on the rows of an aggregate. */
export interface Expression<T extends SqlTable> {
  sql: string;
  table: T;
  /** Set if the SQL is only the name of this column. */
  column?: ColumnOf<T>;
  aggregates: boolean;
  /** Its key in the config, for messages. */
  place: string;
}

export interface Computed<T extends SqlTable> {
  /** The field's name, and before it those of the objects around it. */
  path: string[];
  expression: Expression<T>;
  /** The type that the config gives it in an index. */
  declared: string | undefined;
}

/** What becomes one JSON object. */
export interface Shape<T extends SqlTable> extends Rows<T> {
  columns: ColumnOf<T>[];
  /** By column name: the field that stands in for a name which an index cannot hold. */
  renamed: Map<string, string>;
  /** Left out because they look like credentials and the config does not name them. */
  withheld: ColumnOf<T>[];
  fields: Computed<T>[];
  embeds: Embed<T>[];
}

export interface Embed<T extends SqlTable> extends Shape<T> {
  field: string;
  /** The step to the link table, if any, then the step to this table. */
  steps: Step<T>[];
  many: boolean;
  nested: boolean;
  order: { step: number; column: ColumnOf<T>; descending: boolean }[];
  /** Stands for each row, or for all if it aggregates. The shape is then empty. */
  value: Expression<T> | undefined;
  limit: number | undefined;
  nullIfEmpty: boolean;
}

/** A table under a view, and how a row of it leads to the view's keys. */
export interface Followed<T extends SqlTable> {
  table: T;
  /** The parts of the key, or the columns that `query` reads from the row `changed`. */
  columns: ColumnOf<T>[];
  query: string | undefined;
  place: string;
}

/** A table's config, resolved against the catalog. */
export interface Plan<T extends SqlTable> extends Shape<T> {
  /** The target's name. */
  name: string;
  config: TableConfig;
  /** The most bytes that a document may have. */
  maxSize: number;
  key: ColumnOf<T>[];
  /** The columns of a unique index that lets us page by key; null if nothing vouches for the key. */
  indexOrder: ColumnOf<T>[] | null;
  routing: Expression<T> | undefined;
  follows: Followed<T>[];
  /** True if its documents go to an index, which takes less than JSON allows. */
  indexed: boolean;
}

/** The shape and every embed within it. */
export function shapesOf<T extends SqlTable>(shape: Shape<T>): (Shape<T> | Embed<T>)[] {
  return [shape, ...shape.embeds.flatMap((embed) => shapesOf(embed))];
}

/** Those of this shape alone. */
export function ownExpressions<T extends SqlTable>(shape: Shape<T> | Embed<T>): Expression<T>[] {
  const value = 'value' in shape ? shape.value : undefined;
  return [...shape.fields.map(({ expression }) => expression), ...(value ? [value] : [])];
}

export function expressionsOf<T extends SqlTable>(plan: Plan<T>): Expression<T>[] {
  return [
    ...new Set([
      ...shapesOf(plan).flatMap(ownExpressions),
      ...(plan.routing ? [plan.routing] : []),
    ]),
  ];
}

/** For every joined table, the steps that lead to it from the shape's own table. */
export function pathsOf<T extends SqlTable>(shape: Shape<T>): Step<T>[][] {
  return shape.embeds.flatMap((embed) => [
    ...embed.steps.map((_step, place) => embed.steps.slice(0, place + 1)),
    ...pathsOf(embed).map((path) => [...embed.steps, ...path]),
  ]);
}

/** Every use of a table in a plan's query. */
export function rowsOf<T extends SqlTable>(plan: Plan<T>): Rows<T>[] {
  return [plan, ...pathsOf(plan).map((path) => path.at(-1) as Step<T>)];
}

/** Every table that the plans' queries name, once. */
export function tablesOf<T extends SqlTable>(plans: Plan<T>[]): T[] {
  return [...new Set(plans.flatMap(rowsOf).map(({ table }) => table))];
}

/** Selects more rows than `shape` does, and evaluates no condition of the user's. */
export function withoutWheres<S extends Shape<SqlTable>>(shape: S): S {
  const embeds = shape.embeds.map((embed) => ({
    ...withoutWheres(embed),
    steps: embed.steps.map((step) => ({ ...step, where: undefined })),
  }));
  return { ...shape, where: undefined, embeds };
}
