import { listAll, readAll } from '../../conformance/source';
import { FLAVORS, useMysqlServer } from '../../support/mysql';
import { useBench } from './harness';

const SHOP = `
  CREATE TABLE staff (id int PRIMARY KEY, name varchar(9), boss int, password varchar(9), FOREIGN KEY (boss) REFERENCES staff (id));
  CREATE TABLE orders (id int PRIMARY KEY, status varchar(9), address json, seller int, FOREIGN KEY (seller) REFERENCES staff (id));
  CREATE TABLE items (id int PRIMARY KEY, order_id int, sku varchar(9), quantity int, FOREIGN KEY (order_id) REFERENCES orders (id));
  CREATE TABLE tags (id int PRIMARY KEY, name varchar(9));
  CREATE TABLE order_tags (id int PRIMARY KEY, order_id int, tag int, place int,
    FOREIGN KEY (order_id) REFERENCES orders (id), FOREIGN KEY (tag) REFERENCES tags (id));
  INSERT INTO staff VALUES (1, 'top', NULL, 'secret'), (2, 'clerk', 1, 'secret');
  INSERT INTO orders VALUES (1, 'open', '{"city": "Oslo"}', 2), (2, 'draft', NULL, NULL);
  INSERT INTO items VALUES (1, 1, 'rope', 3), (2, 1, 'cleat', 8), (3, 1, NULL, 5);
  INSERT INTO tags VALUES (10, 'red'), (20, 'sale'), (30, 'new');
  INSERT INTO order_tags VALUES (1, 1, 10, 3), (2, 1, 20, 1), (3, 1, 30, 2)`;

