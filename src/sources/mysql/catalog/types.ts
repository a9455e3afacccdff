// What Keelsync needs to know of a MySQL type, from a column's declaration or a result's description.

import type { FieldPacket } from 'mysql2';

export type Kind =
  | 'integer'
  | 'bit'
  | 'decimal'
  | 'float'
  | 'double'
  | 'date'
  | 'datetime'
  | 'timestamp'
  | 'time'
  | 'text'
  | 'enum'
  | 'set'
  | 'bytes'
  | 'blob'
  | 'json'
  | 'point'
  | 'geometry'
  /** MariaDB's UUID and addresses, which are stored as bytes and read as text. */
  | 'code';

export interface DataType {
  kind: Kind;
  /** Without length or sign, such as `varchar`. */
  name: string;
  /** In full, such as `int(5) unsigned zerofill`. */
  declared: string;
}

const NAMES: [Kind, RegExp][] = [
  ['integer', /^((tiny|small|medium|big)?int|year)$/],
  ['text', /char$|text$/],
  ['bytes', /binary$/],
  ['geometry', /^geom|linestring$|polygon$|^multipoint$/],
  ['code', /^(uuid|inet[46])$/],
];
const OWN_KINDS = /^(bit|decimal|float|double|date|datetime|timestamp|time|enum|set|json|point)$/;

/** A type that is newer than this list is taken as opaque bytes. */
export function typeOf(name: string, declared = name): DataType {
  const kind = OWN_KINDS.test(name)
    ? (name as Kind)
    : (NAMES.find(([, pattern]) => pattern.test(name))?.[0] ?? 'blob');
  return { kind, name, declared };
}

/** By the numbers of the client protocol. An integer may be computed wider than it is described. */
const RESULT_NAMES: Record<number, string> = {
  0: 'decimal',
  1: 'bigint',
  2: 'bigint',
  3: 'bigint',
  4: 'float',
  5: 'double',
  6: 'varchar',
  7: 'timestamp',
  8: 'bigint',
  9: 'bigint',
  10: 'date',
  11: 'time',
  12: 'datetime',
  13: 'year',
  16: 'bit',
  245: 'json',
  246: 'decimal',
  255: 'geometry',
};
const [BINARY_CHARSET, UNSIGNED_FLAG, BLOB_TYPES] = [63, 32, [249, 250, 251, 252]];

export function resultTypeOf(field: FieldPacket): DataType {
  const { columnType = 0, extendedFormat, extendedTypeName } = field;
  const bytes = BLOB_TYPES.includes(columnType) ? 'blob' : 'varbinary';
  const name =
    extendedFormat ??
    extendedTypeName ??
    RESULT_NAMES[columnType] ??
    (field.characterSet === BINARY_CHARSET ? bytes : 'varchar');
  return typeOf(name, Number(field.flags) & UNSIGNED_FLAG ? `${name} unsigned` : name);
}

export const isUnsigned = ({ declared }: DataType): boolean => / unsigned\b/.test(declared);

/** The first number in the declaration's brackets. */
export const lengthOf = ({ declared }: DataType): number =>
  Number(/^\w+\((\d+)/.exec(declared)?.[1] ?? 0);

const ESCAPES: Record<string, string> = { n: '\n', r: '\r', 0: '\0' };

/** The labels of an ENUM or a SET, in order. */
export function labelsOf({ declared }: DataType): string[] {
  return [...declared.matchAll(/'((?:[^']|'')*)'/g)].map(([, label = '']) =>
    label.replaceAll("''", "'").replace(/\\(.)/g, (_, sign: string) => ESCAPES[sign] ?? sign),
  );
}
