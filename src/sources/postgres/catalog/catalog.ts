import { escapeIdentifier } from 'pg';
import type { SqlColumn, SqlTable } from '../../sql/schema';
import { formatTableName, parseTableName } from '../../sql/table-names';
import type { Session } from '../database';

export interface DataType {
  name: string;
  /** How to name it in a cast, with no length that would cut a value short. */
  cast: string;
  builtin: boolean;
  /** pg_type.typtype */
  kind: string;
  /** The type under a domain. */
  base: number | null;
  /** The type in an array. */
  element: number | null;
  /** An enum's labels or a composite's attributes, which show in documents. */
  members: string | null;
  /** True if it brings its own cast to json, as hstore does. */
  castsToJson: boolean;
}

export interface Column extends SqlColumn {
  typeOid: number;
  /** As a user would declare it. */
  declared: string;
  /** The column's type with domains resolved. */
  type: DataType;
  /** The same for the elements of an array; otherwise `type`. */
  scalar: DataType;
  /** pg_attribute.attgenerated: empty, `s` for stored or `v` for virtual. */
  generated: string;
  expression: string | null;
  readable: boolean;
  /** Changes with every ALTER of the column. */
  revision: string;
}

export interface Table extends SqlTable {
  schema: string;
  /** pg_class.relkind */
  kind: string;
  usable: boolean;
  readable: boolean;
  owned: boolean;
  rowSecurity: boolean;
  inherited: boolean;
  columns: Column[];
  /** For the table or each partition without REPLICA IDENTITY FULL: the columns whose old values are logged. */
  identities: string[][];
  /** At every level below the table. */
  partitions: { oid: number; name: string }[];
}

const columnNames = (relation: string, numbers: string): string => `
  ARRAY(SELECT a.attname FROM unnest(${numbers}) WITH ORDINALITY k(number, place)
        LEFT JOIN pg_attribute a ON a.attrelid = ${relation} AND a.attnum = k.number ORDER BY k.place)`;

/** The key columns of the pg_index row `i`, in order. */
export const INDEX_COLUMNS = columnNames('i.indrelid', '(i.indkey::int2[])[0:i.indnkeyatts - 1]');

/** One statement, so one snapshot. It takes no lock on a user's table and waits for no DDL. */
const DESCRIBE = `
  WITH RECURSIVE wanted AS (
    SELECT c.oid, c.relname, c.relkind, c.relowner, c.relnamespace, n.nspname
    FROM unnest($1::text[], $2::text[]) w(schema, name)
    JOIN pg_namespace n ON n.nspname = w.schema
    JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = w.name
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f')
  ), parts(root, oid) AS (
    SELECT oid, oid FROM wanted WHERE relkind = 'p'
    UNION SELECT p.root, i.inhrelid FROM parts p JOIN pg_inherits i ON i.inhparent = p.oid
    WHERE NOT i.inhdetachpending
  ), used(oid) AS (
    (SELECT a.atttypid FROM wanted w JOIN pg_attribute a ON a.attrelid = w.oid AND a.attnum > 0
      UNION SELECT unnest($3::oid[]))
    UNION SELECT greatest(t.typbasetype, t.typelem) FROM used u JOIN pg_type t ON t.oid = u.oid
  )
  SELECT (
    SELECT json_object_agg(t.oid, json_build_object(
      'name', t.typname, 'cast', format_type(t.oid, -1), 'kind', t.typtype,
      'builtin', t.typnamespace = 'pg_catalog'::regnamespace,
      'castsToJson', EXISTS (SELECT FROM pg_cast WHERE castsource = t.oid AND casttarget = 'json'::regtype),
      'base', nullif(t.typbasetype, 0)::int8,
      'element', CASE WHEN t.typcategory = 'A' THEN nullif(t.typelem, 0)::int8 END,
      'members', CASE t.typtype
        WHEN 'e' THEN (SELECT array_agg(enumlabel ORDER BY enumsortorder)::text
                       FROM pg_enum WHERE enumtypid = t.oid)
        WHEN 'c' THEN (SELECT array_agg(attname ORDER BY attnum)::text
                       FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0) END))
    FROM used u JOIN pg_type t ON t.oid = u.oid
  ) AS types, (
    SELECT json_agg(json_build_object(
      'oid', w.oid::int8, 'schema', w.nspname, 'table', w.relname, 'kind', w.relkind,
      'usable', has_schema_privilege(w.relnamespace, 'USAGE'),
      'readable', has_table_privilege(w.oid, 'SELECT'),
      'owned', pg_has_role(w.relowner, 'USAGE'),
      'rowSecurity', row_security_active(w.oid),
      'inherited', w.relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = w.oid),
      'columns', ARRAY(
        SELECT json_build_object(
          'name', a.attname, 'number', a.attnum, 'typeOid', a.atttypid::int8,
          'declared', format_type(a.atttypid, a.atttypmod), 'notNull', a.attnotnull,
          'generated', a.attgenerated, 'revision', a.xmin::text,
          'expression', CASE WHEN a.attgenerated <> '' THEN
            (SELECT hashtext(adbin::text)::text FROM pg_attrdef WHERE adrelid = w.oid AND adnum = a.attnum) END,
          'readable', has_column_privilege(w.oid, a.attnum, 'SELECT'))
        FROM pg_attribute a WHERE a.attrelid = w.oid AND a.attnum > 0 AND NOT a.attisdropped
        ORDER BY a.attnum),
      'indexes', ARRAY(
        SELECT json_build_object('columns', ${INDEX_COLUMNS}, 'unique', i.indisunique,
          'primary', i.indisprimary, 'identity', i.indisreplident)
        FROM pg_index i WHERE i.indrelid = w.oid AND i.indisvalid AND i.indpred IS NULL
        ORDER BY i.indisprimary DESC, i.indexrelid),
      'foreignKeys', ARRAY(
        SELECT json_build_object('name', f.conname, 'references', f.confrelid::int8,
          'columns', ${columnNames('f.conrelid', 'f.conkey')},
          'referenced', ${columnNames('f.confrelid', 'f.confkey')})
        FROM pg_constraint f WHERE f.conrelid = w.oid AND f.contype = 'f' ORDER BY f.conname),
      'definition', (SELECT hashtext(ev_action::text)::text FROM pg_rewrite
        WHERE ev_class = w.oid AND rulename = '_RETURN'),
      'identities', ARRAY(
        SELECT coalesce((SELECT array_to_json(${INDEX_COLUMNS}) FROM pg_index i
          WHERE i.indrelid = c.oid AND i.indisvalid AND i.indimmediate
            AND CASE c.relreplident WHEN 'd' THEN i.indisprimary WHEN 'i' THEN i.indisreplident END), '[]')
        FROM pg_class c WHERE c.relkind = 'r' AND c.relreplident <> 'f'
          AND c.oid = ANY(w.oid || ARRAY(SELECT oid FROM parts WHERE root = w.oid))),
      'partitions', ARRAY(
        SELECT json_build_object('oid', c.oid::int8, 'name', n.nspname || '.' || c.relname)
        FROM parts p JOIN pg_class c ON c.oid = p.oid JOIN pg_namespace n ON n.oid = c.relnamespace
        WHERE p.root = w.oid AND p.oid <> w.oid ORDER BY c.oid)))
    FROM wanted w
  ) AS tables`;