describe.each(FLAVORS)('in %s', (flavor) => {
  const bench = useBench(useMysqlServer(flavor), 'utf8mb3');
  beforeEach(() => bench.query(SHOP));

  test('fields, values, aggregates, limits and links give the documents that they describe', async () => {
    const linked = {
      table: 'tags',
      through: { table: 'order_tags', where: 'id < 9' },
      orderBy: 'place',
    };
    const orders = {
      name: 'orders',
      columns: [],
      fields: {
        number: 'id',
        'ship.city': `JSON_UNQUOTE(JSON_EXTRACT(address, '$.city'))`,
        'ship.to': `JSON_OBJECT('state', orders.status)`,
        half: 'id / 2 -- a comment',
      },
      embed: {
        by: {
          table: 'staff',
          columns: [],
          embed: { over: { table: 'staff', on: { boss: 'id' }, where: 'staff.boss IS NULL' } },
        },
        skus: { table: 'items', value: 'sku' },
        count: { table: 'items', aggregate: 'COUNT(*)', where: 'quantity > 3' },
        top: {
          table: 'items',
          aggregate: 'SUM(items.quantity)',
          orderBy: 'quantity desc',
          limit: 2,
        },
        largest: {
          table: 'items',
          columns: ['sku'],
          fields: { twice: '2 * quantity' },
          orderBy: 'quantity desc',
          limit: 1,
          nullIfEmpty: true,
        },
        tags: { ...linked, value: 'UPPER(name)', limit: 2 },
        tagIds: { ...linked, aggregate: 'SUM(id)', limit: 2 },
        lastTag: { ...linked, aggregate: 'MAX(id)' },
      },
    };
    expect(await bench.documents([orders])).toEqual({
      1: {
        number: 1,
        ship: { city: 'Oslo', to: { state: 'open' } },
        half: 0.5,
        by: { over: { id: 1, name: 'top', boss: null } },
        skus: ['rope', 'cleat', null],
        count: 2,
        top: 13,
        largest: [{ sku: 'cleat', twice: 16 }],
        tags: ['SALE', 'NEW'],
        tagIds: 50,
        lastTag: 30,
      },
      2: {
        number: 2,
        ship: { city: null, to: { state: 'draft' } },
        half: 1,
        by: null,
        skus: [],
        count: 0,
        top: null,
        largest: null,
        tags: [],
        tagIds: null,
        lastTag: null,
      },
    });
  });

  test("a row's routing and readers come with it, and its hash covers them", async () => {
    const access = `JSON_ARRAY(CONCAT('user:', seller))`;
    const { source } = bench.open([
      { name: 'orders', columns: [], routing: 'status', access, where: 'id = 1' },
    ]);
    const [target] = await source.targets();
    const [{ content }] = (await readAll(source, target, [{ key: '1' }])) as any[];
    expect([content.routing, Object.values(JSON.parse(content.json))]).toEqual([
      'open',
      [['user:2']],
    ]);
    const hash = async () => (await source.digests!(target, { hashes: true }))[0].hashSum;
    expect(await hash()).toBe(content.marks.hash);
    await bench.query(`UPDATE orders SET status = 'done'`);
    expect(await hash()).not.toBe(content.marks.hash);
  });

  test('a long list is whole, and one beyond the limit is a dead letter and never a shorter list', async () => {
    await bench.query('INSERT INTO items VALUES ?', [
      Array.from({ length: 9000 }, (_, n) => [n + 10, 2, 'ø'.repeat(9), n]),
    ]);
    const tables = [{ name: 'orders', columns: [], embed: { items: { table: 'items' } } }];
    expect((await bench.documents(tables))[2].items).toHaveLength(9000);
    const { source } = bench.open(tables, { maxSize: '100KB' });
    const results = await readAll(source, (await source.targets())[0], [
      { key: '1' },
      { key: '2' },
    ]);
    expect(results).toMatchObject([
      { status: 'found' },
      { status: 'failed', reason: expect.stringContaining('maxSize') },
    ]);
  });

  test('a value that is too long for the server to render is a dead letter, and large rows come in bounded pages', async () => {
    const [{ most }] = await bench.query('SELECT @@max_allowed_packet AS most');
    await bench.query(`
      CREATE TABLE files (id int PRIMARY KEY, order_id int, body longblob, FOREIGN KEY (order_id) REFERENCES orders (id));
      SET sql_log_bin = 0; INSERT INTO files VALUES (0, 1, REPEAT('x', ${0.8 * most})), (1, 1, 'small');
      INSERT INTO files SELECT a.id * 10 + b.id, NULL, REPEAT('x', 3000000) FROM items a, items b; SET sql_log_bin = 1`);
    const { source } = bench.open(
      [{ name: 'orders', embed: { files: { table: 'files' } } }, 'files'],
      { maxSize: '200MB' },
    );
    const [orders, files] = await source.targets();
    expect(await readAll(source, orders, [{ key: '1' }])).toMatchObject([{ status: 'failed' }]);
    const page = await source.ranges!.read(files, { after: null, until: null }, 1000);
    expect(page.map(({ status }) => status)).toEqual([
      'failed',
      'found',
      'found',
      'found',
      'found',
      'found',
    ]);
  });

  test('rows with large JSON values can be sorted', async () => {
    await bench.query(`UPDATE orders SET seller = 1, address = JSON_ARRAY(REPEAT('x', 2e6))`);
    const embed = { last: { table: 'orders', orderBy: 'status', limit: 1 } };
    expect((await bench.documents([{ name: 'staff', embed }]))[1].last).toMatchObject([{ id: 2 }]);
  });

  test('a row on which an expression fails stops only that row', async () => {
    await bench.query(`UPDATE items SET sku = IF(id = 2, '{', '1')`);
    const failing = `CAST(0 AS UNSIGNED) - (sku = '{')`;
    for (const shape of [{ fields: { n: failing } }, { where: `${failing} = 0` }]) {
      const { source } = bench.open([{ name: 'items', ...shape }]);
      const [target] = await source.targets();
      const statuses = ['found', 'failed', 'found'].map((status) => ({ status }));
      expect(
        await readAll(
          source,
          target,
          ['1', '2', '3'].map((key) => ({ key })),
        ),
      ).toMatchObject(statuses);
      expect(await source.ranges!.read(target, { after: null, until: null }, 9)).toMatchObject(
        statuses,
      );
      expect([...(await listAll(source, target)).keys()]).toEqual(['1', '2', '3']);
      expect(await source.digests!(target, { hashes: true })).toHaveLength(3);
    }
  });

  test('a view follows its tables by a query, and an update that no document shows is skipped', async () => {
    await bench.query(
      'CREATE VIEW sales AS SELECT o.id, s.name FROM orders o JOIN staff s ON s.id = o.seller',
    );
    const tables = [
      {
        name: 'sales',
        key: ['id'],
        follows: { orders: 'id', staff: 'SELECT id FROM orders WHERE seller = changed.`ID`' },
      },
      { name: 'orders', embed: { skus: { table: 'items', value: 'sku' } } },
    ];
    expect(await bench.findings(tables)).toEqual([]);
    const stream = await bench.mirror(tables);
    await bench.query(`UPDATE staff SET name = 'new'; UPDATE items SET quantity = 0`);
    expect((await stream.catchUp()).keys).toEqual({ [`${bench.name}.sales`]: ['1'] });
    expect(stream.documents()).toEqual({ 1: { id: 1, name: 'new' } });
  });

  test('a row with a null still leads to keys by its other columns', async () => {
    await bench.query(`CREATE TABLE accounts (id int PRIMARY KEY); INSERT INTO accounts VALUES (1), (2);
      CREATE TABLE transfers (id int PRIMARY KEY, payer int, payee int); INSERT INTO transfers VALUES (1, NULL, 2);
      CREATE VIEW used AS SELECT a.id, (SELECT count(*) FROM transfers WHERE a.id IN (payer, payee)) AS n FROM accounts a`);
    const stream = await bench.mirror([
      {
        name: 'used',
        key: ['id'],
        follows: {
          accounts: 'id',
          transfers: 'SELECT id FROM accounts WHERE id IN (changed.payer, changed.payee)',
        },
      },
    ]);
    await bench.query(
      'INSERT INTO transfers VALUES (2, 1, NULL); DELETE FROM transfers WHERE id = 1',
    );
    await stream.catchUp();
    expect(stream.documents()).toEqual({ 1: { id: 1, n: 1 }, 2: { id: 2, n: 0 } });
  });

  test('a join across character sets is followed as it compares, and so is a key with U+FFFF', async () => {
    await bench.query(`CREATE TABLE names (name varchar(9) PRIMARY KEY, n int) CHARSET utf8mb4 COLLATE utf8mb4_general_ci;
      CREATE TABLE people (id varchar(9) CHARSET utf8mb4 PRIMARY KEY, name varchar(9) CHARSET latin1);
      INSERT INTO names VALUES ('Muller', 1); INSERT INTO people VALUES ('a\uffff', 'Müller')`);
    const stream = await bench.mirror([
      {
        name: 'people',
        columns: [],
        embed: { to: { table: 'names', on: { name: 'name' }, columns: ['n'] } },
      },
    ]);
    await bench.query('UPDATE names SET n = 2');
    await stream.catchUp();
    expect(Object.values(stream.documents())).toEqual([{ to: { n: 2 } }]);
  });

  test('a change that reaches thousands of documents is queued as a token, and ranges cover every key', async () => {
    await bench.query('INSERT INTO orders (id, seller) VALUES ?', [
      Array.from({ length: 2500 }, (_, n) => [n + 10, 1]),
    ]);
    const stream = await bench.mirror([
      { name: 'orders', embed: { by: { table: 'staff', value: 'name' } } },
    ]);
    await bench.query(`UPDATE staff SET name = 'new' WHERE id = 1`);
    const { batches, keys } = await stream.catchUp();
    const tokens = batches.flatMap(({ fanOuts }) => [...(fanOuts?.values() ?? [])].flat());
    const expanded = [];
    for await (const page of stream.changes.expand!(stream.targets[0], tokens))
      expanded.push(...page);
    expect([keys, tokens.length, new Set(expanded).size]).toEqual([{}, 1, 2500]);

    for (const sql of ['DO 0', 'INSERT INTO orders (id) VALUES (2000000000)']) {
      await bench.query(sql);
      const sizes = [];
      for (const range of await stream.source.ranges!.split(stream.targets[0], 3))
        sizes.push((await stream.source.ranges!.read(stream.targets[0], range, 5000)).length);
      const [{ rows }] = await bench.query('SELECT COUNT(*) AS `rows` FROM orders');
      expect([sizes.length, sizes.reduce((sum, size) => sum + size)]).toEqual([3, rows]);
      expect(Math.min(...sizes)).toBeGreaterThan(800);
    }
  });
});
