import { hashOf } from '../../../model/digest';
import type { Field, Fields, Target } from '../../../model/target';
import { recordStepsOf } from '../../../settings/record-steps';
import type { Column, DataType } from './catalog';
import { type Plan, type Shape, tablesOf } from './plan';

type ScalarType = Exclude<Field['type'], 'vector' | 'object' | 'nested'>;

const FIELD_TYPES = new Map<string, ScalarType>([
  ['bool', 'boolean'],
  ['int2', 'integer'],
  ['int4', 'integer'],
  ['int8', 'long'],
  ['float4', 'double'],
  ['float8', 'double'],
  ['numeric', 'double'],
  ['date', 'date'],
  ['timestamp', 'date'],
  ['timestamptz', 'date'],
  ['text', 'text'],
  ['varchar', 'text'],
  ['bpchar', 'text'],
  ['xml', 'prose'],
  ['tsvector', 'prose'],
  ['bytea', 'binary'],
  ['json', 'dynamic'],
  ['jsonb', 'dynamic'],
]);

function fieldType(type: DataType): ScalarType {
  if (type.builtin) return FIELD_TYPES.get(type.name) ?? 'keyword';
  if (['e', 'r', 'm'].includes(type.kind)) return 'keyword';
  // A composite becomes an object, and an extension's type may bring its own cast to json.
  return type.name === 'citext' ? 'text' : 'dynamic';
}

function fieldsOf(shape: Shape): Fields {
  return Object.fromEntries([
    ...shape.columns.map(({ name, scalar }) => [name, { type: fieldType(scalar) }]),
    ...shape.embeds.map((embed) => [
      embed.field,
      { type: embed.nested ? 'nested' : 'object', fields: fieldsOf(embed) },
    ]),
  ]) as Fields;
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
 * rewrite every value and keep the type, and a `where` may read any column.
 */
function layoutOf(plan: Plan): unknown {
  const revisions = (shape: Shape): unknown => [
    (shape.where === undefined ? shape.columns : shape.table.columns).map((c) => c.revision),
    shape.embeds.map(revisions),
  ];
  return [
    tablesOf([plan]).map(({ partitions }) => partitions.map(({ oid }) => oid)),
    plan.key.map(({ revision }) => revision),
    revisions(plan),
  ];
}

export function targetOf(plan: Plan): Target {
  const { name, idPrefix = name, index, mappings } = plan.config;
  const traits = [shapeTraits(plan), plan.key.map(columnTraits), idPrefix, index, mappings];
  return {
    name,
    ids: { prefix: idPrefix, parts: plan.key.length },
    fingerprint: hashOf(JSON.stringify(traits, sortKeys)),
    layout: hashOf(JSON.stringify(layoutOf(plan))),
    fields: fieldsOf(plan),
    ...recordStepsOf(plan.config, plan.config.place ?? name),
    origin: String(plan.table.oid),
    ...(index === undefined ? {} : { index }),
    ...(mappings === undefined ? {} : { mappings }),
  };
}
