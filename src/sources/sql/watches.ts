// Leads from a changed row to the documents that it is part of.

import { pathsOf, type Plan, type Step } from './plan';
import type { ColumnOf, SqlTable } from './schema';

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
