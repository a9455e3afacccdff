import { hashOf } from '../../../model/digest';
import type { Field, Fields, Target } from '../../../model/target';
import { recordStepsOf } from '../../../settings/record-steps';
import { type Computed, ownExpressions, shapesOf } from '../../sql/plan';
import { columnsNamedIn } from '../../sql/schema';
import { watchedTables } from '../../sql/watches';
import type { Column, Table } from './catalog';
import { type Embed, type Expression, type Plan, resultOf, type Shape } from './plan';
import { fieldOf, isConverted } from './values';

function computedFields(computed: Computed<Table>[], depth = 0): Fields {
  const names = new Set(computed.map(({ path }) => path[depth] as string));
  return Object.fromEntries(
    [...names].map((name): [string, Field] => {
      const within = computed.filter(({ path }) => path[depth] === name);
      const { path, declared, expression } = within[0] as Computed<Table>;
      if (path.length > depth + 1)
        return [name, { type: 'object', fields: computedFields(within, depth + 1) }];
      return [name, declared === undefined ? fieldOf(resultOf(expression)) : { type: 'dynamic' }];
    }),
  );
}

function embedField(embed: Embed): Field {
  if (!embed.value) return { type: embed.nested ? 'nested' : 'object', fields: fieldsOf(embed) };
  const result = resultOf(embed.value);
  // A list of vectors is no vector.
  return fieldOf(embed.many ? { ...result, declared: undefined } : result);
}

function fieldsOf(shape: Shape): Fields {
  return Object.fromEntries([
    ...shape.columns.map((column) => [
      shape.renamed.get(column.name) ?? column.name,
      fieldOf(column),
    ]),
    ...Object.entries(computedFields(shape.fields)),
    ...shape.embeds.map((embed) => [embed.field, embedField(embed)]),
  ]) as Fields;
}

/** The types that `fields` declare, by their dotted paths. */
function declaredTypes(shape: Shape, prefix = ''): [string, { type: string }][] {
  return [
    ...shape.fields.flatMap(({ path, declared: type }): [string, { type: string }][] =>
      type === undefined ? [] : [[prefix + path.join('.'), { type }]],
    ),
    ...shape.embeds.flatMap((embed) => declaredTypes(embed, `${prefix}${embed.field}.`)),
  ];
}

function mappingsOf(plan: Plan): Target['mappings'] {
  const { mappings } = plan.config;
  const declared = declaredTypes(plan);
  if (declared.length === 0) return mappings;
  return {
    ...mappings,
    properties: { ...Object.fromEntries(declared), ...(mappings?.properties as object) },
  };
}

/** SQL may read any column whose name it holds. */
function expressionTraits({ sql, table, aggregates }: Expression): unknown {
  return [sql, aggregates, columnsNamedIn(sql, table).map(columnTraits)];
}

/** Empty for a config that uses none of these, so that its fingerprint stays as it was recorded. */
function shapingTraits(plan: Plan): unknown[] {
  const traits = shapesOf(plan).map((shape) => [
    ...shape.fields.map(({ path, declared }) => [path, declared]),
    ...ownExpressions(shape).map(expressionTraits),
    ...shape.columns.filter(isConverted).map(({ name }) => name),
    ...shape.renamed,
    ...('limit' in shape && (shape.limit || shape.nullIfEmpty)
      ? [[shape.limit, shape.nullIfEmpty]]
      : []),
  ]);
  const own = [
    ...(plan.routing ? [expressionTraits(plan.routing)] : []),
    ...plan.follows.map(({ table, columns, query }) => [
      plan.table.definition,
      table.oid,
      columns.map(({ name }) => name),
      query,
    ]),
  ];
  return own.length > 0 || traits.some(({ length }) => length > 0) ? [traits, own] : [];
}

/** The number tells a column from one that was dropped and added again under its name. */
function columnTraits(column: Column): unknown {
  return [column.name, column.number, column.declared, column.expression, column.scalar.members];
}

/** The oid tells a table from another that took its name. */
function shapeTraits(shape: Shape): unknown {
  return [
    shape.table.oid,
    shape.where,
    shape.columns.map(columnTraits),
    shape.embeds.map((embed) => [
      embed.field,
      embed.many,
      embed.nested,
      embed.order.map(({ step, column, descending }) => [step, columnTraits(column), descending]),
      embed.steps.map(({ table, where, pairs }) => [
        table.oid,
        where,
        pairs.map(({ outer, inner }) => [columnTraits(outer), columnTraits(inner)]),
      ]),
      shapeTraits(embed),
    ]),
  ];
}

function sortKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/**
 * Beside the partitions, the revisions of the columns that may matter: ALTER COLUMN ... USING can
 * rewrite every value and keep the type, and the user's SQL may read any column.
 */
function layoutOf(plan: Plan): unknown {
  const revisions = (shape: Shape): unknown => [
    (shape.where === undefined && ownExpressions(shape).length === 0
      ? shape.columns
      : shape.table.columns
    ).map((c) => c.revision),
    shape.embeds.map(revisions),
  ];
  return [
    watchedTables([plan]).map(({ partitions }) => partitions.map(({ oid }) => oid)),
    plan.key.map(({ revision }) => revision),
    revisions(plan),
    ...plan.follows.map(({ table }) => table.columns.map(({ revision }) => revision)),
  ];
}

export function targetOf(plan: Plan): Target {
  const { target: name, idPrefix = name, index, ids, place } = plan.config;
  const mappings = mappingsOf(plan);
  const traits = [
    shapeTraits(plan),
    plan.key.map(columnTraits),
    idPrefix,
    index,
    mappings,
    ...shapingTraits(plan),
  ];
  return {
    name,
    ids: { prefix: idPrefix, parts: plan.key.length, ...(ids === 'plain' && { plain: true }) },
    fingerprint: hashOf(JSON.stringify(traits, sortKeys)),
    layout: hashOf(JSON.stringify(layoutOf(plan))),
    fields: fieldsOf(plan),
    ...recordStepsOf(plan.config, place),
    ...(plan.routing && { routed: true }),
    origin: String(plan.table.oid),
    ...(index === undefined ? {} : { index }),
    ...(mappings === undefined ? {} : { mappings }),
  };
}
