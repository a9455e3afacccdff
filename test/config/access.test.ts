import { ruleFaults } from '../../src/config/rules';
import { config, source } from '../../src/config/schema';
import { configWarnings } from '../../src/config/warnings';
import { configJsonSchema } from '../../src/config/json-schema';
import { SOURCES } from '../../src/sources/registry';

const INDEX = { kind: 'opensearch', url: 'http://search.invalid', index: 'all' };
const REDIS = { kind: 'redis', url: 'redis://cache.invalid', prefix: 'all' };
const FILES = { kind: 'files', path: '.' };
const tables = (...list: unknown[]) => ({
  kind: 'postgres',
  url: 'postgres://db.invalid/shop',
  tables: list,
});
const parsed = (own: object, sink: object) =>
  config.parse({ connectors: { all: { source: own, sink, schedule: '1h' } } });
const faults = (own: object, sink: object) =>
  ruleFaults(parsed(own, sink)).map(({ message }) => message);

test('every kind of source takes a list of principals', () => {
  const { oneOf: kinds } = (configJsonSchema() as any).properties.connectors.additionalProperties
    .properties.source;
  expect(kinds.filter(({ properties }: any) => properties.access)).toHaveLength(SOURCES.length);
  for (const access of [[], ['staff'], ['user:'], ['*'], 'group:staff'])
    expect(source.safeParse({ ...FILES, access }).success).toBe(false);
});

test('only a source with permissions of its own takes true', () => {
  expect(faults({ ...FILES, access: true }, INDEX)).toEqual([]);
  expect(faults({ ...tables('a'), access: true }, INDEX)).toEqual([
    expect.stringContaining('no permissions to carry'),
  ]);
});

test('a Redis sink refuses access, with the reason', () => {
  for (const own of [
    { ...FILES, access: true },
    { ...FILES, access: ['group:a'] },
    tables({ name: 'a', access: 'readers' }),
  ])
    expect(faults(own, REDIS)).toEqual([
      expect.stringMatching(/cannot enforce access, because it is read by key/),
    ]);
  expect(faults({ ...FILES, access: false }, REDIS)).toEqual([]);
});

test('a table without access among tables with one is warned of', () => {
  const warnings = configWarnings(
    parsed(tables({ name: 'a', access: 'readers' }, 'b'), INDEX),
    () => 'here',
  );
  expect(warnings).toMatchObject([
    { code: 'NO_ACCESS', message: expect.stringContaining('public.b') },
  ]);
});
