// What `keelsync init` writes for a Postgres database.
import { parse } from 'pg-connection-string';
import type { Starter } from '../../model/descriptor';
import { KeelsyncError } from '../../model/errors';
import { withoutReferences } from '../../settings/references';
import { yamlScalar } from '../../settings/yaml-scalar';
import { parseTableName } from '../sql/table-names';
import { type ListedTable, listTables } from './index';

function tableLine({ name, hasKey }: ListedTable): string {
  const entry = `- ${yamlScalar(withoutReferences(name))}`;
  return hasKey ? `  ${entry}` : `  # ${entry}   # has no primary key; add one, or declare its key`;
}

export function starterOf(database: string, listed: ListedTable[]): Starter {
  const named = (hasKey: boolean): string[] =>
    listed.filter((table) => table.hasKey === hasKey).map(({ name }) => name);
  const [tables, withoutKey] = [named(true), named(false)];
  const schemas = new Set(listed.map(({ name }) => parseTableName(name).schema));
  const withheld = listed.flatMap((table) =>
    table.hasKey ? table.withheld.map((column) => `${table.name}.${column}`) : [],
  );
  const note = (why: string, names: string[]): string[] =>
    names.length > 0 ? [`Left out ${why}: ${names.join(', ')}`] : [];
  return {
    name: database,
    lines: ['tables:', ...listed.map(tableLine)],
    indexSuffix: schemas.size > 1 ? '-{schema}-{table}' : '-{table}',
    content: `${tables.length} ${tables.length === 1 ? 'table' : 'tables'}`,
    facts: { tables, withoutKey },
    notes: [
      ...note('for lack of a primary key', withoutKey),
      ...note('because they look like credentials, unless you name them in columns', withheld),
    ],
  };
}

export async function readStarter(url: string): Promise<Starter> {
  // The state store may share the database.
  const tables = (await listTables(url)).filter(
    ({ name }) => parseTableName(name).schema !== 'keelsync',
  );
  if (!tables.some(({ hasKey }) => hasKey)) {
    throw new KeelsyncError('operator', {
      code: 'NO_TABLES',
      message: 'the database has no table with a primary key',
      remedy: 'Check the database name in the URL, or run keelsync init without one.',
    });
  }
  return starterOf(parse(url, { useLibpqCompat: true }).database ?? '', tables);
}
