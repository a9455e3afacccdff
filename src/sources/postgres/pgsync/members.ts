// The members of a PGSync object as SQL: its columns, and what its transforms make of them.

import { escapeIdentifier, escapeLiteral } from 'pg';
import { columnOf } from '../../sql/schema';
import type { Table, Typed } from '../catalog/catalog';
import { fieldOf, isConverted } from '../catalog/values';
import type { Concat } from './schema';

/** `kind` is the JSON type of its value, as far as a transform depends on that. */
export interface Member {
  name: string;
  sql: string;
  /** Set while the value is that column's, unchanged. */
  column?: string;
  kind: 'text' | 'texts' | 'spelled' | 'integer' | 'decimal' | 'float' | 'boolean' | 'other';
}

const PATH_OPERATOR = /(->>?|#>>?)/;

function kindOf({ type, scalar }: Typed): Member['kind'] {
  const isText = ['text', 'varchar', 'citext', 'name'].includes(scalar.name);
  if (type !== scalar) return isText ? 'texts' : 'other';
  if (isText) return 'text';
  if (/^int[248]$/.test(type.name)) return 'integer';
  if (/^float[48]$/.test(type.name)) return 'float';
  if (type.name === 'numeric') return 'decimal';
  if (type.name === 'bool') return 'boolean';
  return fieldOf({ type, scalar }).type === 'json' ? 'other' : 'spelled';
}

/** `data->a->0` is the member `data_a_0`. */
export function memberOf(table: Table, entry: string): Member {
  const [name = entry, ...steps] = table.columns.some((column) => column.name === entry)
    ? [entry]
    : entry.split(PATH_OPERATOR);
  const column = columnOf(table, name);
  const sql = escapeIdentifier(name);
  if (steps.length > 0) {
    const spelled = steps.map((step, at) =>
      at % 2 === 0 || /^\d+$/.test(step) ? step : escapeLiteral(step),
    );
    const parts = [name, ...steps.filter((_, at) => at % 2 === 1)];
    return {
      name: parts.join('_').replace(/[{}]/g, ''),
      sql: sql + spelled.join(''),
      kind: steps.at(-2)?.endsWith('>>') ? 'text' : 'other',
    };
  }
  // PGSync leaves these as the text that Postgres gives.
  if (isConverted(column))
    return {
      name,
      sql: `${sql}::text${column.type.element === null ? '' : '[]'}`,
      kind: column.type.element === null ? 'text' : 'texts',
    };
  return { name, sql, column: name, kind: kindOf(column) };
}

const jsonText = (sql: string): string => `(to_json(${sql}) #>> '{}')`;

/** Null for a value within which SQL cannot replace. A number or a flag is left as it is. */
export function replaced(member: Member, pairs: [string, string][]): Member | null {
  const { name, sql, kind } = member;
  const within = (text: string): string =>
    pairs.reduce(
      (inner, [from, to]) => `replace(${inner}, ${escapeLiteral(from)}, ${escapeLiteral(to)})`,
      text,
    );
  if (kind === 'text') return { name, kind, sql: within(sql) };
  if (kind === 'spelled') return { name, kind: 'text', sql: within(jsonText(sql)) };
  if (kind === 'texts')
    return {
      name,
      kind,
      sql: `CASE WHEN ${sql} IS NOT NULL THEN ARRAY(SELECT ${within('item')} FROM unnest(${sql}) item) END`,
    };
  return kind === 'other' ? null : member;
}

/** As Python prints the value, or null where Python takes it for false. */
function printed({ sql, kind }: Member): string | null {
  const fraction = (number: string, whole: string): string =>
    `CASE WHEN ${number} <> 0 THEN trim_scale(${number})::text || CASE WHEN ${whole} THEN '.0' ELSE '' END END`;
  switch (kind) {
    case 'text':
      return `nullif(${sql}, '')`;
    case 'spelled':
      return `nullif(${jsonText(sql)}, '')`;
    case 'integer':
      return `nullif(${sql}, 0)`;
    case 'decimal':
      return fraction(sql, `scale(${sql}) > 0 AND min_scale(${sql}) = 0`);
    case 'float':
      return `nullif(${sql}, 0)::text`;
    case 'boolean':
      return `CASE WHEN ${sql} THEN 'True' END`;
    default:
      return null;
  }
}

/** A name that no member has stands for itself. Null if a part is a list or an object. */
export function concatenated(
  members: Member[],
  { columns, destination, delimiter }: Concat,
): Member | null {
  const parts = columns.filter(Boolean).map((name) => {
    const member = members.findLast((one) => one.name === name);
    return member ? printed(member) : escapeLiteral(name);
  });
  if (parts.includes(null)) return null;
  return {
    name: destination,
    kind: 'text',
    sql: `concat_ws(${[escapeLiteral(delimiter), ...parts].join(', ')})`,
  };
}
