// What each Postgres type becomes in a document, and in an index.

import type { Field } from '../../../model/target';
import type { DataType, Typed } from './catalog';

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
  ['money', 'double'],
  ['point', 'point'],
  ['json', 'json'],
  ['jsonb', 'json'],
]);

/** Elasticsearch indexes no longer vectors. */
const MAX_DIMENSIONS = 4096;

const isVector = ({ name, builtin }: DataType): boolean =>
  !builtin && ['vector', 'halfvec'].includes(name);
const isBuiltin = ({ name, builtin }: DataType, wanted: string): boolean =>
  builtin && name === wanted;

/** `declared` is known for a column, and has a vector's length. */
export function fieldOf({ type, scalar, declared = '' }: Typed & { declared?: string }): Field {
  if (scalar.builtin) return { type: FIELD_TYPES.get(scalar.name) ?? 'keyword' };
  if (['e', 'r', 'm'].includes(scalar.kind)) return { type: 'keyword' };
  if (isVector(scalar)) {
    const dimensions = Number(/\((\d+)\)$/.exec(declared)?.[1]);
    // Cosine similarity would refuse a vector of zeros.
    return type === scalar && dimensions <= MAX_DIMENSIONS
      ? { type: 'vector', dimensions, metric: 'l2' }
      : { type: 'double' };
  }
  return { type: scalar.kind === 'c' || scalar.castsToJson ? 'json' : 'text' };
}

/** SQL for a value as a document has it. Postgres's own JSON would spell these three as text. */
export function valueSql(value: string, { type, scalar }: Typed): string {
  const isArray = type.element !== null;
  if (isBuiltin(scalar, 'money')) return `(${value})::numeric${isArray ? '[]' : ''}`;
  if (isVector(scalar)) return isArray ? `(${value})::text[]::json[]` : `(${value})::text::json`;
  if (!isBuiltin(scalar, 'point')) return value;
  const pair = (point: string): string =>
    `CASE WHEN ${point} IS NOT NULL THEN ARRAY[(${point})[0], (${point})[1]] END`;
  if (!isArray) return pair(value);
  return `CASE WHEN ${value} IS NOT NULL THEN ARRAY(SELECT to_json(${pair('p')}) FROM unnest(${value}) p) END`;
}

export function isConverted(typed: Typed): boolean {
  return valueSql('', typed) !== '';
}

/** Only the type `json` keeps a name twice, and a composite may hold one. */
export function mayRepeatNames({ scalar }: Typed): boolean {
  return isBuiltin(scalar, 'json') || scalar.kind === 'c';
}
