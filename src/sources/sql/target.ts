// Describes a plan as a target: its fields, and the fingerprint that changes with its documents.

import { hashOf } from '../../model/digest';
import type { Field, Fields, Target } from '../../model/target';
import { recordStepsOf } from '../../settings/record-steps';
import {
  type Computed,
  type Embed,
  type Expression,
  ownExpressions,
  type Plan,
  type Shape,
  shapesOf,
} from './plan';
import { type ColumnOf, columnsNamedIn, type SqlTable } from './schema';

/** What only the database can say of its types and tables. */
export interface Typing<T extends SqlTable> {
  columnField(column: ColumnOf<T>): Field;
  resultField(expression: Expression<T>, inList: boolean): Field;
  /** Whatever decides a column's values in a document. */
  columnTraits(column: ColumnOf<T>): unknown;
  /** True for a column that an earlier release spelled otherwise. */
  isConverted(column: ColumnOf<T>): boolean;
  /** Whatever may change rows without an event, and leave the shape of their documents alone. */
  layout(plan: Plan<T>): unknown;
  origin(plan: Plan<T>): string;
}

function computedFields<T extends SqlTable>(
  typing: Typing<T>,
  computed: Computed<T>[],
  depth = 0,
): Fields {
  const names = new Set(computed.map(({ path }) => path[depth] as string));
  return Object.fromEntries(
    [...names].map((name): [string, Field] => {
      const within = computed.filter(({ path }) => path[depth] === name);
      const { path, declared, expression } = within[0] as Computed<T>;
      if (path.length > depth + 1)
        return [name, { type: 'object', fields: computedFields(typing, within, depth + 1) }];
      return [
        name,
        declared === undefined ? typing.resultField(expression, false) : { type: 'dynamic' },
      ];
    }),
  );
}

function embedField<T extends SqlTable>(typing: Typing<T>, embed: Embed<T>): Field {
  if (!embed.value)
    return { type: embed.nested ? 'nested' : 'object', fields: fieldsOf(typing, embed) };
  return typing.resultField(embed.value, embed.many);
}

function fieldsOf<T extends SqlTable>(typing: Typing<T>, shape: Shape<T>): Fields {
  return Object.fromEntries([
    ...shape.columns.map((column) => [
      shape.renamed.get(column.name) ?? column.name,
      typing.columnField(column),
    ]),
    ...Object.entries(computedFields(typing, shape.fields)),
    ...shape.embeds.map((embed) => [embed.field, embedField(typing, embed)]),
  ]) as Fields;
}

/** The types that `fields` declare, by their dotted paths. */
function declaredTypes<T extends SqlTable>(
  shape: Shape<T>,
  prefix = '',
): [string, { type: string }][] {
  return [
    ...shape.fields.flatMap(({ path, declared: type }): [string, { type: string }][] =>
      type === undefined ? [] : [[prefix + path.join('.'), { type }]],
    ),
    ...shape.embeds.flatMap((embed) => declaredTypes(embed, `${prefix}${embed.field}.`)),
  ];
}

function mappingsOf<T extends SqlTable>(plan: Plan<T>): Target['mappings'] {
  const { mappings } = plan.config;
  const declared = declaredTypes(plan);
  if (declared.length === 0) return mappings;
  return {
    ...mappings,
    properties: { ...Object.fromEntries(declared), ...(mappings?.properties as object) },
  };
}

/** SQL may read any column whose name it holds. */
function expressionTraits<T extends SqlTable>(
  typing: Typing<T>,
  { sql, table, aggregates }: Expression<T>,
): unknown {
  return [sql, aggregates, columnsNamedIn(sql, table).map(typing.columnTraits)];
}

/** Empty for a config that uses none of these, so that its fingerprint stays as it was recorded. */
function shapingTraits<T extends SqlTable>(typing: Typing<T>, plan: Plan<T>): unknown[] {
  const traits = shapesOf(plan).map((shape) => [
    ...shape.fields.map(({ path, declared }) => [path, declared]),
    ...ownExpressions(shape).map((one) => expressionTraits(typing, one)),
    ...shape.columns.filter(typing.isConverted).map(({ name }) => name),
    ...shape.renamed,
    ...('limit' in shape && (shape.limit || shape.nullIfEmpty)
      ? [[shape.limit, shape.nullIfEmpty]]
      : []),
  ]);
  const own = [
    ...(plan.routing ? [expressionTraits(typing, plan.routing)] : []),
    ...plan.follows.map(({ table, columns, query }) => [
      plan.table.definition,
      table.oid,
      columns.map(({ name }) => name),
      query,
    ]),
  ];
  return own.length > 0 || traits.some(({ length }) => length > 0) ? [traits, own] : [];
}

/** The oid tells a table from another that took its name. */
function shapeTraits<T extends SqlTable>(typing: Typing<T>, shape: Shape<T>): unknown {
  return [
    shape.table.oid,
    shape.where,
    shape.columns.map(typing.columnTraits),
    shape.embeds.map((embed) => [
      embed.field,
      embed.many,
      embed.nested,
      embed.order.map(({ step, column, descending }) => [
        step,
        typing.columnTraits(column),
        descending,
      ]),
      embed.steps.map(({ table, where, pairs }) => [
        table.oid,
        where,
        pairs.map(({ outer, inner }) => [typing.columnTraits(outer), typing.columnTraits(inner)]),
      ]),
      shapeTraits(typing, embed),
    ]),
  ];
}

function sortKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

export function describeTarget<T extends SqlTable>(plan: Plan<T>, typing: Typing<T>): Target {
  const { target: name, idPrefix = name, index, ids, place } = plan.config;
  const mappings = mappingsOf(plan);
  const traits = [
    shapeTraits(typing, plan),
    plan.key.map(typing.columnTraits),
    idPrefix,
    index,
    mappings,
    ...shapingTraits(typing, plan),
  ];
  return {
    name,
    ids: { prefix: idPrefix, parts: plan.key.length, ...(ids === 'plain' && { plain: true }) },
    fingerprint: hashOf(JSON.stringify(traits, sortKeys)),
    layout: hashOf(JSON.stringify(typing.layout(plan))),
    fields: fieldsOf(typing, plan),
    ...recordStepsOf(plan.config, place),
    ...(plan.routing && { routed: true }),
    origin: typing.origin(plan),
    ...(index === undefined ? {} : { index }),
    ...(mappings === undefined ? {} : { mappings }),
  };
}
