// Spells an `_id` of any type as a key, and reads it back. Values that MongoDB tells apart get
// different keys. It counts 1, 1.0 and a Long of 1 as one `_id`, and a replacement may turn one
// into another without saying so, which is why a whole number has one spelling.

import { isUtf8 } from 'node:buffer';
import { Binary, BSON, Decimal128, Double, Long, ObjectId, UUID } from 'mongodb';
import type { Key } from '../../../model/target';
import { documentIn, endOf, memberAt, stringAt, Type, type Value, valuesIn } from './elements';
import { decimalAt, isoDateAt, scalarJson, uuidAt } from './scalars';

const NUMBER = String.raw`-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]\d+)?`;
const TAGS = 'ObjectId|Date|UUID|Binary|Double|Decimal|BSON';
const OBJECT_ID = /^[0-9a-f]{24}$/;
/** A string stands as it is, unless it could pass for another value or cannot be stored. */
const NOT_BARE = new RegExp(
  String.raw`^(?:[0-9a-f]{24}|${NUMBER}|true|false|null|)$|^(?:"|\{|(?:${TAGS})\()|\0`,
);
const TOKEN = new RegExp(
  String.raw`"[^"\\]*(?:\\.[^"\\]*)*"|(?:${TAGS})\([^)]*\)|${NUMBER}|true|false|null|[^,:]`,
  'g',
);

const isLong = (value: bigint): boolean => BigInt.asIntN(64, value) === value;

function isText({ bytes, type, at }: Value): boolean {
  return type === Type.String && isUtf8(bytes.subarray(at + 4, endOf(bytes, type, at)));
}

function spellDouble(value: number): string {
  if (!Number.isFinite(value)) return `Double(${value})`;
  return String(Number.isInteger(value) && isLong(BigInt(value)) ? BigInt(value) : value);
}

function spellDecimal(text: string): string {
  const [, sign, whole, fraction = '', power = 0] =
    /^(-?)(\d+)(?:\.(\d+))?(?:E([+-]\d+))?$/.exec(text) ?? [];
  if (whole === undefined) return `Double(${text})`;
  const given = whole + fraction;
  const digits = given.replace(/0+$/, '');
  if (digits === '') return '0';
  const exponent = Number(power) - fraction.length + given.length - digits.length;
  const value = exponent >= 0 && exponent < 19 && BigInt(sign + digits) * 10n ** BigInt(exponent);
  if (value !== false && isLong(value)) return String(value);
  return `Decimal(${Decimal128.fromString(`${sign}${digits}E${exponent}`).toString()})`;
}

function spell(value: Value): string {
  const { bytes, type, at } = value;
  const end = endOf(bytes, type, at);
  switch (type) {
    case Type.Int:
    case Type.Long:
    case Type.Boolean:
    case Type.Null:
      return scalarJson(bytes, type, at);
    case Type.Double:
      return spellDouble(bytes.readDoubleLE(at));
    case Type.Decimal:
      return spellDecimal(decimalAt(bytes, at));
    case Type.ObjectId:
      return `ObjectId(${bytes.toString('hex', at, end)})`;
    case Type.Date:
      return `Date(${isoDateAt(bytes, at)})`;
    case Type.Array:
      return `[${valuesIn(value).map(spell).join()}]`;
    case Type.Document: {
      const names: string[] = [];
      const members = valuesIn(value, names).map(
        (one, n) => `${JSON.stringify(names[n])}:${spell(one)}`,
      );
      return `{${members.join()}}`;
    }
    case Type.Binary: {
      const uuid = uuidAt(bytes, at);
      // The old subtype 2 is laid out differently from the others.
      if (uuid || bytes[at + 4] === 2) return uuid ? `UUID(${uuid})` : asBytes(value, end);
      return `Binary(${bytes[at + 4]},${bytes.toString('base64', at + 5, end)})`;
    }
    default:
      return isText(value) ? JSON.stringify(stringAt(value)) : asBytes(value, end);
  }
}

function asBytes({ bytes, type, at }: Value, end: number): string {
  return `BSON(${type},${bytes.toString('hex', at, end)})`;
}

export function keyOf(id: Value): Key {
  if (id.type === Type.ObjectId) return id.bytes.toString('hex', id.at, id.at + 12);
  if (id.type !== Type.String) return spell(id);
  const text = stringAt(id);
  return NOT_BARE.test(text) || (text.includes('\ufffd') && !isText(id)) ? spell(id) : text;
}

function fromBytes(type: number, hex: string): unknown {
  const bytes = Buffer.from(`00000000${type.toString(16).padStart(2, '0')}7600${hex}00`, 'hex');
  bytes.writeInt32LE(bytes.length);
  return BSON.deserialize(bytes, { promoteValues: false, bsonRegExp: true }).v;
}

const TAGGED: Record<string, (first: string, second: string) => unknown> = {
  ObjectId: (hex) => new ObjectId(hex),
  Date: (iso) => new Date(iso),
  UUID: (text) => new UUID(text),
  Binary: (subtype, data) => Binary.createFromBase64(data, Number(subtype)),
  Double: (text) => new Double(Number(text)),
  Decimal: (text) => Decimal128.fromString(text),
  BSON: (type, hex) => fromBytes(Number(type), hex),
};

/** Takes one value off the end of `tokens`. A Map keeps the order of names that are numbers. */
function parse(tokens: string[]): unknown {
  const token = tokens.pop() ?? '';
  if (token === '{' || token === '[') {
    const values: unknown[] = [];
    while (!/^[\]}]$/.test(tokens.at(-1) ?? '')) values.push(parse(tokens));
    tokens.pop();
    if (token === '[') return values;
    return new Map(values.flatMap((name, at) => (at % 2 ? [] : [[name, values[at + 1]]])));
  }
  const [, tag, first = '', second = ''] = /^(\w+)\(([^,]*),?(.*)\)$/.exec(token) ?? [];
  if (tag !== undefined) return TAGGED[tag]?.(first, second);
  if (/^-?\d+$/.test(token) && isLong(BigInt(token))) return Long.fromString(token);
  const value: unknown = JSON.parse(token);
  return typeof value === 'number' ? new Double(value) : value;
}

/** A query would read these as conditions, and the server allows none of them as an `_id`. */
const NO_ID = /^(?:\[|\{"\$(?!ref")|BSON\(11,)/;

/** The `_id` that has exactly this key, for the driver. Undefined if there is none, or if the driver cannot send it. */
export function idOf(key: Key): unknown {
  if (OBJECT_ID.test(key)) return new ObjectId(key);
  if (!NOT_BARE.test(key)) return key;
  try {
    const id = NO_ID.test(key) ? undefined : parse((key.match(TOKEN) ?? []).reverse());
    if (id === undefined) return undefined;
    const sent = memberAt(documentIn(Buffer.from(BSON.serialize({ id }))), 'id');
    return keyOf(sent) === key ? id : undefined;
  } catch {
    return undefined;
  }
}

/**
 * For a key that `idOf` does not take: whether a document may have it all the same, as one with a
 * date beyond JavaScript's or with bytes that are not UTF-8 may.
 */
export function mayBeId(key: Key): boolean {
  return /BSON\((?!11,)\d+,[0-9a-f]*\)|Date\([+-]\d{6}|^\{.*\ufffd/.test(key);
}
