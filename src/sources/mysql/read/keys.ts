// Spells values as keys, and keys as SQL. The server compares by collation, so it may answer for
// `abc` with `ABC`. Ids do not, so whoever selects by key keeps only the rows that are spelled alike.

import { joinKey } from '../../../model/ids';
import type { KeyRange } from '../../../model/source';
import type { Key } from '../../../model/target';
import { tableFault } from '../../sql/errors';
import { parseKey } from '../../sql/keys';
import type { Column } from '../catalog/catalog';
import type { Plan } from '../catalog/plan';
import { type Kind, labelsOf } from '../catalog/types';
import { textSql, utf8 } from '../catalog/values';
import { quoteName, quoteText } from '../tokens';

/** The state store holds no NUL. In a key it is the noncharacter U+FFFF and a 0, and U+FFFF itself gets an F. */
export function keyText(text: string): string {
  return text.replaceAll('\uffff', '\uffffF').replaceAll('\0', '\uffff0');
}

export function storedText(part: string): string {
  return part.replaceAll('\uffff0', '\0').replaceAll('\uffffF', '\uffff');
}

export const columnSql = (alias: string, { name }: Column): string => `${alias}.${quoteName(name)}`;

/** SQL for a value of this column as a part of a key. */
export function partSql(value: string, { type }: Column): string {
  const text = utf8(textSql(value, type));
  return type.kind === 'text'
    ? `REPLACE(REPLACE(${text}, _utf8mb4 X'EFBFBF', _utf8mb4 X'EFBFBF46'), '\\0', _utf8mb4 X'EFBFBF30')`
    : text;
}

export const partsSql = (alias: string, columns: Column[]): string[] =>
  columns.map((column) => partSql(columnSql(alias, column), column));

/** The same key as `joinKey` gives, whose escapes differ from the server's in the case of their digits. */
export function keySql(alias: string, columns: Column[]): string {
  const parts = partsSql(alias, columns);
  if (parts.length === 1) return parts[0] as string;
  return `CONCAT('[', ${parts.map((part) => `JSON_QUOTE(${part})`).join(`, ',', `)}, ']')`;
}

/** What the server spelled with `keySql`, as the engine spells it. */
export function keyFrom(spelled: string, parts: number): Key {
  return parts > 1 && spelled.includes('\\') ? joinKey(JSON.parse(spelled) as string[]) : spelled;
}

const DAY = '\\d{4}-(0\\d|1[0-2])-([0-2]\\d|3[01])';
const CLOCK = ':[0-5]\\d:[0-5]\\d(\\.\\d{1,6})?';
const MOMENT = new RegExp(`^${DAY}( ([01]\\d|2[0-3])${CLOCK})?$`);
const NUMBER = /^-?\d{1,65}(\.\d{1,38})?$/;
const REAL = /^-?\d+(\.\d+)?(e-?\d{1,3})?$/;
const HEX = /^([0-9a-f]{2})*$/;
const SPELLINGS: Partial<Record<Kind, RegExp>> = {
  integer: /^-?\d{1,20}$/,
  bit: /^\d{1,20}$/,
  decimal: NUMBER,
  float: REAL,
  double: REAL,
  date: MOMENT,
  datetime: MOMENT,
  timestamp: MOMENT,
  time: new RegExp(`^-?\\d{2,3}${CLOCK}$`),
  bytes: HEX,
  blob: HEX,
};

/** Null for text that is no value of the column, which the server would bend into one. */
export function literalOf(column: Column, text: string): string | null {
  const { type, charset, collation } = column;
  if (SPELLINGS[type.kind]?.test(text) === false) return null;
  switch (type.kind) {
    case 'integer':
    case 'bit':
    case 'decimal':
      return text;
    case 'float':
    case 'double':
      return Number.isFinite(Number(text)) ? `${text}${text.includes('e') ? '' : 'e0'}` : null;
    case 'bytes':
    case 'blob':
      return `X'${text}'`;
    default: {
      const quoted = quoteText(storedText(text));
      // The server refuses to compare a column with text that its character set cannot hold.
      const converted = charset === 'utf8mb4' ? quoted : `CONVERT(${quoted} USING ${charset})`;
      return charset === null ? quoted : `${converted} COLLATE ${collation}`;
    }
  }
}

/** True where `left` equals one of the keys, which are read as values of `columns`. */
export function amongSql(left: string[], columns: Column[], keys: Iterable<Key>): string {
  const tuples: string[][] = [];
  for (const key of keys) {
    const literals = parseKey(key, columns.length)?.map((part, at) =>
      literalOf(columns[at] as Column, part),
    );
    if (literals?.every((literal) => literal !== null)) tuples.push(literals);
  }
  if (tuples.length === 0) return 'FALSE';
  if (columns.length === 1) return `${left[0]} IN (${tuples.join(', ')})`;
  return `(${left.join(', ')}) IN (${tuples.map((tuple) => `(${tuple.join(', ')})`).join(', ')})`;
}

/** An ENUM or a SET sorts by its number, but compares with text as text. */
function boundOf(plan: Plan, column: Column, text: string): string {
  const { kind } = column.type;
  const literal = literalOf(column, text);
  if (literal !== null && kind !== 'enum' && kind !== 'set') return literal;
  const labels = labelsOf(column.type);
  const chosen =
    text === '' && !labels.includes('') ? [] : kind === 'set' ? text.split(',') : [text];
  const places = chosen.map((label) => labels.indexOf(label));
  if (literal === null || places.includes(-1)) {
    throw tableFault('operator', {
      code: 'KEY_TYPE',
      message: `${plan.name} cannot be read in the order of ${column.name} behind ${text.slice(0, 200)}`,
      remedy: 'Choose another key, or rebootstrap if the type of this one has changed.',
    });
  }
  return String(
    places.reduce((sum, at) => sum + (kind === 'set' ? 1n << BigInt(at) : BigInt(at + 1)), 0n),
  );
}

export function orderSql(alias: string, plan: Plan): string {
  return (plan.indexOrder ?? plan.key).map((column) => columnSql(alias, column)).join(', ');
}

/** Rows are compared part by part, since the server finds no range in `(a, b) > (1, 2)`. */
export function rangeSql(alias: string, plan: Plan, { after, until }: KeyRange): string {
  function bound(key: Key | null, beyond: string, last: string): string {
    if (key === null) return 'TRUE';
    const parts = parseKey(key, plan.key.length) ?? [];
    return (plan.indexOrder ?? plan.key).reduceRight((rest, column) => {
      const name = columnSql(alias, column);
      const value = boundOf(plan, column, parts[plan.key.indexOf(column)] ?? '');
      return rest
        ? `(${name} ${beyond} ${value} OR ${name} = ${value} AND ${rest})`
        : `${name} ${last} ${value}`;
    }, '');
  }
  return `${bound(after, '>', '>')} AND ${bound(until, '<', '<=')}`;
}
