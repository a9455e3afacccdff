// How a config says which tables of a SQL database become which documents.

import { z } from 'zod';
import type { ConfiguredTarget } from '../../model/descriptor';
import { recordStepKeys } from '../../settings/record-steps';
import { jsonObject, sizeBytes, text } from '../../settings/shapes';
import { canonicalName } from './table-names';

const anyNames = z
  .array(text)
  .refine((list) => new Set(list).size === list.length, 'a column is named twice');
const names = anyNames.min(1);

const tableName = text.describe(
  'schema.table, spelled as the database stores it. Without a schema: public, or in MySQL the database of the URL. Double-quote a part that holds a dot.',
);

const columns = anyNames
  .optional()
  .describe('The columns in the document. Default: all but those that look like credentials.');

const exclude = names.optional().describe('Columns to leave out of the document.');
const where = text.optional().describe("An SQL condition on this table's own columns.");

const fields = z
  .record(
    text,
    z.union([
      text,
      z.strictObject({
        sql: text,
        type: text
          .optional()
          .describe("The field's type in an index, such as keyword or geo_point."),
      }),
    ]),
  )
  .optional()
  .describe('SQL on the row, by the field that holds its value. A dotted name makes an object.');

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
  fields,
  where,
  value: text
    .optional()
    .describe('A column or SQL, which stands for each row in place of an object.'),
  aggregate: text.optional().describe('An SQL aggregate over the rows, such as count(*).'),
  limit: z.int().min(1).optional().describe('Takes only the first rows, by orderBy.'),
  nullIfEmpty: z.boolean().optional().describe('Gives null in place of an empty array.'),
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
  fields,
  where,
  ids: z
    .literal('plain')
    .optional()
    .describe('Makes the bare key the id. The table needs an index of its own.'),
  routing: text.optional().describe('The column or field whose value chooses the shard.'),
  access: text
    .optional()
    .describe(
      'SQL on the row that gives the list of principals who may read it, such as user:NAME.',
    ),
  follows: z
    .record(tableName, z.union([text, names]))
    .optional()
    .describe(
      "Lets a view stream. For each table under it: the columns that hold the view's key, or a SELECT of keys for the row `changed`.",
    ),
  idPrefix: text
    .max(200)
    .optional()
    .describe('What document ids start with. Default: schema.table.'),
  index: text.optional().describe("This table's index, instead of the sink's."),
  mappings: jsonObject.optional().describe('Overrides the mapping derived from column types.'),
  embed: z.record(text, embed).optional().describe('Related rows, by the field that holds them.'),
  ...recordStepKeys,
});

export const tablesKey = z.array(z.union([tableName, table])).min(1);

export type EmbedConfig = z.output<typeof embed>;
export type JoinConfig = z.output<typeof join>;

export interface TableConfig extends z.output<typeof table> {
  /** The target's name, which is the table's unless the table is listed again. */
  target: string;
  /** Where it stands in the config, such as `source.tables[2]`. */
  place: string;
  maxSize?: number;
}

interface SqlSourceConfig {
  tables: z.output<typeof tablesKey>;
  maxSize?: Parameters<typeof sizeBytes>[0];
}

/** Every table in its long form. Of several entries for one table, all but one go by their `idPrefix`. */
export function tableConfigs(config: SqlSourceConfig): TableConfig[] {
  const maxSize = config.maxSize === undefined ? undefined : sizeBytes(config.maxSize);
  const entries = config.tables.map((entry) => {
    const long: z.output<typeof table> = typeof entry === 'string' ? { name: entry } : entry;
    return { ...long, name: canonicalName(long.name) };
  });
  const main = new Map<string, (typeof entries)[number]>();
  for (const entry of [...entries.filter(({ idPrefix }) => idPrefix === undefined), ...entries]) {
    if (!main.has(entry.name)) main.set(entry.name, entry);
  }
  return entries.map((entry, at) => ({
    ...entry,
    target: main.get(entry.name) === entry ? entry.name : (entry.idPrefix ?? entry.name),
    place: `source.tables[${at}]`,
    maxSize,
  }));
}

export function sqlTargets(config: SqlSourceConfig): ConfiguredTarget[] {
  return tableConfigs(config).map((settings) => {
    const { target, idPrefix = target, index, ids } = settings;
    return { name: target, prefix: idPrefix, index, plain: ids === 'plain', settings };
  });
}
