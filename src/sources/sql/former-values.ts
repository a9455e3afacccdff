// A log that names a changed row only by its key does not say which parent the row had before. So
// the state store remembers, for each row, the values of the columns that lead to its documents.
//
// What is remembered is always a superset: a new value is added before its change is handed out,
// and the old ones are dropped only once that change can no longer be replayed.

import { z } from 'zod';
import type { Position } from '../../model/change-stream';
import { hashOf } from '../../model/digest';
import type { Memory } from '../../model/memory';
import type { SqlColumn, SqlTable } from './schema';
import type { Watch } from './watches';

/** Beyond this many, old values are left to be dropped at their row's next change. */
const MAX_PENDING = 200_000;
const MAX_KEY_LENGTH = 200;

const valueList = z.array(z.string());

/** What the log says of one row. `value` is null if the row is gone, or joins nothing. */
export interface Move {
  shelf: string;
  row: string;
  value: string | null;
}

export function shelfOf({ plan, table, columns }: Watch<SqlTable>, rowKey: SqlColumn[]): string {
  const names = [rowKey, columns].map((some) => some.map(({ name }) => name));
  return `former ${hashOf(JSON.stringify([plan.name, table.oid, names]))}`;
}

const storedKey = (row: string): string => (row.length > MAX_KEY_LENGTH ? hashOf(row) : row);

/** Adds the values, and gives all that each row had before. */
async function remember(
  memory: Memory,
  shelf: string,
  values: Map<string, string[]>,
): Promise<Map<string, string[]>> {
  const stored = await memory.get(shelf, [...values.keys()]);
  const [before, grown] = [new Map<string, string[]>(), new Map<string, string>()];
  for (const [row, added] of values) {
    const text = stored.get(row);
    const known = text === undefined ? [] : valueList.parse(JSON.parse(text));
    const all = new Set([...known, ...added]);
    if (all.size > known.length) grown.set(row, JSON.stringify([...all]));
    before.set(row, known);
  }
  if (grown.size > 0) await memory.put(shelf, grown);
  return before;
}

/** Adds rows as they are now to a shelf. */
export async function addRows(
  memory: Memory,
  shelf: string,
  pages: AsyncIterable<[row: string, value: string][]>,
): Promise<void> {
  for await (const page of pages) {
    await remember(memory, shelf, new Map(page.map(([row, value]) => [storedKey(row), [value]])));
  }
}

export interface FormerValues {
  /** Records the next stretch of the log, and gives by shelf the values that its rows had before. */
  record(moves: Move[], position: Position | null): Promise<Map<string, Set<string>>>;
  acknowledge(position: Position): void;
}

export function openFormerValues(
  memory: Memory,
  compare: (a: Position, b: Position) => number,
): FormerValues {
  /** By shelf and row: the one value that is left once the stretch `since` is acknowledged. */
  const pending = new Map<string, Map<string, { value: string | null; since: number }>>();
  let ends: { stretch: number; position: Position }[] = [];
  let [stretch, acknowledged] = [0, 0];

  async function prune(): Promise<void> {
    for (const [shelf, rows] of pending) {
      // A stretch may end inside a transaction, which only a later stretch's position covers.
      const due = [...rows].filter(([, { since }]) => since < acknowledged);
      const kept = due.filter(([, { value }]) => value !== null);
      const gone = due.flatMap(([row, { value }]) => (value === null ? [row] : []));
      if (kept.length > 0)
        await memory.put(
          shelf,
          new Map(kept.map(([row, { value }]) => [row, JSON.stringify([value])])),
        );
      if (gone.length > 0) await memory.delete(shelf, gone);
      for (const [row] of due) rows.delete(row);
    }
  }

  async function recordOn(shelf: string, moves: Move[]): Promise<Set<string>> {
    const [added, last] = [new Map<string, string[]>(), new Map<string, string | null>()];
    for (const { row, value } of moves) {
      const key = storedKey(row);
      if (!added.has(key)) added.set(key, []);
      if (value !== null) added.get(key)?.push(value);
      last.set(key, value);
    }
    const before = await remember(memory, shelf, added);
    const rows = pending.get(shelf) ?? new Map();
    pending.set(shelf, rows);
    for (const [row, value] of last) {
      rows.delete(row);
      const outdated = [...(before.get(row) ?? []), ...(added.get(row) ?? [])].some(
        (one) => one !== value,
      );
      if (outdated && rows.size < MAX_PENDING) rows.set(row, { value, since: stretch });
    }
    return new Set([...before.values()].flat());
  }

  let prunedUpTo = 0;
  return {
    async record(moves, position) {
      if (prunedUpTo < acknowledged) {
        prunedUpTo = acknowledged;
        await prune();
      }
      stretch++;
      const former = new Map<string, Set<string>>();
      for (const shelf of new Set(moves.map((move) => move.shelf))) {
        former.set(
          shelf,
          await recordOn(
            shelf,
            moves.filter((move) => move.shelf === shelf),
          ),
        );
      }
      if (position !== null) ends.push({ stretch, position });
      return former;
    },
    acknowledge(position) {
      acknowledged =
        ends.findLast((end) => compare(end.position, position) <= 0)?.stretch ?? acknowledged;
      ends = ends.filter((end) => end.stretch > acknowledged);
    },
  };
}
