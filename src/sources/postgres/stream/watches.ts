import { joinKey } from '../../../model/ids';
import { type Column, membersOf, type Table } from '../catalog/catalog';
import { pathsOf, type Plan, type Step } from '../catalog/plan';
import { type Message, type Relation, type Tuple, UNCHANGED } from './pgoutput';
import { columnsThatMatter, type Relevance, relevanceOf } from './relevance';

/** One use of a table in a plan, and the columns that lead from a changed row to its documents. */
export interface Watch {
  plan: Plan;
  table: Table;
  /** The joins from the target's table to this one; empty for the target's own. */
  path: Step[];
  columns: Column[];
  /** Its place among the watches of its plan. */
  place: number;
}

export function watchesOf(plans: Plan[]): Watch[] {
  return plans.flatMap((plan) => [
    { plan, table: plan.table, path: [], columns: plan.key, place: 0 },
    ...pathsOf(plan).map((path, at) => {
      const { table, pairs } = path.at(-1) as Step;
      return { plan, table, path, columns: pairs.map(({ inner }) => inner), place: at + 1 };
    }),
  ]);
}

/** Where a relation's rows hold what its watches need. A partition has its own column order. */
export interface Route {
  wanted: boolean[];
  taps: {
    watch: Watch;
    positions: number[];
    present: boolean;
    logged: boolean;
    relevance: Relevance;
  }[];
}

export function routeOf(watches: Watch[], relation: Relation): Route | undefined {
  const taps = watches
    .filter(({ table }) => membersOf(table).includes(relation.oid))
    .map((watch) => {
      const positions = watch.columns.map(({ name }) =>
        relation.columns.findIndex((column) => column.name === name),
      );
      const logged = positions.every((position) => relation.columns[position]?.identity);
      const step = watch.path.at(-1);
      const relevance = relevanceOf(step && columnsThatMatter(watch.plan, step), relation);
      return { watch, positions, present: !positions.includes(-1), logged, relevance };
    });
  if (taps.length === 0) return undefined;
  const wanted = relation.columns.map((_, at) =>
    taps.some((tap) => tap.positions.includes(at) || tap.relevance.positions.includes(at)),
  );
  return { wanted, taps };
}

/** False if the plans predate the relation or the types of its columns, or the reverse. */
export function fits(route: Route | undefined, relation: Relation): boolean {
  return !!route?.taps.every(({ watch, positions }) =>
    watch.columns.every(
      ({ typeOid }, n) => relation.columns[positions[n] as number]?.typeOid === typeOid,
    ),
  );
}

/** What a stretch of the stream touched. */
export interface Touched {
  /** The values of each watch's columns, joined like a key. */
  values: Map<Watch, Set<string>>;
  count: number;
  /** Targets with a change that cannot be traced to its documents. */
  everything: Set<string>;
}

function addTuple(
  touched: Touched,
  watch: Watch,
  positions: number[],
  tuple: Tuple,
  fallback?: Tuple,
): void {
  const parts: string[] = [];
  for (const position of positions) {
    const value = tuple[position] === UNCHANGED ? fallback?.[position] : tuple[position];
    // Null joins nothing.
    if (value === null) return;
    if (typeof value !== 'string') return void touched.everything.add(watch.plan.table.name);
    parts.push(value);
  }
  let values = touched.values.get(watch);
  if (!values) touched.values.set(watch, (values = new Set()));
  const known = values.size;
  touched.count += values.add(joinKey(parts)).size - known;
}

/** Both the old and the new values count: a key may change, and a child may change parents. */
export function addRow(touched: Touched, route: Route, row: Message & { type: 'row' }): void {
  for (const { watch, positions, present, logged, relevance } of route.taps) {
    if (!relevance.matters(row)) continue;
    if (!present || !(logged || row.inserted)) {
      touched.everything.add(watch.plan.table.name);
      continue;
    }
    if (row.before) addTuple(touched, watch, positions, row.before);
    if (row.after) addTuple(touched, watch, positions, row.after, row.before);
  }
}
