import { Client } from 'pg';
import { eventually } from '../../support/eventually';
import { idOf, useShop } from './shop';

const shop = useShop();
const { keelsync, db, index } = shop;
const soon = <T>(attempt: () => Promise<T>) => eventually(attempt, { timeoutMs: 90_000 });

const sessions: Client[] = [];
afterEach(() => Promise.all(sessions.splice(0).map((session) => session.end())));

async function openTransaction(sql: string) {
  const session = new Client({ connectionString: db.url });
  sessions.push(session.on('error', () => {}));
  await session.connect();
  await session.query(`BEGIN; ${sql}`);
  return session;
}

async function expectOnly(table: string, reason: RegExp) {
  await soon(async () => {
    const { health, targets } = await shop.status();
    expect(health).not.toBe('ok');
    expect(targets.filter((one: any) => one.health !== 'ok')).toMatchObject([
      { target: `public.${table}`, reason: expect.stringMatching(reason) },
    ]);
  });
}

async function expectToFlow(table: string) {
  const name = `at ${Date.now()}`;
  await db.query(`UPDATE ${table} SET name = '${name}' WHERE id = 1`);
  await soon(async () => expect((await index.documents())[idOf(table, 1)]).toMatchObject({ name }));
}

const expectHealthy = () =>
  soon(async () => expect(await shop.status()).toMatchObject({ health: 'ok' }));
const letters = async () => JSON.stringify(await keelsync.ok('errors', 'shop'));

test('a row on which the where fails is a dead letter, in a bootstrap and in the stream', async () => {
  await db.query(`CREATE TABLE items (id int PRIMARY KEY, name text, n int);
    INSERT INTO items SELECT i, 'v', (i <> 7)::int FROM generate_series(1, 30) i`);
  await shop.start([{ name: 'items', where: '10 / n > 0' }]);
  expect(await index.ids()).toHaveLength(29);

  await db.query(`UPDATE items SET name = 'w', n = (id NOT IN (7, 9))::int`);
  await keelsync.ok('wait', 'shop');
  const documents = await index.documents();
  expect([documents[idOf('items', 8)].name, documents[idOf('items', 9)].name]).toEqual(['w', 'v']);
  expect(await shop.status()).toMatchObject({ phase: 'streaming', deadLetters: 2 });
  expect(await letters()).toContain('division by zero');
  await keelsync.ok('reconcile', 'shop');
  expect(await index.ids()).toHaveLength(29);

  await db.query('UPDATE items SET n = 1');
  await shop.expectExact('items');
  await expectHealthy();
});

test('a byte that is not UTF-8 in a SQL_ASCII database stops its row alone', async () => {
  const name = `${new URL(db.url).pathname.slice(1)}_ascii`;
  await db.query(`CREATE DATABASE ${name} ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0`);
  const url = Object.assign(new URL(db.url), { pathname: name }).href;
  const session = new Client({ connectionString: url });
  await session.connect();
  try {
    await session.query(`CREATE TABLE items (id int PRIMARY KEY, name text);
      INSERT INTO items VALUES (1, 'a'), (2, convert_from('\\xe9', 'SQL_ASCII'))`);
    await keelsync.apply({
      shop: { source: { kind: 'postgres', url, tables: ['items'] }, sink: index.sink },
    });
    await keelsync.ok('wait', 'shop');
    await session.query(
      `INSERT INTO items VALUES (3, convert_from('\\xff', 'SQL_ASCII')), (4, 'd')`,
    );
    await keelsync.ok('wait', 'shop');
    expect(await index.ids()).toEqual([idOf('items', 1), idOf('items', 4)]);
    expect(await shop.status()).toMatchObject({ deadLetters: 2 });
    await keelsync.ok('drain', 'shop');
  } finally {
    await session.end();
    await db.query(`DROP DATABASE ${name} WITH (FORCE)`);
  }
});

test('a locked table waits while the others stream', async () => {
  await shop.createTable('items', 5);
  await shop.createTable('others', 5);
  await shop.start(['items', 'others']);
  await keelsync.ok('pause', 'shop');
  await db.query(`UPDATE items SET name = 'before the lock'`);
  const lock = await openTransaction('LOCK TABLE items');
  await keelsync.ok('resume', 'shop');

  await expectOnly('items', /locked/);
  await expectToFlow('others');
  await lock.query('COMMIT');
  await shop.expectExact('items', 'others');
  await expectHealthy();
});

