// Says for each logged table who cares about its rows, and takes from them the values that lead to documents.

import { joinKey } from '../../../model/ids';
import type { Traced } from '../../sql/batches';
import { tablesOf } from '../../sql/plan';
import { keyColumnsOf } from '../../sql/schema';
import type { TableName } from '../../sql/table-names';
import {
  columnsThatMatter,
  keepsNulls,
  type Watch as SqlWatch,
  watchesOf,
} from '../../sql/watches';
import type { Column, Table } from '../catalog/catalog';
import type { RowChange } from '../log/rows';
import type { Lineage } from './lineage';
import { isWhole, valuesIn } from './shadow';

export type Watch = SqlWatch<Table>;

export interface Route {
  table: Table;
  wanted: Column[];
  /** Every target that a change of this table can reach, if only by a cascade. */
  targets: Set<string>;
  /** `matter` holds the numbers of the columns that documents depend on, unless any may. */
  taps: { watch: Watch; matter?: Set<number> }[];
}

export interface Routes {
  targets: string[];
  /** By each table in use: its name, with the targets that it is followed for. */
  uses: Map<string, Route>;
  ofLogged(name: TableName): Route | undefined;
  /** For a name from a statement, which is in lower case. */
  ofNamed(name: TableName): Route[];
  /** Adds what a change touches, for one target or for all. Gives the number of new values. */
  trace(values: Traced<Watch>['values'], change: RowChange, target?: string): number;
}

/** `foldsCase` is true for a server that does not tell names apart by their case. */
export function routesOf(lineages: Lineage[], foldsCase: boolean): Routes {
  const routes = new Map<Table, Route>();
  function want(table: Table, target: string, columns: Column[]): Route {
    const route = routes.get(table) ?? { table, wanted: [], targets: new Set(), taps: [] };
    route.wanted = [...new Set([...route.wanted, ...columns])];
    route.targets.add(target);
    routes.set(table, route);
    return route;
  }
  for (const { plan, links, columns } of lineages) {
    for (const table of tablesOf([plan])) want(table, plan.name, []);
    for (const [table, needed] of columns) want(table, plan.name, needed);
    for (const { parent, referenced } of links) want(parent, plan.name, referenced);
    for (const watch of watchesOf([plan])) {
      const { table, path } = watch;
      const step = path.at(-1);
      // Rows without a key are ordered by all that they hold.
      const matter =
        step && !table.versioned && keyColumnsOf(table) ? columnsThatMatter(plan, step) : undefined;
      want(table, plan.name, watch.columns).taps.push({
        watch,
        matter: matter && new Set(matter.map(({ number }) => number)),
      });
    }
  }

  const spelled = ({ schema, table }: TableName): string =>
    foldsCase ? `${schema}\0${table}`.toLowerCase() : `${schema}\0${table}`;
  const byName = new Map([...routes.values()].map((route) => [spelled(route.table), route]));
  return {
    targets: lineages.map(({ plan }) => plan.name),
    uses: new Map(
      [...routes.values()].map((route) => [
        JSON.stringify([route.table.name, [...route.targets].sort()]),
        route,
      ]),
    ),
    ofLogged: (name) => byName.get(spelled(name)),
    ofNamed: (name) =>
      [...routes.values()].filter(
        ({ table }) =>
          table.schema.toLowerCase() === name.schema &&
          ['*', table.table.toLowerCase()].includes(name.table),
      ),
    // Both the old and the new values count: a key may change, and a child may change parents.
    trace(values, { table, before, after, changed }, target) {
      let added = 0;
      for (const { watch, matter } of routes.get(table)?.taps ?? []) {
        if (target !== undefined && watch.plan.name !== target) continue;
        if (matter && changed && !changed.some((number) => matter.has(number))) continue;
        for (const image of [before, after]) {
          const parts = image && valuesIn(image, watch.columns);
          if (!parts || !(isWhole(parts) || keepsNulls(watch))) continue;
          const own = values.get(watch) ?? new Set();
          added -= own.size - own.add(isWhole(parts) ? joinKey(parts) : JSON.stringify(parts)).size;
          values.set(watch, own);
        }
      }
      return added;
    },
  };
}
