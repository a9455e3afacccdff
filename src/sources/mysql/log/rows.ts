// Takes the wanted columns out of logged rows, and steps over the others.

import type { Column, Table } from '../catalog/catalog';
import type { Session } from '../database';
import { partSql } from '../read/keys';
import { type Cell, spell } from './cells';
import { inflated, packedAt, type RowsEvent } from './events';

/** A row's values by the numbers of their columns, spelled as parts of a key. Others are undefined. */
export type Image = (string | null | undefined)[];

export interface RowChange {
  table: Table;
  before?: Image;
  after?: Image;
  /** For an update, the numbers of the columns whose bytes differ. */
  changed?: number[];
  cascades: boolean;
}

/** A value that the server has yet to spell. */
export interface Unspelled {
  image: Image;
  column: Column;
  sql: string;
}

/** A value's bytes, null for NULL, and undefined if the event leaves the column out. */
type Stored = (Buffer | null | undefined)[];

const bitAt = (bits: Buffer, at: number): boolean =>
  ((bits.readUInt8(at >> 3) >> (at & 7)) & 1) === 1;

function* storedRows(event: RowsEvent, cells: Cell[]): Generator<Stored[]> {
  let { body } = event;
  if (!body) throw new RangeError('the event is too large');
  const [count, first] = packedAt(body, 0);
  let at = first;
  function take(bytes: number): Buffer {
    const taken = (body as Buffer).subarray(at, (at += bytes));
    if (taken.length < bytes) throw new RangeError('the event ends within a row');
    return taken;
  }
  const layouts = Array.from({ length: event.action === 'update' ? 2 : 1 }, () => {
    const bits = take(Math.ceil(count / 8));
    return cells.flatMap((cell, place) => (bitAt(bits, place) ? [{ cell, place }] : []));
  });
  if (event.compressed) [body, at] = [inflated(body.subarray(at)), 0];
  const jsonColumns = cells.filter(({ kinds }) => String(kinds) === 'json').length;

  while (at < body.length) {
    const start = at;
    yield layouts.map((layout, side) => {
      // A bit for each JSON column may follow the options, and says whether it holds a difference.
      if (event.partial && side === 1 && take(1).readUInt8() & 1) take(Math.ceil(jsonColumns / 8));
      const nulls = take(Math.ceil(layout.length / 8));
      const stored: Stored = [];
      for (const [n, { cell, place }] of layout.entries()) {
        if (bitAt(nulls, n)) stored[place] = null;
        else
          stored[place] = take(
            cell.prefix ? take(cell.prefix).readUIntLE(0, cell.prefix) : cell.size,
          );
      }
      return stored;
    });
    if (at === start) throw new RangeError('the event has rows without columns');
  }
}

function differences(before: Stored, after: Stored): number[] {
  return after.flatMap((bytes, place) => {
    const old = before[place];
    return (bytes && old ? bytes.equals(old) : bytes === old) ? [] : [place + 1];
  });
}

/**
 * The changes of one event. It throws a RangeError unless each has all the wanted values, as when the
 * table was built otherwise then, or the session logged only some columns.
 */
export function changesIn(
  event: RowsEvent,
  cells: Cell[],
  { table, wanted }: { table: Table; wanted: Column[] },
  unspelled: Unspelled[],
): RowChange[] {
  // Behind the catalog's columns may come hidden ones, such as those of an index on an expression.
  if (cells.length < table.columns.length) throw new RangeError('the table had fewer columns');

  function imageOf(stored: Stored, earlier: Stored = []): Image {
    const image: Image = [];
    for (const column of wanted) {
      const place = column.number - 1;
      const bytes = stored[place] === undefined ? earlier[place] : stored[place];
      const value = bytes && spell(bytes, cells[place] as Cell, column);
      if (value === undefined)
        throw new RangeError(`the log does not say what ${column.name} holds`);
      if (typeof value === 'string' || value === null) image[column.number] = value;
      else unspelled.push({ image, column, sql: value.sql });
    }
    return image;
  }

  const { action, cascades } = event;
  return Array.from(storedRows(event, cells), ([first = [], second]): RowChange => {
    if (action === 'insert') return { table, after: imageOf(first), cascades };
    if (!second) return { table, before: imageOf(first), cascades };
    const changed = differences(first, second);
    return { table, before: imageOf(first), after: imageOf(second, first), changed, cascades };
  });
}

/** Has the server compute many small expressions, each of which gives text. */
export async function evaluate(
  db: Session,
  expressions: string[],
): Promise<Map<string, string | null>> {
  const values = new Map<string, string | null>();
  const waiting = [...new Set(expressions)];
  while (waiting.length > 0) {
    const some = waiting.splice(0, 500);
    const [row = []] = await db.tuples<(string | null)[]>(
      `SELECT ${some.map((sql) => `${sql} AS v`).join(', ')}`,
    );
    some.forEach((sql, at) => values.set(sql, row[at] ?? null));
  }
  return values;
}

export async function spellRest(db: Session, unspelled: Unspelled[]): Promise<void> {
  const sqlOf = ({ sql, column }: Unspelled): string => partSql(sql, column);
  const values = await evaluate(db, unspelled.map(sqlOf));
  for (const one of unspelled) one.image[one.column.number] = values.get(sqlOf(one));
}
