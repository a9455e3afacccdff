export interface TableName {
  schema: string;
  table: string;
}

const PART = '"(?:[^"]|"")+"|[^."]+';
const QUALIFIED = new RegExp(`^(?:(${PART})\\.)?(${PART})$`);

/** Case is kept, quoted or not. A name that does not parse is taken whole, and then not found. */
export function parseTableName(name: string, usual = 'public'): TableName {
  const [, schema = usual, table = name] = QUALIFIED.exec(name) ?? [];
  const unquote = (part: string): string =>
    /^".+"$/s.test(part) ? part.slice(1, -1).replaceAll('""', '"') : part;
  return { schema: unquote(schema), table: unquote(table) };
}

/** The one spelling of a table in targets and ids, which `parseTableName` reads back. */
export function formatTableName({ schema, table }: TableName): string {
  const quote = (part: string): string =>
    /[."]/.test(part) ? `"${part.replaceAll('"', '""')}"` : part;
  return `${quote(schema)}.${quote(table)}`;
}

export function canonicalName(name: string): string {
  return formatTableName(parseTableName(name));
}
