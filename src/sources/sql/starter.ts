// What `keelsync init` writes for the tables of a database.

import type { Starter } from '../../model/descriptor';
import { withoutReferences } from '../../settings/references';
import { yamlScalar } from '../../settings/yaml-scalar';
import { looksLikeCredential } from './credentials';
import { keyColumnsOf, type SqlTable } from './schema';
import { parseTableName } from './table-names';

export interface ListedTable {
  /** As a config names it. */
  name: string;
  hasKey: boolean;
  /** The columns that look like credentials. */
  withheld: string[];
}

export function listedTable(table: SqlTable): ListedTable {
  const withheld = table.columns.filter(looksLikeCredential).map(({ name }) => name);
  return { name: table.name, hasKey: keyColumnsOf(table) !== undefined, withheld };
}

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
