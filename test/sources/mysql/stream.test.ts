import { FLAVORS, useMysqlServer } from '../../support/mysql';
import { useBench } from './harness';

describe.each(FLAVORS)('in %s', (flavor) => {
  const bench = useBench(useMysqlServer(flavor));
  beforeEach(() =>
    bench.query(`
      CREATE TABLE items (id int PRIMARY KEY, body json, n int, twice int AS (2 * n) VIRTUAL);
      CREATE TABLE other (id int PRIMARY KEY, items int);
      INSERT INTO items (id, body, n) VALUES (1, '{"a": "${'x'.repeat(99)}", "b": 1}', 1), (2, NULL, 2)`),
  );
  const inSession = async (sql: string) => void (await (await bench.session()).query(sql));

  /** The feed must end, and the coverage must change so that the engine compares the table, but only once. */
  async function expectDoubt(stream: Awaited<ReturnType<typeof bench.mirror>>, sql: string) {
    const before = await stream.changes.coverage();
    await inSession(sql);
    await expect(stream.catchUp()).rejects.toMatchObject({ code: 'SCHEMA_CHANGED' });
    expect(await stream.changes.coverage()).not.toEqual(before);
    await stream.restart();
    await stream.catchUp();
  }

  test('a change that the log does not spell out has the table compared, and the stream goes on', async () => {
    const stream = await bench.mirror([{ name: 'items', columns: ['n'] }]);
    await expectDoubt(stream, `SET binlog_format = 'STATEMENT'; UPDATE items SET n = 5`);
    await expectDoubt(
      stream,
      'UPDATE items SET n = 6; ALTER TABLE items ADD first varchar(9) FIRST; UPDATE items SET n = 7',
    );
    await expectDoubt(
      stream,
      'CREATE TABLE fresh LIKE items; RENAME TABLE items TO old, fresh TO items',
    );
    await expectDoubt(
      stream,
      `SET binlog_format = 'STATEMENT'; UPDATE items SET n = LENGTH('${'\\n'.repeat(5e6)}')`,
    );
    await bench.query('INSERT INTO items (id, n) VALUES (9, 9)');
    expect(Object.values((await stream.catchUp()).keys)).toEqual([['9']]);
  });

  test('statements that change no row of it leave a table alone, and a TRUNCATE is reported', async () => {
    const stream = await bench.mirror(['items']);
    await inSession(`
      ALTER TABLE items ADD INDEX (n), ALGORITHM = INPLACE; CREATE INDEX more ON items (n, id); ANALYZE TABLE items;
      ALTER TABLE other MODIFY items int, ADD FOREIGN KEY (items) REFERENCES items (id); DROP TABLE other;
      CREATE TABLE copy AS SELECT id FROM items; FLUSH BINARY LOGS; UPDATE items SET n = 3 WHERE id = 2`);
    expect(await stream.catchUp()).toMatchObject({
      keys: { [`${bench.name}.items`]: ['2'] },
      truncated: [],
    });
    await bench.query('/* why */ truncate `items`');
    expect((await stream.catchUp()).truncated).toEqual([`${bench.name}.items`]);
  });

  test('rows are understood with few columns, with JSON differences, and without transactions', async () => {
    await bench.query(`
      CREATE TABLE plain (body json, id int PRIMARY KEY) ENGINE = MyISAM;
      ${flavor === 'mysql' ? 'ALTER TABLE items ADD INDEX ((n + 1))' : 'ALTER TABLE items ADD SYSTEM VERSIONING'}`);
    const stream = await bench.mirror([{ name: 'items', columns: ['body', 'twice'] }, 'plain']);
    await inSession(`
      ${flavor === 'mysql' ? `SET binlog_row_value_options = 'PARTIAL_JSON';` : ''}
      UPDATE items SET body = JSON_SET(body, '$.b', 2); INSERT INTO plain VALUES ('1', 5);
      SET binlog_row_image = 'MINIMAL'; UPDATE items SET n = 4 WHERE id = 1; DELETE FROM items WHERE id = 2`);
    await stream.catchUp();
    expect(stream.documents()).toMatchObject({ 1: { body: { b: 2 }, twice: 8 } });
    expect([Object.keys(stream.texts()), stream.documents(`${bench.name}.plain`)]).toEqual([
      ['1'],
      { 5: { body: 1, id: 5 } },
    ]);
  });

  test('an XA transaction is written when it commits, also across a restart', async () => {
    const stream = await bench.mirror([{ name: 'items', columns: ['n'] }]);
    const session = await bench.session();
    const xa = (verb: string) => `XA ${verb} '${bench.name}'`;
    await session.query(
      `${xa('START')}; UPDATE items SET n = 8 WHERE id = 1; ${xa('END')}; ${xa('PREPARE')}`,
    );
    try {
      await stream.catchUp();
      await stream.restart();
      expect(stream.documents()[1]).toEqual({ n: 1 });
    } finally {
      await session.query(xa('COMMIT'));
    }
    await session.query(
      `${xa('START')}; UPDATE items SET n = 9 WHERE id = 2; ${xa('END')}; ${xa('COMMIT')} ONE PHASE`,
    );
    await stream.catchUp();
    expect(stream.documents()).toEqual({ 1: { n: 8 }, 2: { n: 9 } });
  });

  test('a statement in an XA transaction has its table compared after the commit too', async () => {
    const stream = await bench.mirror([{ name: 'items', columns: ['n'] }]);
    const xa = (verb: string) => `XA ${verb} '${bench.name}'`;
    const session = await bench.session();
    await session.query(
      `SET binlog_format = 'STATEMENT'; ${xa('START')}; UPDATE items SET n = 8; ${xa('END')}; ${xa('PREPARE')}`,
    );
    try {
      await expectDoubt(stream, 'DO 0');
    } finally {
      await session.query(xa('COMMIT'));
    }
    await expectDoubt(stream, 'DO 0');
  });

  test('a row of several packets is read, a huge one is not kept, and a locked table holds up only its own keys', async () => {
    await bench.query(`CREATE TABLE files (a longblob, b longblob, id int PRIMARY KEY)`);
    const stream = await bench.mirror([
      { name: 'files', columns: [] },
      { name: 'other', embed: { item: { table: 'items', on: { items: 'id' } } } },
    ]);
    await bench.query(
      `INSERT INTO files VALUES (REPEAT('a', 9e6), REPEAT('b', 9e6), 1); UPDATE items SET n = 0 WHERE id = 1`,
    );
    const lock = await bench.session();
    await lock.query('LOCK TABLES other WRITE');
    const { keys, batches } = await stream.catchUp();
    expect(keys).toEqual({ [`${bench.name}.files`]: ['1'] });
    expect(batches.flatMap(({ fanOuts }) => [...(fanOuts?.keys() ?? [])])).toEqual([
      `${bench.name}.other`,
    ]);
    await expect(stream.source.read(stream.targets[1], [{ key: '1' }])).rejects.toMatchObject({
      code: 'TABLE_LOCKED',
      confined: true,
    });
    await lock.query('UNLOCK TABLES');
    await expectDoubt(stream, `UPDATE files SET a = REPEAT('c', 16.5e6), b = REPEAT('d', 16.5e6)`);
  });
});
