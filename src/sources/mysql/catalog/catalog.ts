// Describes tables from the information schema, which shows only what the account has a privilege on.

import { hashOf } from '../../../model/digest';
import type { ForeignKey, Index, SqlColumn, SqlTable } from '../../sql/schema';
import { formatTableName, parseTableName, type TableName } from '../../sql/table-names';
import type { Session } from '../database';
import { errnoOf, isDenied, isLockTimeout, tableLocked } from '../errors';
import { quoteTable, quoteText } from '../tokens';
import { type Action, constraintsIn } from './constraints';
import { type DataType, typeOf } from './types';

export interface Column extends SqlColumn {
  type: DataType;
  /** Null for a type that is not text. */
  charset: string | null;
  collation: string | null;
}

export interface Reference extends ForeignKey {
  /** The name of the table that it refers to. */
  parent: string;
  onDelete: Action;
  onUpdate: Action;
}

export interface Table extends SqlTable, TableName {
  mariadb: boolean;
  columns: Column[];
  foreignKeys: Reference[];
  /** False if the account may read only some columns. Its foreign keys are then unknown. */
  whole: boolean;
  /** MariaDB logs the deletion of a row with system versioning as an update. */
  versioned: boolean;
  engine: string;
  /** Those that have a name. */
  partitions: string[];
  /** A view's query. Empty without the privilege SHOW VIEW. */
  definition: string;
  /** Null in MariaDB, where a rename changes it. */
  created: string | null;
}

/** MySQL gives tables no number that an ordinary account may read, so their names stand in. */
const numberOf = (name: string): number => parseInt(hashOf(name).slice(0, 12), 16);

/** Rows of text by table. A constant schema keeps MariaDB from opening the tables of the others. */
async function select(
  db: Session,
  from: string,
  columns: string[],
  [schema, tables]: [string, string[]],
  order = 'table_name',
): Promise<Map<string, (string | null)[][]>> {
  const texts = ['table_schema', 'table_name', ...columns].map(
    (column) => `CONVERT(${column} USING utf8mb4)`,
  );
  const rows = await db.tuples<string[]>(
    `SELECT ${texts.join(', ')} FROM information_schema.${from}
     WHERE table_schema = ${quoteText(schema)} AND table_name IN (${tables.map(quoteText).join(', ')})
     ORDER BY ${order}`,
  );
  const byTable = new Map<string, string[][]>();
  // The information schema may compare names without their case, and ids do not.
  for (const [own, table = '', ...rest] of rows) {
    if (own !== schema || !tables.includes(table)) continue;
    if (!byTable.has(table)) byTable.set(table, []);
    byTable.get(table)?.push(rest);
  }
  return byTable;
}

const COLUMN_FACTS = [
  'column_name',
  'ordinal_position',
  'is_nullable',
  'data_type',
  'column_type',
  'character_set_name',
  'collation_name',
  'generation_expression',
  'privileges',
];
const SECRET_KINDS = ['text', 'bytes', 'blob', 'json', 'code'];

function columnsOf(rows: (string | null)[][], json: string[]): Column[] {
  return rows.flatMap((row) => {
    const [name, number, nullable, base, declared, charset, collation, expression, privileges] =
      row as string[];
    if (!privileges?.includes('select')) return [];
    const type = typeOf(json.includes(name as string) ? 'json' : (base as string), declared);
    return {
      name: name as string,
      number: Number(number),
      notNull: nullable === 'NO',
      mayBeSecret: SECRET_KINDS.includes(type.kind),
      type,
      charset: charset ?? null,
      collation: collation ?? null,
      generated: expression ?? '',
    };
  });
}

function indexesOf(rows: (string | null)[][], hidden: (column: string) => boolean): Index[] {
  const indexes = new Map<unknown, Index>();
  for (const [name, repeats, column = null] of rows) {
    const primary = name === 'PRIMARY';
    const index = indexes.get(name) ?? {
      columns: [],
      unique: repeats === '0',
      primary,
      identity: false,
    };
    if (column === null || !hidden(column)) index.columns.push(column);
    indexes.set(name, index);
  }
  return [...indexes.values()].sort((a, b) => Number(b.primary) - Number(a.primary));
}

