// What each MySQL type becomes in a document, and in an index. JSON_OBJECT is not used: it is slow,
// wraps long times in MySQL, and writes ZEROFILL numbers as invalid JSON in MariaDB.

import type { Field } from '../../../model/target';
import { type DataType, isUnsigned, type Kind } from './types';

type ScalarType = Exclude<Field['type'], 'vector' | 'object' | 'nested'>;

const FIELD_TYPES: Record<Kind, ScalarType> = {
  integer: 'long',
  bit: 'long',
  decimal: 'double',
  float: 'double',
  double: 'double',
  date: 'date',
  datetime: 'date',
  timestamp: 'date',
  time: 'keyword',
  text: 'text',
  enum: 'keyword',
  set: 'keyword',
  bytes: 'keyword',
  blob: 'binary',
  json: 'json',
  point: 'point',
  geometry: 'json',
  code: 'keyword',
};

export function fieldOf(type: DataType): Field {
  const { kind, name, declared } = type;
  if ((name === 'bigint' && isUnsigned(type)) || declared === 'bit(64)')
    return { type: 'long', lenient: true };
  const small = kind === 'integer' && name !== 'bigint' && !(name === 'int' && isUnsigned(type));
  return { type: small ? 'integer' : FIELD_TYPES[kind] };
}

export const utf8 = (value: string): string => `CONVERT(${value} USING utf8mb4)`;

/** SQL for a value as plain text, which is how keys and routings have it. */
export function textSql(value: string, type: DataType): string {
  switch (type.kind) {
    // Adding zero drops the padding of ZEROFILL and YEAR, and turns bits into their number.
    case 'integer':
    case 'bit':
      return /^(bit|year)|zerofill/.test(type.declared) ? `(${value} + 0)` : value;
    // The server reserves too few characters for some fractions, and cuts them in a temporary table.
    case 'decimal':
      return /\((\d+),\1\)|zerofill|^[^(]*$/.test(type.declared) ? `(${value} + 0)` : value;
    case 'float':
    case 'double':
      return `CAST(${value} + 0e0 AS CHAR(40))`;
    case 'bytes':
    case 'blob':
      return `LOWER(HEX(${value}))`;
    default:
      return value;
  }
}

/** SQL for the pieces of a value's JSON, as arguments of CONCAT. The value must not be null. */
function piecesSql(value: string, type: DataType, mariadb: boolean): string[] {
  const text = textSql(value, type);
  const quoted = (inner: string, end = ''): string[] => [`'"'`, inner, `'${end}"'`];
  switch (type.kind) {
    case 'integer':
    case 'bit':
    case 'decimal':
    case 'double':
      return [text];
    // The server prints six digits of a FLOAT, which are enough only if they give it back.
    case 'float':
      return type.declared.includes('zerofill')
        ? [text]
        : [`IF(CAST(CONCAT(${value}) AS FLOAT) + 0e0 = ${value} + 0e0, CONCAT(${value}), ${text})`];
    case 'date':
    case 'time':
    case 'bytes':
    case 'code':
      return quoted(text);
    case 'datetime':
    case 'timestamp':
      return quoted(`REPLACE(${value}, ' ', 'T')`, type.kind === 'timestamp' ? 'Z' : '');
    case 'blob':
      return quoted(`REPLACE(TO_BASE64(${value}), '\\n', '')`);
    case 'text':
    case 'enum':
      return [`JSON_QUOTE(${utf8(value)})`];
    case 'set':
      return [
        `IF(${value} + 0 = 0, '[]', CONCAT('[', REPLACE(JSON_QUOTE(${utf8(value)}), ',', '","'), ']'))`,
      ];
    // MariaDB's JSON is text with a check, which a session can turn off.
    case 'json':
      return [
        mariadb
          ? `IF(JSON_VALID(${value}), ${utf8(value)}, JSON_QUOTE(${utf8(value)}))`
          : utf8(value),
      ];
    // GeoJSON has the longitude first, in whichever order the point's reference system has its axes.
    case 'point':
      return [`IFNULL(${utf8(`JSON_EXTRACT(ST_AsGeoJSON(${value}), '$.coordinates')`)}, 'null')`];
    case 'geometry':
      return [`IFNULL(${utf8(`ST_AsGeoJSON(${value})`)}, 'null')`];
  }
}

/**
 * SQL for a value's JSON. It is null only if that would exceed `max_allowed_packet`, so a value that
 * is too large never passes for a missing one.
 */
export function jsonSql(value: string, type: DataType, mariadb: boolean, notNull = false): string {
  const pieces = piecesSql(value, type, mariadb).join(', ');
  return notNull ? pieces : `IF(${value} IS NULL, 'null', CONCAT(${pieces}))`;
}