test('a table that is added during an open transaction waits for it alone', async () => {
  await shop.createTable('items', 5);
  await shop.createTable('added', 5);
  await shop.start(['items']);
  const open = await openTransaction(`UPDATE added SET name = 'late'`);
  await keelsync.apply({ shop: shop.connector(['items', 'added']) });

  await expectOnly('added', /waits for the transactions/);
  await expectToFlow('items');
  await open.query('COMMIT');
  await shop.expectExact('items', 'added');
  await expectHealthy();
});

test('a table whose listed column is renamed waits, and catches up with what it missed', async () => {
  await shop.createTable('items', 5);
  await shop.createTable('others', 5);
  await shop.start([{ name: 'items', columns: ['id', 'name'] }, 'others']);
  await db.query(`ALTER TABLE items RENAME name TO title; UPDATE items SET title = 'a'`);

  await expectOnly('items', /name/);
  await expectToFlow('others');
  await db.query(`UPDATE items SET title = 'b'; DELETE FROM items WHERE id = 2`);
  await db.query('ALTER TABLE items RENAME title TO name');
  await shop.expectExact('items', 'others');
  await expectHealthy();
});

test('a virtual column added under REPLICA IDENTITY FULL is named, and the application can write again', async () => {
  await shop.createTable('items', 5);
  await shop.createTable('others', 5);
  await db.query('ALTER TABLE items REPLICA IDENTITY FULL');
  await shop.start(['items', 'others']);
  await db.query('ALTER TABLE items ADD twice int GENERATED ALWAYS AS (id * 2) VIRTUAL');

  await expectOnly('items', /twice/);
  await db.query(`UPDATE items SET name = 'written'`);
  await expectToFlow('others');
});

test('an embedded table with a virtual column streams as it is, and its UPDATEs go on', async () => {
  await shop.createTable('items', 2);
  await db.query(`CREATE TABLE parts (id int PRIMARY KEY, item int NOT NULL REFERENCES items,
    twice int GENERATED ALWAYS AS (id * 2) VIRTUAL); INSERT INTO parts VALUES (1, 1)`);
  const tables = [{ name: 'items', embed: { parts: { table: 'parts' } } }];
  keelsync.configure({ shop: shop.connector(tables) });
  const printed = JSON.stringify(await keelsync.cli('check'));
  expect(printed).not.toContain('IDENTITY FULL');

  await shop.start(tables);
  await db.query('UPDATE parts SET item = 2');
  await keelsync.ok('wait', 'shop');
  expect((await index.documents())[idOf('items', 1)].parts).toEqual([]);
});

test.each([
  [`at > now() - interval '1 day'`, false],
  ['at::date = current_date', false],
  [`at > 'yesterday'`, false],
  [`age(at) < interval '1 day'`, false],
  ['id IN (SELECT id FROM others)', false],
  ['is_listed(id)', false],
  [`name <> 'now()' AND name <> 'today' AND date_trunc('day', at) > '2020-01-01'`, true],
])('a stream with the where %s passes the check: %s', async (where, passes) => {
  await shop.createTable('others', 1);
  await db.query(`CREATE TABLE items (id int PRIMARY KEY, name text, at timestamptz);
    CREATE FUNCTION is_listed(int) RETURNS boolean STABLE RETURN EXISTS (SELECT FROM others WHERE id = $1)`);
  keelsync.configure({ shop: shop.connector([{ name: 'items', where }]) });
  const answer = await keelsync.cli('check');
  expect([answer.status === 0, JSON.stringify(answer).includes('WHERE_UNSTEADY')]).toEqual([
    passes,
    !passes,
  ]);
});

test('columns that look like credentials are left out unless named, also when added later', async () => {
  await db.query(`CREATE TABLE users (id int PRIMARY KEY, password text, "apiKey" text, password_changed_at date);
    CREATE TABLE coins (id int PRIMARY KEY, token text);
    INSERT INTO users VALUES (1, 'x', 'y', '2020-01-01'); INSERT INTO coins VALUES (1, 'gold')`);
  await shop.start(['users', { name: 'coins', columns: ['id', 'token'] }]);
  expect(JSON.stringify(await keelsync.ok('check'))).toContain('password, apiKey');

  await db.query(`ALTER TABLE users ADD totp_secret text DEFAULT 'z'; UPDATE users SET id = 2`);
  await keelsync.ok('wait', 'shop');
  expect(await index.documents()).toEqual({
    [idOf('users', 2)]: { id: 2, password_changed_at: '2020-01-01' },
    [idOf('coins', 1)]: { id: 1, token: 'gold' },
  });
});
