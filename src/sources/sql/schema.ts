// What planning needs to know of a database's tables. Each database's own description extends it.

import { configError } from './errors';
import { parseTableName } from './table-names';

export interface SqlColumn {
  name: string;
  /** Its place in the table. */
  number: number;
  notNull: boolean;
  /** Empty unless the column is computed from others. */
  generated: string;
  /** False for dates, numbers and flags, such as `password_changed_at`, which hold no credential. */
  mayBeSecret: boolean;
}

/** A valid index over whole rows. An expression stands as null among the columns. */
export interface Index {
  columns: (string | null)[];
  unique: boolean;
  primary: boolean;
  identity: boolean;
}

export interface ForeignKey {
  name: string;
  references: number;
  columns: string[];
  referenced: string[];
}

export interface SqlTable {
  /** The number by which foreign keys refer to it. */
  oid: number;
  /** As the config and targets spell it. */
  name: string;
  /** Quoted for SQL. */
  sql: string;
  /** False for a view, or anything else that has no rows of its own. */
  stored: boolean;
  /** Changes with a view's query. */
  definition: string | null;
  columns: SqlColumn[];
  indexes: Index[];
  foreignKeys: ForeignKey[];
}

export type ColumnOf<T extends SqlTable> = T['columns'][number];

export function columnOf<T extends SqlTable>(table: T, name: string): ColumnOf<T> {
  const column = table.columns.find((candidate) => candidate.name === name);
  if (column) return column;
  throw configError(
    'COLUMN_MISSING',
    `${table.name} has no column "${name}"`,
    `Change the config to use one of: ${table.columns.map((other) => other.name).join(', ')}.`,
  );
}

/** An index that allows at most one row for each value of these columns. */
export function uniqueIndexWithin(table: SqlTable, columns: SqlColumn[]): Index | undefined {
  const names = columns.map(({ name }) => name);
  return table.indexes.find(
    (index) => index.unique && index.columns.every((name) => name !== null && names.includes(name)),
  );
}

/** The primary key, or else the index that identifies a row in the log, or else any that could. */
export function keyColumnsOf({ indexes, columns }: SqlTable): string[] | undefined {
  const filled = (name: string | null): boolean =>
    columns.some((column) => column.name === name && column.notNull);
  const index =
    indexes.find(({ primary }) => primary) ??
    indexes.find(({ identity }) => identity) ??
    indexes.find((one) => one.unique && one.columns.every(filled));
  return index?.columns as string[] | undefined;
}

/** The columns that SQL on a table may read: those that it names, or all if it may name the whole row. */
export function columnsNamedIn<T extends SqlTable>(sql: string, table: T): ColumnOf<T>[] {
  const text = sql.toLowerCase().replaceAll('""', '"');
  const holds = (word: string): boolean => text.includes(word.toLowerCase());
  const whole = holds(parseTableName(table.name).table) || holds('u&');
  return table.columns.filter(({ name }) => whole || holds(name));
}
