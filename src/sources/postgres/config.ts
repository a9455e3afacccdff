import { z } from 'zod';
import { recordStepKeys } from '../../settings/record-steps';
import { jsonObject, size, sizeBytes, text, tls } from '../../settings/shapes';

const names = z
  .array(text)
  .min(1)
  .refine((list) => new Set(list).size === list.length, 'a column is named twice');

const tableName = text.describe(
  'schema.table, spelled as Postgres stores it. Without a schema: public. Double-quote a part that holds a dot.',
);

const columns = names
  .optional()
  .describe('The columns in the document. Default: all but those that look like credentials.');

const exclude = names.optional().describe('Columns to leave out of the document.');
const where = text.optional().describe("An SQL condition on this table's own columns.");

const join = z
  .union([text, z.record(text, text).refine((pairs) => Object.keys(pairs).length > 0, 'is empty')])
  .optional()
  .describe(
    "A foreign key's name, or { column of the outer table: column of this table }. Default: the only foreign key between the two.",
  );

const embed = z.strictObject({
  table: tableName,
  on: join,
  through: z
    .union([tableName, z.strictObject({ table: tableName, on: join, where })])
    .optional()
    .describe(
      'A link table. Its `on` joins it to the outer table, and the outer `on` starts at it.',
    ),
  many: z
    .boolean()
    .optional()
    .describe('An array instead of one object. Default: whether several rows can match.'),
  columns,
  exclude,
  where,
  orderBy: z
    .union([text, names])
    .optional()
    .describe('Columns that order an array, each optionally followed by asc or desc.'),
  nested: z
    .boolean()
    .optional()
    .describe('Maps the field as nested, so that a query can match within one element.'),
  get embed() {
    return z.record(text, embed).optional();
  },
});

const table = z.strictObject({
  name: tableName,
  key: names.optional().describe('Unique, non-null columns. Default: the primary key.'),
  columns,
  exclude,
  where,
  idPrefix: text
    .max(200)
    .optional()
    .describe('What document ids start with. Default: schema.table.'),
  index: text.optional().describe("This table's index, instead of the sink's."),
  mappings: jsonObject.optional().describe('Overrides the mapping derived from column types.'),
  embed: z.record(text, embed).optional().describe('Related rows, by the field that holds them.'),
  ...recordStepKeys,
});

export const postgresSource = z.strictObject({
  kind: z.literal('postgres'),
  url: text,
  replicationUrl: text
    .optional()
    .describe('The server itself, for the stream, when url is a pooler. Default: url.'),
  maxSize: size
    .optional()
    .describe(
      'A row whose document is larger is not read and becomes a dead letter. Default: 20MB.',
    ),
  tls: tls.optional(),
  slot: text.optional().describe('Your own replication slot. Default: Keelsync names one.'),
  publication: text
    .optional()
    .describe('Your own publication, which Keelsync never alters. Default: Keelsync makes one.'),
  tables: z.array(z.union([tableName, table])).min(1),
});

export type PostgresSourceConfig = z.output<typeof postgresSource>;
export type TableConfig = z.output<typeof table> & { maxSize?: number; place?: string };
export type EmbedConfig = z.output<typeof embed>;
export type JoinConfig = z.output<typeof join>;

export interface TableName {
  schema: string;
  table: string;
}

const PART = '"(?:[^"]|"")+"|[^."]+';
const QUALIFIED = new RegExp(`^(?:(${PART})\\.)?(${PART})$`);

/** Case is kept, quoted or not. A name that does not parse is taken whole, and then not found. */
export function parseTableName(name: string): TableName {
  const [, schema = 'public', table = name] = QUALIFIED.exec(name) ?? [];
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

/** Every table in its long form, under its target's name. */
export function postgresTables(config: PostgresSourceConfig): TableConfig[] {
  return config.tables.map((entry, at) => {
    const long = typeof entry === 'string' ? { name: entry } : entry;
    const maxSize = config.maxSize === undefined ? undefined : sizeBytes(config.maxSize);
    return {
      ...long,
      maxSize,
      place: `source.tables[${at}]`,
      name: formatTableName(parseTableName(long.name)),
    };
  });
}

export function postgresTargets(
  config: PostgresSourceConfig,
): { name: string; prefix: string; index?: string }[] {
  return postgresTables(config).map(({ name, idPrefix, index }) => ({
    name,
    prefix: idPrefix ?? name,
    ...(index === undefined ? {} : { index }),
  }));
}
