import { eventually } from '../../../support/eventually';
import { listedKeys, mirror, type Tables, useBench } from '../harness';

const bench = useBench();

beforeEach(() =>
  bench.query(`
    CREATE TYPE mood AS ENUM ('fine');
    CREATE TABLE t (id int PRIMARY KEY, body text, mood mood) PARTITION BY RANGE (id);
    CREATE TABLE t_low PARTITION OF t FOR VALUES FROM (0) TO (10);
    CREATE TABLE t_high PARTITION OF t FOR VALUES FROM (10) TO (20);
    CREATE TABLE other (id int PRIMARY KEY, n int);
    INSERT INTO t VALUES (1, 'a'), (11, 'b'); INSERT INTO other VALUES (1, 1)`),
);

test('a change without row events shows in the targets that it touches, and in no other', async () => {
  const tables: Tables = ['t', { name: 'other', columns: ['n'] }];
  const { source } = bench.open(tables);
  const changes: [sql: string, noticed: string[]][] = [
    [`ALTER TABLE t ADD region text DEFAULT 'eu'`, ['t fingerprint']],
    ['ALTER TABLE t RENAME region TO area', ['t fingerprint']],
    [`ALTER TABLE t DROP area, ADD area text DEFAULT 'us'`, ['t fingerprint']],
    ['ALTER TABLE t DROP area', ['t fingerprint']],
    [`ALTER TYPE mood RENAME VALUE 'fine' TO 'good'`, ['t fingerprint']],
    ['ALTER TABLE t ALTER body TYPE text USING upper(body)', ['t layout']],
    ['ALTER TABLE t DETACH PARTITION t_high', ['t layout']],
    ['ALTER TABLE t ATTACH PARTITION t_high FOR VALUES FROM (10) TO (20)', ['t layout']],
    ['ALTER TABLE other ALTER n TYPE numeric(4,1)', ['other fingerprint']],
    [
      'DROP TABLE other; CREATE TABLE other (id int PRIMARY KEY, n numeric(4,1))',
      ['other fingerprint'],
    ],
    ['ALTER TABLE other ADD unshown int', []],
    ['CREATE INDEX ON t (body); INSERT INTO t VALUES (2); ANALYZE t', []],
    ['VACUUM (FULL, FREEZE) t, other', []],
  ];
  for (const [sql, expected] of changes) {
    const before = await source.targets();
    await bench.query(sql);
    const noticed = (await source.targets()).flatMap((target, n) => {
      const part = (['fingerprint', 'layout'] as const).find((p) => target[p] !== before[n][p]);
      return part ? [`${target.name.replace('public.', '')} ${part}`] : [];
    });
    expect({ sql, noticed }).toEqual({ sql, noticed: expected });
  }
});

test('a change to an embedded table shows in the target that embeds it', async () => {
  const { source } = bench.open([
    { name: 't', embed: { o: { table: 'other', on: { id: 'id' } } } },
  ]);
  const [before] = await source.targets();
  await bench.query('ALTER TABLE other ADD added timestamptz[]');
  const [after] = await source.targets();
  expect(after.fingerprint).not.toBe(before.fingerprint);
  const fields = { id: { type: 'integer' }, n: { type: 'integer' }, added: { type: 'date' } };
  expect(after.fields.o).toEqual({ type: 'object', fields });
});

test('discovery gives tables and views with columns, keys and partitions', async () => {
  await bench.query('CREATE VIEW v AS SELECT n FROM other');
  const entities = await bench.open(['t']).source.discover!();
  expect(entities.map(({ name, key, partitions }) => [name, key, partitions])).toEqual([
    ['public.other', ['id'], []],
    ['public.t', ['id'], ['public.t_high', 'public.t_low']],
    ['public.v', [], []],
  ]);
  expect(entities[2].fields).toEqual([{ name: 'n', type: 'integer' }]);
});

test('reads that wait for ALTER COLUMN TYPE see the rewritten rows, whatever the default isolation', async () => {
  await bench.query(
    `ALTER DATABASE ${bench.name} SET default_transaction_isolation = 'repeatable read'`,
  );
  const { source } = bench.open(['other']);
  const [target] = await source.targets();
  const altering = await bench.begin('ALTER TABLE other ALTER n TYPE bigint');
  const reads = Promise.all([
    source.read(target, [{ key: '1' }]),
    listedKeys(source, target),
    source.digests!(target, { hashes: true }),
  ]);
  await eventually(async () => {
    const waiting = await bench.query(
      `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`,
    );
    return waiting.length === 3;
  });
  await altering.query('COMMIT');
  expect(await reads).toMatchObject([[{ status: 'found' }], ['1'], [{ count: 1 }]]);
});

test.each([
  ['a shown column is dropped', 'ALTER TABLE other DROP n', '1'],
  ['the table is renamed', 'ALTER TABLE other RENAME TO renamed', '1'],
  [
    'the key outgrows its old type',
    'ALTER TABLE other ALTER id TYPE bigint; UPDATE other SET id = 5000000000',
    '5000000000',
  ],
])('when %s, a read by the old schema fails and calls no row gone', async (_name, sql, key) => {
  const { source } = bench.open([{ name: 'other', columns: ['n'] }]);
  const [target] = await source.targets();
  await bench.query(sql);
  await expect(source.read(target, [{ key }])).rejects.toMatchObject({ code: 'SCHEMA_CHANGED' });
});

test('the stream goes on across added, dropped and renamed columns', async () => {
  await bench.query('CREATE TABLE wide (first int, id int PRIMARY KEY)');
  const copy = await mirror(bench.open(['wide']));
  await bench.query(`
    INSERT INTO wide VALUES (9, 1); ALTER TABLE wide DROP first, ADD last int;
    INSERT INTO wide VALUES (2, 9); ALTER TABLE wide RENAME last TO final; INSERT INTO wide VALUES (3, 9)`);
  await copy.source.targets();
  expect(await copy.catchUp()).toMatchObject({
    keys: { 'public.wide': ['1', '2', '3'] },
    truncated: [],
  });
  expect(copy.documents()[3]).toEqual({ id: 3, final: 9 });
});

test('changes logged under an earlier name of the key refresh the whole target', async () => {
  await (await mirror(bench.open(['other']))).feed.close();
  await bench.query('DELETE FROM other; ALTER TABLE other RENAME id TO code');
  expect((await (await mirror(bench.open(['other']))).catchUp()).truncated).toEqual([
    'public.other',
  ]);
});

test('a table that is dropped and made again stops the feed until it is published again', async () => {
  const first = await mirror(bench.open(['other']));
  await bench.query('DROP TABLE other; CREATE TABLE other (id int PRIMARY KEY)');
  await expect(first.catchUp()).rejects.toMatchObject({ code: 'PUBLICATION_CHANGED' });
  const second = await mirror(bench.open(['other']));
  await bench.query('INSERT INTO other VALUES (5)');
  expect((await second.catchUp()).keys).toEqual({ 'public.other': ['5'] });
});

test('work on one table reads the catalog of that table alone', async () => {
  await bench.query('CREATE TABLE one (id int PRIMARY KEY); CREATE TABLE two (id int PRIMARY KEY)');
  const targets = await bench.open(['one', 'two']).source.targets(['public.two']);
  expect(targets.map(({ name }) => name)).toEqual(['public.two']);
});
