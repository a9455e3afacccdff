// Leads from a changed row to the documents that it is part of.

import { ownExpressions, pathsOf, type Plan, type Shape, type Step } from './plan';
import { type ColumnOf, columnsNamedIn, keyColumnsOf, type SqlTable } from './schema';

/** One use of a table in a plan, and the columns that lead from a changed row to its documents. */
export interface Watch<T extends SqlTable> {
  plan: Plan<T>;
  table: T;
  /** The joins from the target's table to this one; empty for the target's own, and for one under a view. */
  path: Step<T>[];
  /** Selects the view's keys for the row `changed`. Without it or a path, `columns` are the key. */
  query?: string;
  columns: ColumnOf<T>[];
  /** Its place among the watches of its plan. */
  place: number;
}

export function watchesOf<T extends SqlTable>(plans: Plan<T>[]): Watch<T>[] {
  return plans.flatMap((plan) => {
    const own = plan.follows.length > 0 ? plan.follows : [{ table: plan.table, columns: plan.key }];
    const joined = pathsOf(plan).map((path) => {
      const { table, pairs } = path.at(-1) as Step<T>;
      return { table, path, columns: pairs.map(({ inner }) => inner) };
    });
    return [...own, ...joined].map((use, place) => ({ path: [], ...use, plan, place }));
  });
}

/** The tables whose changes a stream must hear of. */
export function watchedTables<T extends SqlTable>(plans: Plan<T>[]): T[] {
  return [...new Set(watchesOf(plans).map(({ table }) => table))];
}

/** One change that leads to more documents than this is a fan-out, which waits in the backlog. */
export const FAN_OUT = 2000;

/** The token of a fan-out to every key of a target. */
export const EVERY_KEY = '*';

/** Starts the tokens of a watch. One that was queued under another config matches no watch, or one with as many columns. */
export function tokenPrefix({ place, columns }: Watch<SqlTable>): string {
  return `${place}/${columns.length}:`;
}

/** The columns of a joined table that documents depend on; undefined if any column may matter. */
export function columnsThatMatter<T extends SqlTable>(
  shape: Shape<T>,
  step: Step<T>,
): ColumnOf<T>[] | undefined {
  for (const embed of shape.embeds) {
    const place = embed.steps.indexOf(step);
    if (place === -1) {
      const deeper = columnsThatMatter(embed, step);
      if (deeper) return deeper;
      continue;
    }
    const next = embed.steps[place + 1];
    const onward = next ? [next] : embed.embeds.flatMap(({ steps }) => steps.slice(0, 1));
    const primary = keyColumnsOf(step.table) ?? [];
    const columns = [
      ...step.pairs.map(({ inner }) => inner),
      ...onward.flatMap(({ pairs }) => pairs.map(({ outer }) => outer)),
      ...embed.order.filter((term) => term.step === place).map(({ column }) => column),
      ...step.table.columns.filter(({ name }) => primary.includes(name)),
      ...(next ? [] : embed.columns),
      ...[step.where ?? [], next ? [] : ownExpressions(embed).map(({ sql }) => sql)]
        .flat()
        .flatMap((sql) => columnsNamedIn(sql, step.table)),
    ];
    // A log need not carry a generated column, only the columns that it is made from.
    return columns.some(({ generated }) => generated !== '') ? undefined : columns;
  }
  return undefined;
}

/** A null joins nothing, but the user's query may still find keys by the row's other columns. */
export function keepsNulls({ query, columns }: Watch<SqlTable>): boolean {
  return query !== undefined && columns.length > 1;
}
