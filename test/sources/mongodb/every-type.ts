// A value of every BSON type with the JSON that it becomes, and an `_id` of every type with its key.

import {
  Binary,
  BSONRegExp,
  BSONSymbol,
  Code,
  DBRef,
  Decimal128,
  Double,
  Int32,
  Long,
  MaxKey,
  MinKey,
  ObjectId,
  Timestamp,
  UUID,
} from 'mongodb';
import { documentOf, element } from './harness';

const HEX = '65f1c0ffee0123456789abcd';
const GUID = '3b241101-e2bb-4255-8caf-4136c566a962';
const decimal = (text: string) => Decimal128.fromString(text);

const VALUES: Record<string, [value: unknown, json: string]> = {
  double: [new Double(0.1 + 0.2), '0.30000000000000004'],
  huge: [new Double(1.7976931348623157e308), '1.7976931348623157e+308'],
  nan: [NaN, '"NaN"'],
  infinite: [-Infinity, '"-Infinity"'],
  string: ['Grüße "東京" \\ 🚢\n\0', '"Grüße \\"東京\\" \\\\ 🚢\\n\\u0000"'],
  object: [{ _id: new ObjectId(HEX), a: { b: [] } }, `{"_id":"${HEX}","a":{"b":[]}}`],
  array: [[1, 'a', { b: null }, [true]], '[1,"a",{"b":null},[true]]'],
  binary: [new Binary(Buffer.from('keel')), '"a2VlbA=="'],
  oldBinary: [new Binary(Buffer.from('keel'), 2), '"a2VlbA=="'],
  uuid: [new UUID(GUID), `"${GUID}"`],
  floats: [Binary.fromFloat32Array(Float32Array.of(0.5, -2)), '[0.5,-2]'],
  bytes: [Binary.fromInt8Array(Int8Array.of(-128, 7)), '[-128,7]'],
  objectId: [new ObjectId(HEX), `"${HEX}"`],
  boolean: [false, 'false'],
  date: [new Date('2024-02-29T23:59:59.999Z'), '"2024-02-29T23:59:59.999Z"'],
  early: [new Date(-1), '"1969-12-31T23:59:59.999Z"'],
  null: [null, 'null'],
  regex: [new BSONRegExp('^é"\\d', 'im'), '"/^é\\"\\\\d/im"'],
  code: [new Code('f()'), '"f()"'],
  symbol: [new BSONSymbol('sym'), '"sym"'],
  scoped: [new Code('x', { x: 1 }), '{"code":"x","scope":{"x":1}}'],
  int: [new Int32(-2147483648), '-2147483648'],
  timestamp: [new Timestamp({ t: 4000000000, i: 2 }), '{"t":4000000000,"i":2}'],
  long: [Long.MAX_VALUE, '9223372036854775807'],
  least: [Long.MIN_VALUE, '-9223372036854775808'],
  odd: [Long.fromString('9007199254740993'), '9007199254740993'],
  money: [decimal('-0.050'), '-0.050'],
  decimal: [decimal('1234567890123456789012345.678901234'), '1234567890123456789012345.678901234'],
  vast: [decimal('9.99E+6000'), '9.99E+6000'],
  tiny: [decimal('1E-6176'), '1E-6176'],
  noDecimal: [decimal('NaN'), '"NaN"'],
  min: [new MinKey(), '{"$minKey":1}'],
  max: [new MaxKey(), '{"$maxKey":1}'],
  ref: [new DBRef('users', new ObjectId(HEX)), `{"$ref":"users","$id":"${HEX}"}`],
};

/** The deprecated types, the last date, and a byte that is not UTF-8. */
const RAW: Record<string, [type: number, hex: string, json: string]> = {
  undefined: [0x06, '', 'null'],
  pointer: [0x0c, `020000006300${HEX}`, `{"$ref":"c","$id":"${HEX}"}`],
  last: [0x09, 'ffffffffffffff7f', '"+292278994-08-17T07:12:55.807Z"'],
  latin: [0x02, '0300000061e900', '"a\ufffd"'],
};

export const EVERY_TYPE = {
  bytes: documentOf(
    { _id: 'every' },
    ...Object.entries(VALUES).map(([name, [value]]) => ({ [name]: value })),
    ...Object.entries(RAW).map(([name, [type, hex]]) => element(type, name, hex)),
  ),
  json: `{${[...Object.entries(VALUES), ...Object.entries(RAW)].map(([name, row]) => `"${name}":${row.at(-1)}`)}}`,
};

/** Each value under one name, so that no mapping fits them all. */
export const ONE_FIELD = Object.entries(VALUES).map(([_id, [v, json]]) => ({
  document: { _id, v },
  json: `{"v":${json}}`,
}));

export const IDS: [id: any, key: string][] = [
  [new ObjectId(HEX), HEX],
  [HEX, `"${HEX}"`],
  [`"${HEX}"`, `"\\"${HEX}\\""`],
  ['plain, (é)', 'plain, (é)'],
  ['', '""'],
  ['a\0b', '"a\\u0000b"'],
  ['x'.repeat(3000), 'x'.repeat(3000)],
  [42, '42'],
  ['42', '"42"'],
  ['042', '042'],
  [new Double(43), '43'],
  [1.5, '1.5'],
  [1e300, '1e+300'],
  [NaN, 'Double(NaN)'],
  [Long.fromString('9007199254740993'), '9007199254740993'],
  [new Double(2 ** 53), '9007199254740992'],
  [decimal('44.00'), '44'],
  [decimal('0.10'), 'Decimal(0.1)'],
  [0.1, '0.1'],
  [true, 'true'],
  ['true', '"true"'],
  [null, 'null'],
  [new Date(0), 'Date(1970-01-01T00:00:00.000Z)'],
  [new UUID(GUID), `UUID(${GUID})`],
  [GUID, GUID],
  [`UUID(${GUID})`, `"UUID(${GUID})"`],
  [new Binary(Buffer.from('keel'), 3), 'Binary(3,a2VlbA==)'],
  [new Binary(Buffer.from('keel'), 2), 'BSON(5,0800000002040000006b65656c)'],
  [{ a: 1, b: ['x', new ObjectId(HEX)] }, `{"a":1,"b":["x",ObjectId(${HEX})]}`],
  [
    new Map([
      ['2', 1],
      ['1', 1],
    ]),
    '{"2":1,"1":1}',
  ],
  [{ 1: 1, 2: 1 }, '{"1":1,"2":1}'],
  [{}, '{}'],
  [new DBRef('users', new ObjectId(HEX)), `{"$ref":"users","$id":ObjectId(${HEX})}`],
  [new Timestamp({ t: 1, i: 2 }), 'BSON(17,0200000001000000)'],
  [new Code('f'), 'BSON(13,020000006600)'],
  [new BSONSymbol('s'), 'BSON(14,020000007300)'],
  [new MinKey(), 'BSON(255,)'],
  [new MaxKey(), 'BSON(127,)'],
];
