// Resolves what a config says about one JSON object: its columns, fields and embeds.

import { READERS_FIELD } from '../../model/access';
import { KeelsyncError } from '../../model/errors';
import { standInNames } from '../../model/field-names';
import type { EmbedConfig, TableConfig } from './config';
import { looksLikeCredential } from './credentials';
import { configError } from './errors';
import { matchesMany, resolveJoin } from './joins';
import type { Computed, Embed, Expression, Shape, Step } from './plan';
import { type ColumnOf, columnOf, type SqlTable } from './schema';
import { canonicalName } from './table-names';

/** Longer names would be cut short by the database. */
const MAX_NAME_BYTES = 63;

export interface Planning<T extends SqlTable> {
  tables: Map<string, T>;
  indexed: boolean;
}

type ShapeConfig = Pick<
  TableConfig,
  'columns' | 'exclude' | 'fields' | 'where' | 'embed' | 'access'
>;

/** Says where in the config the fault of `work` is. */
export function placed<R>(place: string, work: () => R): R {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof KeelsyncError) || error.message.startsWith('source.')) throw error;
    throw configError(error.code, `${place}: ${error.message}`, error.remedy);
  }
}

export function tableOf<T extends SqlTable>({ tables }: Planning<T>, name: string): T {
  const table = tables.get(canonicalName(name));
  if (table) return table;
  throw configError(
    'TABLE_MISSING',
    `the table ${canonicalName(name)} does not exist`,
    'Write it as schema.table, in the letter case that the database stores, or take it out of the config.',
  );
}

export function linkOf({ through }: EmbedConfig): Exclude<EmbedConfig['through'], string> {
  return typeof through === 'string' ? { table: through } : through;
}

export function expressionOf<T extends SqlTable>(
  table: T,
  sql: string,
  place: string,
  aggregates = false,
): Expression<T> {
  const column = aggregates ? undefined : table.columns.find(({ name }) => name === sql);
  return { sql, table, column, aggregates, place };
}

/** A stored config need not keep its order, and the order decides the hash. */
export function sortedEntries<V>(record: Record<string, V> = {}): [string, V][] {
  return Object.entries(record).sort(([a], [b]) => (a < b ? -1 : 1));
}

function orderOf<T extends SqlTable>(config: EmbedConfig, steps: Step<T>[]): Embed<T>['order'] {
  return [config.orderBy ?? []].flat().map((term) => {
    const [, name = term, direction = ''] = /^(.+) (asc|desc)$/i.exec(term) ?? [];
    const holder = steps.findLastIndex(({ table }) => table.columns.some((c) => c.name === name));
    const step = holder === -1 ? steps.length - 1 : holder;
    const column = columnOf((steps[step] as Step<T>).table, name);
    return { step, column, descending: direction.toLowerCase() === 'desc' };
  });
}

function refuseConflicts(config: EmbedConfig): void {
  const ofObjects = ['columns', 'exclude', 'fields', 'embed', 'nested'] as const;
  const excludes = {
    value: [...ofObjects],
    aggregate: [...ofObjects, 'value', 'many', 'nullIfEmpty'],
  } as const;
  for (const key of ['aggregate', 'value'] as const) {
    const other = excludes[key].find((name) => config[name] !== undefined);
    if (config[key] === undefined || other === undefined) continue;
    throw configError(
      'EMBED_CONFLICT',
      `it has both ${key} and ${other}`,
      `Remove one: ${key} replaces the objects with a value.`,
    );
  }
}