interface Description {
  types: Record<number, DataType> | null;
  tables:
    | (Omit<Table, 'name' | 'sql' | 'stored' | 'columns'> & {
        table: string;
        columns: Omit<Column, 'type' | 'scalar' | 'mayBeSecret'>[];
      })[]
    | null;
}

const PLAIN_TYPES = /^(bool|int[248]|float[48]|numeric|money|date|time(stamp)?(tz)?|interval)$/;

export type Typed = Pick<Column, 'type' | 'scalar'>;

function typedAs(found: Description | undefined, oid: number): Typed {
  function resolve(of: number): DataType {
    const type = found?.types?.[of] as DataType;
    return type.base === null ? type : resolve(type.base);
  }
  const type = resolve(oid);
  return { type, scalar: type.element === null ? type : resolve(type.element) };
}

export async function describeTypes(db: Session, oids: number[]): Promise<Typed[]> {
  const [found] = await db.query<Description>(DESCRIBE, [[], [], oids]);
  return oids.map((oid) => typedAs(found, oid));
}

/** By the name that `formatTableName` gives. Tables that do not exist are left out. */
export async function describeTables(db: Session, names: string[]): Promise<Map<string, Table>> {
  const parsed = [...new Set(names)].map((name) => parseTableName(name));
  const [found] = await db.query<Description>(DESCRIBE, [
    parsed.map(({ schema }) => schema),
    parsed.map(({ table }) => table),
    [],
  ]);
  const tables = (found?.tables ?? []).map(({ table, columns, ...rest }) => ({
    ...rest,
    name: formatTableName({ schema: rest.schema, table }),
    sql: `${escapeIdentifier(rest.schema)}.${escapeIdentifier(table)}`,
    stored: ['r', 'p'].includes(rest.kind),
    columns: columns.map((column) => {
      const { type, scalar } = typedAs(found, column.typeOid);
      const plain = scalar.kind === 'e' || (scalar.builtin && PLAIN_TYPES.test(scalar.name));
      return { ...column, type, scalar, mayBeSecret: !plain };
    }),
  }));
  return new Map(tables.map((table) => [table.name, table]));
}

/** The table and its partitions: every relation under which a change to it can be logged. */
export function membersOf(table: Table): number[] {
  return [table.oid, ...table.partitions.map(({ oid }) => oid)];
}
