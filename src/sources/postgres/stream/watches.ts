// Takes from each logged row the values that lead to its documents.

import { joinKey } from '../../../model/ids';
import type { Move } from '../../sql/former-values';
import { columnsThatMatter, keepsNulls, type Watch as SqlWatch } from '../../sql/watches';
import { type Column, membersOf, type Table } from '../catalog/catalog';
import { type Message, type Relation, type Tuple, UNCHANGED } from './pgoutput';
import { type Relevance, relevanceOf } from './relevance';
import { trackingOf } from './tracking';

export type Watch = SqlWatch<Table>;

/** Where a relation's rows hold what its watches need. A partition has its own column order. */
export interface Route {
  wanted: boolean[];
  taps: {
    watch: Watch;
    positions: number[];
    present: boolean;
    logged: boolean;
    relevance: Relevance;
    /** Set if the state store has the old values: its shelf, and where the row's key is. */
    tracked?: { shelf: string; positions: number[] };
  }[];
}

/** `filled` are the shelves of former values that can be relied on. */
export function routeOf(
  watches: Watch[],
  relation: Relation,
  filled: Set<string>,
): Route | undefined {
  const positionsOf = (columns: Column[]): number[] =>
    columns.map(({ name }) => relation.columns.findIndex((column) => column.name === name));
  const isLogged = (positions: number[]): boolean =>
    positions.every((position) => relation.columns[position]?.identity);
  const taps = watches
    .filter(({ table }) => membersOf(table).includes(relation.oid))
    .map((watch) => {
      const positions = positionsOf(watch.columns);
      const logged = isLogged(positions);
      const tracking = trackingOf(watch);
      const key =
        tracking && filled.has(tracking.shelf)
          ? { shelf: tracking.shelf, positions: positionsOf(tracking.rowKey) }
          : undefined;
      const tracked = key && isLogged(key.positions) ? key : undefined;
      const step = watch.path.at(-1);
      const relevance = relevanceOf(step && columnsThatMatter(watch.plan, step), relation);
      return { watch, positions, present: !positions.includes(-1), logged, relevance, tracked };
    });
  if (taps.length === 0) return undefined;
  const wanted = relation.columns.map((_, at) =>
    taps.some((tap) =>
      [tap, tap.relevance, tap.tracked].some((part) => part?.positions.includes(at)),
    ),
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
  /** The changed rows whose old values are in the state store, and the watches of each shelf. */
  moves: Move[];
  shelves: Map<string, Set<Watch>>;
}

type Row = Message & { type: 'row' };

/** The values joined like a key. Null if one is and `nulls` are not kept; undefined if one was not logged. */
function valueAt(
  positions: number[],
  tuple: Tuple,
  fallback?: Tuple,
  nulls = false,
): string | null | undefined {
  const parts: (string | null)[] = [];
  for (const position of positions) {
    const value = tuple[position] === UNCHANGED ? fallback?.[position] : tuple[position];
    if (value === null && !nulls) return null;
    if (value !== null && typeof value !== 'string') return undefined;
    parts.push(value);
  }
  return nulls ? JSON.stringify(parts) : joinKey(parts as string[]);
}

export function addValue(touched: Touched, watch: Watch, value: string | null | undefined): void {
  if (value === undefined) touched.everything.add(watch.plan.name);
  if (typeof value !== 'string') return;
  let values = touched.values.get(watch);
  if (!values) touched.values.set(watch, (values = new Set()));
  const known = values.size;
  touched.count += values.add(value).size - known;
}

function addMoves(
  touched: Touched,
  { watch, positions, tracked }: Route['taps'][number],
  { before, after }: Row,
): void {
  if (!tracked) return;
  const { shelf } = tracked;
  touched.shelves.set(shelf, (touched.shelves.get(shelf) ?? new Set<Watch>()).add(watch));
  function add(row: string | null | undefined, value: string | null | undefined): void {
    if (typeof row !== 'string' || value === undefined)
      return void touched.everything.add(watch.plan.name);
    touched.moves.push({ shelf, row, value });
    touched.count++;
  }
  if (before) add(valueAt(tracked.positions, before), null);
  if (after)
    add(
      valueAt(tracked.positions, after, before),
      valueAt(positions, after, undefined, keepsNulls(watch)),
    );
}

/** Both the old and the new values count: a key may change, and a child may change parents. */
export function addRow(touched: Touched, route: Route, row: Row): void {
  for (const tap of route.taps) {
    const { watch, positions, present, logged, relevance, tracked } = tap;
    if (!relevance.matters(row)) continue;
    if (!present || !(logged || tracked || row.inserted)) {
      touched.everything.add(watch.plan.name);
      continue;
    }
    const nulls = keepsNulls(watch);
    if (row.before && logged)
      addValue(touched, watch, valueAt(positions, row.before, undefined, nulls));
    if (row.after)
      addValue(
        touched,
        watch,
        valueAt(positions, row.after, logged ? row.before : undefined, nulls),
      );
    addMoves(touched, tap, row);
  }
}
