// Works out the changes that foreign keys made to children, which the binary log omits. It may name
// a child that did not change, which costs one read, and it never misses one.

import type { Position } from '../../../model/change-stream';
import type { Memory } from '../../../model/memory';
import { fillShelves } from '../../sql/shelves';
import type { Column, Table } from '../catalog/catalog';
import type { Database } from '../database';
import { isLockTimeout, isUserSqlError } from '../errors';
import type { Image, RowChange } from '../log/rows';
import type { Lineage, Link } from './lineage';
import {
  imageOf,
  imagesWhere,
  isWhole,
  matchSql,
  openShadow,
  type Shadow,
  valuesIn,
} from './shadow';

/** InnoDB refuses a cascade that goes deeper. */
const MAX_DEPTH = 15;
const MAX_VISITED = 100_000;
const SWEEP_PAUSE_MS = 30_000;

/** Thrown when the children of a changed row cannot be told. */
export class Untraceable extends Error {}

export interface Cascades {
  /** Takes the next logged changes, and gives the ones that they set off. */
  follow(changes: RowChange[]): AsyncGenerator<RowChange[]>;
  sweep(acknowledged: Position): Promise<void>;
}

/** What one change of a parent does to its children: their columns go from `old` to `next`, or they go. */
interface Impulse {
  link: Link;
  old: string[];
  next: Image | null;
  prefix?: string;
}

const differ = (a: Image, b: Image): boolean => a.some((value, at) => value !== b[at]);

/** A CHAR column drops the spaces at the end of what it is given. */
const storedIn = (columns: Column[], values: Image): Image =>
  values.map((value, at) =>
    columns[at]?.type.name === 'char' && value ? value.replace(/ +$/, '') : value,
  );

function impulsesOf(link: Link, { table, before, after, cascades }: RowChange): Impulse[] {
  if (table !== link.parent || !before || !cascades) return [];
  const old = valuesIn(before, link.referenced);
  if (!isWhole(old)) return [];
  const nulls = old.map(() => null);
  const impulses: Impulse[] = [];
  if ((!after || table.versioned) && link.onDelete !== 'none')
    impulses.push({ link, old, next: link.onDelete === 'null' ? nulls : null });
  const next = after && valuesIn(after, link.referenced);
  if (next && differ(old, next) && link.onUpdate !== 'none')
    impulses.push({
      link,
      old,
      next: link.onUpdate === 'null' ? nulls : storedIn(link.columns, next),
    });
  return impulses;
}

/** `filled` are the shelves that can be relied on. */
export function openCascades(
  db: Database,
  memory: Memory | undefined,
  lineage: Lineage,
  filled: Set<string>,
): Cascades {
  const shadows = new Map<Table, Shadow>();
  for (const [table, shelf] of lineage.shelves)
    if (memory && filled.has(shelf)) shadows.set(table, openShadow(db, memory, lineage, table));
  let sweepAt = 0;

  async function record(changes: RowChange[]): Promise<void> {
    for (const [table, shadow] of shadows) {
      const columns = lineage.columns.get(table) as Column[];
      const moved = changes.filter(
        ({ table: own, before, after }) =>
          own === table &&
          (!before || !after || differ(valuesIn(before, columns), valuesIn(after, columns))),
      );
      await shadow.add(moved.flatMap(({ after }) => (after ? [after] : [])));
      await shadow.markGone(moved.flatMap(({ before }) => (before ? [before] : [])));
    }
  }

  async function* childrenOf({ link, old, next, prefix }: Impulse): AsyncGenerator<RowChange[]> {
    const { child: table, columns, way } = link;
    const changeOf = (before: Image): RowChange => ({
      table,
      before,
      after: next ? imageOf(next, columns, before) : undefined,
      cascades: true,
    });
    if (way !== 'shadowed') yield [changeOf(imageOf(old, columns))];
    if (way === 'derived') return;
    const shadow = shadows.get(table);
    if (way === 'shadowed' && !shadow) throw new Untraceable();
    const pages =
      way === 'shadowed'
        ? (shadow as Shadow).childrenOf(prefix as string)
        : imagesWhere(
            db,
            table,
            lineage.columns.get(table) as Column[],
            matchSql(columns, [next as Image].filter(isWhole)),
          );
    try {
      for await (const images of pages) {
        const changes = images.map((image) =>
          changeOf(way === 'queried' ? imageOf(old, columns, image) : image),
        );
        await record(changes);
        yield changes;
      }
    } catch (error) {
      throw isLockTimeout(error) || isUserSqlError(error) ? new Untraceable() : error;
    }
  }

  async function* spread(
    changes: RowChange[],
    depth: number,
    outer?: Set<string>,
  ): AsyncGenerator<RowChange[]> {
    const impulses = changes.flatMap((change) =>
      lineage.links.flatMap((link) => impulsesOf(link, change)),
    );
    for (const link of lineage.links) {
      const own = impulses.filter((impulse) => impulse.link === link);
      const shadow =
        link.way === 'shadowed' && own.length > 0 ? shadows.get(link.child) : undefined;
      const prefixes = await shadow?.prefixesOf(
        link,
        own.map(({ old }) => old),
      );
      own.forEach((impulse, at) => (impulse.prefix = prefixes?.[at]));
    }
    // In the order of the log, because a child that moved to another parent may go with that one next.
    for (const impulse of impulses) {
      // Rows may refer to themselves, or to each other.
      const visited = outer ?? new Set();
      const name = JSON.stringify([lineage.links.indexOf(impulse.link), impulse.old, impulse.next]);
      if (visited.has(name)) continue;
      if (visited.size < MAX_VISITED) visited.add(name);
      for await (const children of childrenOf(impulse)) {
        yield children;
        if (depth < MAX_DEPTH) yield* spread(children, depth + 1, visited);
      }
    }
  }

  return {
    async *follow(changes) {
      await record(changes);
      yield* spread(changes, 1);
    },

    async sweep(acknowledged) {
      if (Date.now() < sweepAt) return;
      try {
        for (const shadow of shadows.values()) await shadow.sweep(acknowledged);
      } catch (error) {
        // Sweeping only saves room, so a table that cannot be read now must not stop the others.
        if (!isLockTimeout(error) && !isUserSqlError(error)) throw error;
        sweepAt = Date.now() + SWEEP_PAUSE_MS;
      }
    },
  };
}

/** Parents come first, so that a cascade between two of these reads finds the upper shelf filled. */
export function primeCascades(
  db: Database,
  memory: Memory,
  lineage: Lineage,
  generation: number,
): Promise<void> {
  const shelves = [...lineage.shelves].map(
    ([table, shelf]) => [shelf, () => openShadow(db, memory, lineage, table).fill()] as const,
  );
  return fillShelves(memory, { target: lineage.plan.name, generation }, new Map(shelves));
}
