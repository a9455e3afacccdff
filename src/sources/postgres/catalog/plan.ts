import { KeelsyncError } from '../../../model/errors';
import { sizeBytes } from '../../../settings/shapes';
import { type EmbedConfig, formatTableName, parseTableName, type TableConfig } from '../config';
import type { Session } from '../database';
import { configError } from '../errors';
import {
  type Column,
  describeTables,
  keyColumnsOf,
  type Table,
  uniqueIndexWithin,
} from './catalog';
import { looksLikeCredential } from './credentials';
import { columnOf, matchesMany, type Pair, resolveJoin } from './joins';

const MAX_FIELD_BYTES = 63;
const DEFAULT_MAX_SIZE = sizeBytes('20MB');

/** The rows of a table that count. */
export interface Rows {
  table: Table;
  where: string | undefined;
}

/** A join from the rows before it to these. */
export interface Step extends Rows {
  pairs: Pair[];
}

/** What becomes one JSON object. */
export interface Shape extends Rows {
  columns: Column[];
  /** Left out because they look like credentials and the config does not name them. */
  withheld: Column[];
  embeds: Embed[];
}

export interface Embed extends Shape {
  field: string;
  /** The step to the link table, if any, then the step to this table. */
  steps: Step[];
  many: boolean;
  nested: boolean;
  order: { step: number; column: Column; descending: boolean }[];
}

/** A table's config, resolved against the catalog. */
export interface Plan extends Shape {
  config: TableConfig;
  /** The most bytes that a document may have. */
  maxSize: number;
  key: Column[];
  /** The columns of a unique index that lets us page by key; null if nothing vouches for the key. */
  indexOrder: Column[] | null;
}

const canonical = (name: string): string => formatTableName(parseTableName(name));

function linkOf({ through }: EmbedConfig): Exclude<EmbedConfig['through'], string> {
  return typeof through === 'string' ? { table: through } : through;
}

function embeddedNames(embeds: Record<string, EmbedConfig> = {}): string[] {
  return Object.values(embeds).flatMap((embed) => {
    const link = linkOf(embed);
    return [embed.table, ...(link ? [link.table] : []), ...embeddedNames(embed.embed)];
  });
}

function tableOf(tables: Map<string, Table>, name: string): Table {
  const table = tables.get(canonical(name));
  if (table) return table;
  throw configError(
    'TABLE_MISSING',
    `the table ${canonical(name)} does not exist`,
    'Write it as schema.table, in the letter case that Postgres stores, or take it out of the config.',
  );
}

function orderOf(config: EmbedConfig, steps: Step[]): Embed['order'] {
  return [config.orderBy ?? []].flat().map((term) => {
    const [, name = term, direction = ''] = /^(.+) (asc|desc)$/i.exec(term) ?? [];
    const holder = steps.findLastIndex(({ table }) => table.columns.some((c) => c.name === name));
    const step = holder === -1 ? steps.length - 1 : holder;
    const column = columnOf((steps[step] as Step).table, name);
    return { step, column, descending: direction.toLowerCase() === 'desc' };
  });
}

function planEmbed(
  tables: Map<string, Table>,
  outer: Table,
  field: string,
  config: EmbedConfig,
  place: string,
): Embed {
  const steps: Step[] = [];
  const link = linkOf(config);
  for (const hop of link ? [link, config] : [config]) {
    const table = tableOf(tables, hop.table);
    const setting = hop === link ? 'through.on' : 'on';
    const pairs = resolveJoin(steps[0]?.table ?? outer, table, hop.on, { place, setting });
    steps.push({ table, where: hop.where, pairs });
  }
  return {
    ...planShape(tables, tableOf(tables, config.table), config, place),
    field,
    steps,
    many: config.many ?? steps.some(({ table, pairs }) => matchesMany(table, pairs)),
    nested: config.nested ?? false,
    order: orderOf(config, steps),
  };
}

