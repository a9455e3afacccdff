import type { SchemaEntity } from '../../../model/source';
import { keyColumnsOf } from '../../sql/schema';
import { formatTableName, type TableName } from '../../sql/table-names';
import type { Session } from '../database';
import { describeTables } from './catalog';

/** Partitions are part of their table, and an extension's own tables are not the user's. */
async function userTables(db: Session, kinds: string[]): Promise<string[]> {
  const rows = await db.query<TableName>(
    `SELECT n.nspname AS schema, c.relname AS table
     FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
     WHERE c.relkind::text = ANY($1) AND NOT c.relispartition
       AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
       AND NOT EXISTS (SELECT FROM pg_depend d
         WHERE d.classid = 'pg_class'::regclass AND d.objid = c.oid AND d.deptype = 'e')`,
    [kinds],
  );
  return rows.map(formatTableName);
}

/** `kinds` are values of pg_class.relkind. `also` names tables to include in any case. */
export async function discoverTables(
  db: Session,
  kinds: string[],
  also: { name: string; key?: string[] }[] = [],
): Promise<SchemaEntity[]> {
  const names = [...(await userTables(db, kinds)), ...also.map(({ name }) => name)];
  return [...(await describeTables(db, names)).values()]
    .map((table) => ({
      name: table.name,
      fields: table.columns.map(({ name, declared }) => ({ name, type: declared })),
      key: also.find(({ name }) => name === table.name)?.key ?? keyColumnsOf(table) ?? [],
      partitions: table.partitions.map(({ name }) => name).sort(),
    }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}