function planEmbed<T extends SqlTable>(
  planning: Planning<T>,
  outer: T,
  field: string,
  config: EmbedConfig,
  place: string,
): Embed<T> {
  refuseConflicts(config);
  const steps: Step<T>[] = [];
  const link = linkOf(config);
  for (const hop of link ? [link, config] : [config]) {
    const table = tableOf(planning, hop.table);
    const pairs = resolveJoin(
      steps[0]?.table ?? outer,
      table,
      hop.on,
      hop === link ? 'through.on' : 'on',
    );
    steps.push({ table, where: hop.where, pairs });
  }
  const table = tableOf(planning, config.table);
  const aggregates = config.aggregate !== undefined;
  const sql = config.aggregate ?? config.value;
  return {
    ...planShape(
      planning,
      table,
      sql === undefined ? config : { where: config.where, columns: [] },
      place,
    ),
    field,
    steps,
    many: !aggregates && (config.many ?? steps.some((step) => matchesMany(step.table, step.pairs))),
    nested: config.nested ?? false,
    order: orderOf(config, steps),
    value:
      sql === undefined
        ? undefined
        : expressionOf(table, sql, `${place}.${aggregates ? 'aggregate' : 'value'}`, aggregates),
    limit: config.limit,
    nullIfEmpty: config.nullIfEmpty ?? false,
  };
}

/** No two members may have one name, and none may be both a value and the object around another. */
function refuseClashes<T extends SqlTable>(
  { table, columns, fields }: Pick<Shape<T>, 'table' | 'columns' | 'fields'>,
  embeds: string[],
  place: string,
): void {
  const members = [
    ...columns.map(({ name }) => ({ path: [name], what: `${table.name} has a column`, place })),
    ...fields.map(({ path, expression }) => ({
      path,
      what: 'there is a field',
      place: expression.place,
    })),
    ...embeds.map((field) => ({
      path: [field],
      what: 'there is an embed',
      place: `${place}.embed.${field}`,
    })),
  ];
  for (const [index, { path, place: own }] of members.entries()) {
    if (index < columns.length) continue;
    if (path.some((part) => part.trim() === '' || Buffer.byteLength(part) > MAX_NAME_BYTES)) {
      throw configError(
        'FIELD_NAME',
        `${own}: a part of the name is blank, or longer than ${MAX_NAME_BYTES} bytes`,
        'Choose another name.',
      );
    }
    const other = members
      .slice(0, index)
      .find((earlier) => earlier.path.every((part, n) => (path[n] ?? part) === part));
    if (other) {
      throw configError(
        'FIELD_NAME',
        `${own}: ${other.what} of the same name (${other.path.join('.')})`,
        'Choose another name, or leave the column out with exclude.',
      );
    }
  }
}

export function planShape<T extends SqlTable>(
  planning: Planning<T>,
  table: T,
  config: ShapeConfig,
  place: string,
  top = false,
): Shape<T> {
  const named = (key: 'columns' | 'exclude'): ColumnOf<T>[] | undefined =>
    placed(`${place}.${key}`, () => config[key]?.map((name) => columnOf(table, name)));
  const fields = sortedEntries(config.fields).map(([name, field]): Computed<T> => {
    const { sql, type } = typeof field === 'string' ? { sql: field, type: undefined } : field;
    return {
      path: name.split('.'),
      expression: expressionOf(table, sql, `${place}.fields.${name}`),
      declared: type,
    };
  });
  if (config.access !== undefined) {
    const expression = expressionOf(table, config.access, `${place}.access`);
    fields.push({ path: [READERS_FIELD], expression, declared: undefined });
  }
  // An excluded column that no longer exists is an error, since it may live on under another name.
  const excluded = named('exclude') ?? [];
  // A field takes the place of a column of its name.
  const chosen = (named('columns') ?? table.columns).filter(
    (column) => !excluded.includes(column) && !Object.hasOwn(config.fields ?? {}, column.name),
  );
  const withheld = config.columns ? [] : chosen.filter(looksLikeCredential);
  const columns = chosen.filter((column) => !withheld.includes(column));
  refuseClashes({ table, columns, fields }, Object.keys(config.embed ?? {}), place);
  const embeds = sortedEntries(config.embed).map(([field, embed]) => {
    const inner = `${place}.embed.${field}`;
    return placed(inner, () => planEmbed(planning, table, field, embed, inner));
  });
  const shape = { table, where: config.where, columns, withheld, fields, embeds };
  const others = [
    ...fields.map(({ path }) => path[0] as string),
    ...embeds.map(({ field }) => field),
  ];
  const names = columns.map(({ name }) => name);
  return { ...shape, renamed: planning.indexed ? standInNames(names, others, top) : new Map() };
}