/** Null if the account has no privilege on the table as a whole, or the table has just gone. */
async function createStatement(db: Session, name: TableName): Promise<string | null> {
  try {
    return (await db.tuples<string[]>(`SHOW CREATE TABLE ${quoteTable(name)}`))[0]?.[1] ?? null;
  } catch (error) {
    if (isDenied(error) || errnoOf(error) === 1146) return null;
    throw isLockTimeout(error) ? tableLocked(formatTableName(name), error) : error;
  }
}

async function describeSchema(db: Session, wanted: [string, string[]]): Promise<Table[]> {
  const [schema] = wanted;
  const mariadb = await db.isMariadb();
  const facts = ['table_type', 'engine', mariadb ? 'NULL' : 'create_time'];
  const listed = await select(db, 'tables', facts, wanted);
  const columns = await select(db, 'columns', COLUMN_FACTS, wanted, 'ordinal_position');
  const indexFacts = ['index_name', 'non_unique', 'column_name'];
  const indexes = await select(db, 'statistics', indexFacts, wanted, 'index_name, seq_in_index');
  const hasViews = [...listed.values()].some(([row]) => row?.[0] === 'VIEW');
  const views = hasViews ? await select(db, 'views', ['view_definition'], wanted) : undefined;
  const tables: Table[] = [];
  for (const [table, [[type, engine, created = null] = []]] of listed) {
    const name = formatTableName({ schema, table });
    const stored = type !== 'VIEW';
    const statement = stored ? await createStatement(db, { schema, table }) : '';
    const { foreignKeys, json, partitions } = constraintsIn(statement ?? '', schema);
    const own = columnsOf(columns.get(table) ?? [], json);
    if (own.length === 0) continue;
    const versioned = type === 'SYSTEM VERSIONED';
    // The keys of a versioned table end with the time at which a row ceased, which is the same for all current rows.
    const isPeriod = (column: string): boolean =>
      versioned && !own.some((one) => one.name === column && one.generated !== 'ROW END');
    tables.push({
      oid: numberOf(name),
      name,
      schema,
      table,
      sql: quoteTable({ schema, table }),
      mariadb,
      stored,
      whole: statement !== null,
      versioned,
      engine: engine ?? '',
      definition: views?.get(table)?.[0]?.[0] ?? '',
      created,
      partitions,
      columns: own,
      indexes: indexesOf(indexes.get(table) ?? [], isPeriod),
      foreignKeys: foreignKeys.map(({ parent, ...key }) => ({
        ...key,
        parent: formatTableName(parent),
        references: numberOf(formatTableName(parent)),
      })),
    });
  }
  return tables;
}

/** By the name that `formatTableName` gives. Tables that the account cannot see are left out. */
export async function describeTables(db: Session, names: string[]): Promise<Map<string, Table>> {
  const bySchema = new Map<string, string[]>();
  for (const { schema, table } of [...new Set(names)].map((name) => parseTableName(name)))
    bySchema.set(schema, [...(bySchema.get(schema) ?? []), table]);
  const tables = new Map<string, Table>();
  for (const wanted of bySchema) {
    for (const table of await describeSchema(db, wanted)) tables.set(table.name, table);
  }
  return tables;
}

/** The tables of one database, and its views if asked for. */
export async function tablesIn(db: Session, schema: string, views: boolean): Promise<string[]> {
  const rows = await db.tuples<[string]>(
    `SELECT CONVERT(table_name USING utf8mb4) FROM information_schema.tables
     WHERE table_schema = ${quoteText(schema)}
       AND table_type IN ('BASE TABLE', 'SYSTEM VERSIONED'${views ? ", 'VIEW'" : ''})`,
  );
  return rows.map(([table]) => formatTableName({ schema, table })).sort();
}

/** The account as a GRANT names it. */
export async function accountOf(db: Session): Promise<string> {
  const [[account = ''] = []] = await db.tuples<[string]>('SELECT CURRENT_USER()');
  const at = account.lastIndexOf('@');
  return `${quoteText(account.slice(0, at))}@${quoteText(account.slice(at + 1))}`;
}
