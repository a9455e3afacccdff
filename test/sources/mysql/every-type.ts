import type { Flavor } from '../../support/mysql';

/** A type, a value of it in SQL, that value's JSON, and how a key spells it if it can be one. */
type Case = [type: string, sql: string, json: string, key?: string];

const DIGITS = '12345678901234567890123456789012345.123456789012345678901234567890';
const number = (type: string, value: string, spelled = value): Case => [
  type,
  value,
  spelled,
  spelled,
];
const text = (type: string, value: string, json = value): Case => [
  type,
  `'${value}'`,
  `"${json}"`,
  value,
];

const COMMON: Case[] = [
  number('tinyint', '-128'),
  number('tinyint unsigned', '255'),
  number('boolean', '2'),
  number('smallint', '-32768'),
  number('mediumint', '-8388608'),
  number('mediumint unsigned', '16777215'),
  number('int', '-2147483648'),
  number('int unsigned', '4294967295'),
  number('int(6) zerofill', '42'),
  number('bigint', '-9223372036854775808'),
  number('bigint unsigned', '18446744073709551615'),
  number('decimal(65,30)', DIGITS),
  number('decimal(65,30)', `-${DIGITS}`),
  number('decimal(6,2) zerofill', '1.5', '1.50'),
  number('decimal(9,9)', '-0.000000001'),
  number('decimal(18,0)', '0'),
  ['float', '0.1', '0.1', '0.10000000149011612'],
  number('float', '1.2345678', '1.2345677614212036'),
  number('double', '1.7976931348623157e308'),
  number('double', '0.1'),
  number('bit(1)', '1'),
  number('bit(10)', '513'),
  number('bit(64)', '18446744073709551615'),
  number('year', '2155'),
  number('year', '0'),
  text('date', '9999-12-31'),
  text('date', '0000-00-00'),
  text('datetime', '1000-01-01 00:00:00', '1000-01-01T00:00:00'),
  text('datetime', '2024-00-00 00:00:00', '2024-00-00T00:00:00'),
  text('datetime(3)', '2024-02-29 23:59:59.007', '2024-02-29T23:59:59.007'),
  text('datetime(6)', '9999-12-31 23:59:59.999999', '9999-12-31T23:59:59.999999'),
  text('timestamp', '2038-01-19 03:14:07', '2038-01-19T03:14:07Z'),
  text('timestamp(1)', '1970-01-01 00:00:01.5', '1970-01-01T00:00:01.5Z'),
  text('time', '838:59:59'),
  text('time(2)', '-838:00:00.05'),
  text('time(4)', '-00:00:00.0001'),
  text('time(6)', '01:02:03.000004'),
  ['char(100)', `'padded  '`, '"padded"', 'padded'],
  text('varchar(300)', 'Grüße 東京 🚢 '),
  text('varchar(9)', ''),
  ['varchar(9)', `'"\\\\\\n\\0\\Z'`, '"\\"\\\\\\n\\u0000\\u001a"', '"\\\n\uffff0\x1a'],
  text('varchar(9) character set utf8mb3', 'Grüße'),
  text('varchar(9) character set latin1', 'Ærø €'),
  text('char(4) character set utf16', 'a🚢'),
  text('varchar(9) character set sjis', '東京'),
  ...['tinytext', 'text', 'mediumtext', 'longtext'].map((type): Case => [type, `'é'`, '"é"']),
  ['binary(4)', `X'00FF'`, '"00ff0000"', '00ff0000'],
  ['varbinary(4)', `X'FF00'`, '"ff00"', 'ff00'],
  ...['tinyblob', 'blob', 'mediumblob', 'longblob'].map((type): Case => [
    type,
    `REPEAT(X'FF', 90)`,
    `"${'/'.repeat(120)}"`,
  ]),
  [`enum('z', 'it''s', 'a')`, `'it''s'`, `"it's"`, `it's`],
  [`set('z', 'y', 'a')`, `'a,z'`, '["z","a"]', 'z,a'],
  [`set('z')`, `''`, '[]', ''],
  [
    'json',
    `'{"a": [1, "b", {"c": 9007199254740993}]}'`,
    '{"a": [1, "b", {"c": 9007199254740993}]}',
  ],
  ['point', 'POINT(10.75, 59.5)', '[10.75, 59.5]'],
];

const SHAPES = {
  geometry: 'POINT(1 2)',
  linestring: 'LINESTRING(0 0, 1 1)',
  polygon: 'POLYGON((0 0, 1 0, 1 1, 0 0))',
  multipoint: 'MULTIPOINT(0 0, 1 1)',
  multilinestring: 'MULTILINESTRING((0 0, 1 1))',
  multipolygon: 'MULTIPOLYGON(((0 0, 1 0, 1 1, 0 0)))',
  geometrycollection: 'GEOMETRYCOLLECTION(POINT(1 2))',
};

const OWN: Record<Flavor, Case[]> = {
  mysql: [['point srid 4326', `ST_GeomFromText('POINT(59.5 10.75)', 4326)`, '[10.75, 59.5]']],
  mariadb: [
    text('uuid', '123e4567-e89b-12d3-a456-426614170000'),
    text('inet6', '2001:db8::'),
    text('inet4', '192.0.2.0'),
    ['json', `'{"a":\\n1, "a": 2}'`, '{"a":2}'],
    ['text compressed', `REPEAT('a', 200)`, `"${'a'.repeat(200)}"`],
  ],
};

export const casesOf = (flavor: Flavor): Case[] => [...COMMON, ...OWN[flavor]];

/** Lets a session write zero dates, and times in UTC. */
export const LENIENT = `SET sql_mode = '', time_zone = '+00:00'`;

/** The table `everything`, whose key comes last so that the log must be stepped through to reach it. */
export function everyType(flavor: Flavor) {
  const cases = casesOf(flavor);
  const shapes = Object.entries(SHAPES);
  const columns = [
    ...shapes.map(([type]) => `a_${type} ${type}`),
    ...cases.map(([type], at) => `c${at} ${type} NULL`),
  ];
  const values = [
    ...shapes.map(([, wkt]) => `ST_GeomFromText('${wkt}')`),
    ...cases.map(([, sql]) => sql),
  ];
  return {
    create: `CREATE TABLE everything (${columns.join(', ')}, id int PRIMARY KEY)`,
    insert: (id: number) =>
      `${LENIENT}; INSERT INTO everything VALUES (${values.join(', ')}, ${id})`,
    /** The members that the text of a document must hold. */
    members: cases.map(([, , json], at) => `"c${at}":${json},`),
    shapes: shapes.map(([type]) => `a_${type}`),
  };
}