function planShape(
  tables: Map<string, Table>,
  table: Table,
  config: Pick<TableConfig, 'columns' | 'exclude' | 'where' | 'embed'>,
  place: string,
): Shape {
  // One that no longer exists is an error, since it may live on under another name.
  const excluded = config.exclude?.map((name) => columnOf(table, name)) ?? [];
  const chosen = (config.columns?.map((name) => columnOf(table, name)) ?? table.columns).filter(
    (column) => !excluded.includes(column),
  );
  const withheld = config.columns ? [] : chosen.filter(looksLikeCredential);
  const columns = chosen.filter((column) => !withheld.includes(column));
  // Sorted, because a stored config need not keep its order, and the order decides the hash.
  const entries = Object.entries(config.embed ?? {}).sort(([a], [b]) => (a < b ? -1 : 1));
  const embeds = entries.map(([field, embed]) => {
    const inner = `${place}, embed ${field}`;
    if (columns.some(({ name }) => name === field)) {
      throw configError(
        'FIELD_NAME',
        `${inner}: ${table.name} has a column of the same name`,
        'Rename the embed, or leave the column out with columns.',
      );
    }
    if (Buffer.byteLength(field) > MAX_FIELD_BYTES) {
      throw configError(
        'FIELD_NAME',
        `${inner}: the name is longer than ${MAX_FIELD_BYTES} bytes`,
        'Shorten it.',
      );
    }
    return planEmbed(tables, table, field, embed, inner);
  });
  return { table, where: config.where, columns, withheld, embeds };
}

function keyOf(table: Table, config: TableConfig): Column[] {
  const names = config.key ?? keyColumnsOf(table);
  if (names) return names.map((name) => columnOf(table, name));
  throw configError(
    'KEY_MISSING',
    `${table.name} has no primary key`,
    ['r', 'p'].includes(table.kind)
      ? `Run ALTER TABLE ${table.sql} ADD PRIMARY KEY (...); or name unique, non-null columns with key: [...].`
      : 'Name unique, non-null columns with key: [...].',
  );
}

function planTable(tables: Map<string, Table>, config: TableConfig): Plan {
  const table = tableOf(tables, config.name);
  const key = keyOf(table, config);
  const shape = planShape(tables, table, config, table.name);
  if (shape.columns.some(({ name }) => name === '_keelsync') || config.embed?._keelsync) {
    throw configError(
      'FIELD_NAME',
      `${table.name}: the field _keelsync is reserved`,
      'Leave the column out with columns, or rename the embed.',
    );
  }
  const index = key.every(({ notNull }) => notNull) ? uniqueIndexWithin(table, key) : undefined;
  const indexOrder = index?.columns.map((name) => columnOf(table, name as string)) ?? null;
  return { ...shape, config, maxSize: config.maxSize ?? DEFAULT_MAX_SIZE, key, indexOrder };
}

export function refuseRepeats(configs: TableConfig[]): void {
  const names = configs.map(({ name }) => name);
  const twice = names.find((name, place) => names.indexOf(name) !== place);
  if (twice !== undefined) {
    throw configError(
      'TABLE_TWICE',
      `${twice} is listed twice`,
      'List it once. For a second shape of the same table, add a connector with its own idPrefix.',
    );
  }
}

/** The plan of each table, or the error in its config. */
export async function tryPlans(
  db: Session,
  configs: TableConfig[],
): Promise<(Plan | KeelsyncError)[]> {
  refuseRepeats(configs);
  const names = configs.map(({ name }) => name);
  const embedded = configs.flatMap(({ embed }) => embeddedNames(embed)).map(canonical);
  const tables = await describeTables(db, [...names, ...embedded]);
  return configs.map((config) => {
    try {
      return planTable(tables, config);
    } catch (error) {
      if (error instanceof KeelsyncError) return error;
      throw error;
    }
  });
}

export async function loadPlans(db: Session, configs: TableConfig[]): Promise<Plan[]> {
  return (await tryPlans(db, configs)).map((plan) => {
    if (plan instanceof KeelsyncError) throw plan;
    return plan;
  });
}

/** For every joined table, the steps that lead to it from the shape's own table. */
export function pathsOf(shape: Shape): Step[][] {
  return shape.embeds.flatMap((embed) => [
    ...embed.steps.map((_step, place) => embed.steps.slice(0, place + 1)),
    ...pathsOf(embed).map((path) => [...embed.steps, ...path]),
  ]);
}

/** Every use of a table in a plan. */
export function rowsOf(plan: Plan): Rows[] {
  return [plan, ...pathsOf(plan).map((path) => path.at(-1) as Step)];
}

/** Every table that contributes to a document, once. */
export function tablesOf(plans: Plan[]): Table[] {
  return [...new Set(plans.flatMap(rowsOf).map(({ table }) => table))];
}
