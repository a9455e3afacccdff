// Says which tables log too little to find a changed row's former documents, and reads them for
// the shelves of `sql/former-values` that make up for it.

import { escapeIdentifier } from 'pg';
import type { Memory } from '../../../model/memory';
import { addRows, shelfOf } from '../../sql/former-values';
import { columnOf } from '../../sql/schema';
import { fillShelves } from '../../sql/shelves';
import { keepsNulls, watchesOf } from '../../sql/watches';
import type { Column } from '../catalog/catalog';
import type { Plan } from '../catalog/plan';
import { explainFailure } from '../catalog/plans';
import type { Database } from '../database';
import { spooledPages } from '../read/spool';
import { rowsSql, spellKey } from '../read/sql';
import type { Watch } from './watches';

const PAGE_SIZE = 5000;

export interface Tracking {
  shelf: string;
  /** The columns by which the log names a row. */
  rowKey: Column[];
}

/** Null if the log has the old values itself, or does not even name the row. */
export function trackingOf(watch: Watch): Tracking | null {
  const { table, columns } = watch;
  const logs = (names: string[]): boolean =>
    table.identities.every((identity) => names.every((name) => identity.includes(name)));
  const [names = []] = table.identities;
  if (logs(columns.map(({ name }) => name)) || names.length === 0 || !logs(names)) return null;
  const rowKey = names.map((name) => columnOf(table, name));
  return rowKey.every(({ readable }) => readable)
    ? { shelf: shelfOf(watch, rowKey), rowKey }
    : null;
}

export function trackedShelves(plan: Plan): string[] {
  return watchesOf([plan]).flatMap((watch) => trackingOf(watch)?.shelf ?? []);
}

async function* valuesOf(
  db: Database,
  watch: Watch,
  rowKey: Column[],
): AsyncGenerator<[string, string][]> {
  const { plan, table, columns } = watch;
  const named = (some: Column[]): string[] =>
    some.map(({ name }) => `t0.${escapeIdentifier(name)}`);
  // `format` spells a value as the log does, which a cast to text does not for every type.
  const spelled = (some: Column[]): string =>
    spellKey(named(some).map((column) => `format('%s', ${column})`));
  const orNull = (column: string): string =>
    `CASE WHEN num_nulls(${column}) = 0 THEN to_json(format('%s', ${column}))::text ELSE 'null' END`;
  const [value, condition] = keepsNulls(watch)
    ? [`'[' || concat_ws(',', ${named(columns).map(orNull).join(', ')}) || ']'`, 'true']
    : [spelled(columns), `num_nulls(${named(columns).join(', ')}) = 0`];
  const text = `SELECT ${spelled(rowKey)}, ${value} FROM ${rowsSql({ table, where: undefined }, 0)}
    WHERE ${condition}`;
  try {
    yield* spooledPages<[string, string]>(db, { text, values: [] }, PAGE_SIZE);
  } catch (error) {
    throw await explainFailure(db, plan, error);
  }
}

export function primeTracking(
  db: Database,
  memory: Memory,
  plan: Plan,
  generation: number,
): Promise<void> {
  const shelves = watchesOf([plan]).flatMap((watch) => {
    const tracking = trackingOf(watch);
    return tracking
      ? [
          [
            tracking.shelf,
            () => addRows(memory, tracking.shelf, valuesOf(db, watch, tracking.rowKey)),
          ] as const,
        ]
      : [];
  });
  return fillShelves(memory, { target: plan.name, generation }, new Map(shelves));
}
