// Resolves a table's config against the catalog.

import { isReservedName } from '../../model/field-names';
import { sizeBytes } from '../../settings/shapes';
import type { EmbedConfig, TableConfig } from './config';
import { configError } from './errors';
import type { Expression, Followed, Plan, Shape } from './plan';
import { columnOf, type ColumnOf, keyColumnsOf, type SqlTable, uniqueIndexWithin } from './schema';
import {
  expressionOf,
  linkOf,
  placed,
  type Planning,
  planShape,
  sortedEntries,
  tableOf,
} from './shape';
import { canonicalName } from './table-names';

export const DEFAULT_MAX_SIZE = sizeBytes('20MB');

const CHANGED_COLUMN =
  /\bchanged\s*\.\s*(?:"((?:[^"]|"")+)"|`((?:[^`]|``)+)`|([\p{L}_][\p{L}\d_$]*))/giu;

function embeddedNames(embeds: Record<string, EmbedConfig> = {}): string[] {
  return Object.values(embeds).flatMap((embed) => {
    const link = linkOf(embed);
    return [embed.table, ...(link ? [link.table] : []), ...embeddedNames(embed.embed)];
  });
}

/** The tables to describe before `planTable` is called. */
export function tableNamesIn({ name, embed, follows = {} }: TableConfig): string[] {
  return [name, ...embeddedNames(embed), ...Object.keys(follows)].map(canonicalName);
}

function keyOf<T extends SqlTable>(table: T, config: TableConfig): ColumnOf<T>[] {
  const names = config.key ?? keyColumnsOf(table);
  if (names) return names.map((name) => columnOf(table, name));
  const declare = 'unique, non-null columns with key: [...].';
  throw configError(
    'KEY_MISSING',
    `${table.name} has no primary key`,
    table.stored
      ? `Run ALTER TABLE ${table.sql} ADD PRIMARY KEY (...); or name ${declare}`
      : `Name ${declare}`,
  );
}

function routingOf<T extends SqlTable>(
  { table, fields }: Shape<T>,
  name: string,
  place: string,
): Expression<T> {
  const field = fields.find(({ path }) => path.join('.') === name);
  return (
    field?.expression ?? expressionOf(table, placed(place, () => columnOf(table, name)).name, place)
  );
}

function followedOf<T extends SqlTable>(
  table: T,
  how: string | string[],
  parts: number,
  place: string,
): Followed<T> {
  if (typeof how === 'string' && /^[\s(]*(select|with)\s/i.test(how)) {
    // Postgres folds a bare name to lower case, and MySQL takes it in any case.
    const spelled = (bare: string): string =>
      table.columns.find(({ name }) => name === bare.toLowerCase())?.name ??
      table.columns.find(({ name }) => name.toLowerCase() === bare.toLowerCase())?.name ??
      bare;
    const read = [...how.matchAll(CHANGED_COLUMN)].map(
      ([, quoted, ticked, bare = '']) =>
        quoted?.replaceAll('""', '"') ?? spelled(ticked?.replaceAll('``', '`') ?? bare),
    );
    if (read.length > 0)
      return {
        table,
        columns: [...new Set(read)].map((name) => columnOf(table, name)),
        query: how,
        place,
      };
    throw configError(
      'FOLLOWS_INVALID',
      'the query does not use the changed row',
      'Name its columns as changed.id.',
    );
  }
  const columns = [how].flat().map((name) => columnOf(table, name));
  if (columns.length === parts) return { table, columns, query: undefined, place };
  throw configError(
    'FOLLOWS_INVALID',
    `it names ${columns.length} columns, and the key has ${parts}`,
    'Name one column for each part of the key, in its order.',
  );
}

export function planTable<T extends SqlTable>(planning: Planning<T>, config: TableConfig): Plan<T> {
  const { place } = config;
  const table = placed(place, () => tableOf(planning, config.name));
  const key = placed(`${place}.key`, () => keyOf(table, config));
  const shape = planShape(planning, table, config, place, true);
  const own = [
    ...shape.fields.map(({ path }) => path[0] as string),
    ...shape.embeds.map(({ field }) => field),
  ];
  const reserved = own.find((name) => planning.indexed && isReservedName(name));
  if (reserved !== undefined)
    throw configError(
      'FIELD_NAME',
      `${place}: the field ${reserved} is reserved`,
      'Choose another name.',
    );
  if (config.follows && table.stored) {
    throw configError(
      'FOLLOWS_INVALID',
      `${place}.follows: ${table.name} is not a view`,
      'Remove follows: a table streams by itself.',
    );
  }
  const index = key.every(({ notNull }) => notNull) ? uniqueIndexWithin(table, key) : undefined;
  return {
    ...shape,
    name: config.target,
    config,
    maxSize: config.maxSize ?? DEFAULT_MAX_SIZE,
    key,
    indexOrder: index?.columns.map((name) => columnOf(table, name as string)) ?? null,
    routing:
      config.routing === undefined
        ? undefined
        : routingOf(shape, config.routing, `${place}.routing`),
    follows: sortedEntries(config.follows).map(([name, how]) => {
      const inner = `${place}.follows.${name}`;
      return placed(inner, () => followedOf(tableOf(planning, name), how, key.length, inner));
    }),
    indexed: planning.indexed,
  };
}

export function refuseRepeats(configs: TableConfig[]): void {
  const twice = configs.find(
    ({ target }, index) => configs.findIndex((other) => other.target === target) !== index,
  );
  if (twice)
    throw configError(
      'TABLE_TWICE',
      `${twice.place}: ${twice.target} is listed twice`,
      'Give each further entry of a table an idPrefix of its own.',
    );
}
