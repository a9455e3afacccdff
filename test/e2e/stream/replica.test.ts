import { Client } from 'pg';
import { useDestination } from '../../support/destinations';
import { eventually } from '../../support/eventually';
import { useInstallation } from '../../support/installation';
import { createDatabase, type TestDatabase } from '../../support/postgres';
import { type PrivatePostgres, startPrivatePostgres } from '../../support/private-postgres';

const keelsync = useInstallation();
const index = useDestination();
let [primary, standby] = [] as PrivatePostgres[];
let db: TestDatabase;
let replica: Client;

beforeAll(async () => {
  primary = await startPrivatePostgres();
  db = await createDatabase(primary.url);
  await db.query(
    `CREATE TABLE items (id int PRIMARY KEY, name text); INSERT INTO items VALUES (1, 'first'), (2, 'second')`,
  );
  standby = await startPrivatePostgres({ standbyOf: primary.url });
  replica = new Client(urlOn(standby)).on('error', () => {});
  await replica.connect();
});
afterAll(async () => {
  await replica.end();
  await db.drop();
  await Promise.all([standby.close(), primary.close()]);
});

const urlOn = ({ port }: PrivatePostgres) => Object.assign(new URL(db.url), { port }).href;
const connector = () => ({
  source: {
    kind: 'postgres',
    url: db.url,
    readUrl: urlOn(standby),
    tables: [{ name: 'items', ids: 'plain', columns: ['name'] }],
  },
  sink: index.sink,
});

test('documents come from the replica, and a read waits until it has replayed the change', async () => {
  await keelsync.apply({ shop: connector() });
  await keelsync.ok('wait', 'shop');
  await replica.query('SELECT pg_wal_replay_pause()');
  await db.query(
    `UPDATE items SET name = 'changed' WHERE id = 1; DELETE FROM items WHERE id = 2; INSERT INTO items VALUES (3, 'third')`,
  );
  const waiting = `SELECT FROM pg_stat_activity WHERE application_name = 'keelsync' AND state = 'idle in transaction' AND query LIKE '%replay_lsn%' AND xact_start < now() - interval '1 second'`;
  await eventually(async () => (await replica.query(waiting)).rowCount! > 0);
  expect(await index.documents({ refresh: true })).toEqual({
    1: { name: 'first' },
    2: { name: 'second' },
  });

  await replica.query('SELECT pg_wal_replay_resume()');
  await keelsync.ok('wait', 'shop');
  expect(await index.documents()).toEqual({ 1: { name: 'changed' }, 3: { name: 'third' } });
});

test('a replica that was promoted is refused, since it would never catch up', async () => {
  await replica.query('SELECT pg_promote()');
  keelsync.configure({ shop: connector() });
  expect(JSON.stringify((await keelsync.cli('check')).json)).toContain('REPLICA_FOREIGN');
});
