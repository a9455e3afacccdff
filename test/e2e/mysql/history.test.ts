import { useDestination } from '../../support/destinations';
import { eventually } from '../../support/eventually';
import { useInstallation } from '../../support/installation';
import {
  asAdmin,
  createMysqlDatabase,
  type PrivateMysql,
  startPrivateMysql,
} from '../../support/mysql';

const keelsync = useInstallation();
const index = useDestination();
let servers: PrivateMysql[] = [];
beforeAll(
  async () => void (servers = await Promise.all([startPrivateMysql(), startPrivateMysql()])),
);
afterAll(() => Promise.all(servers.map((server) => server.close())));

test('a failover goes on by GTID with no bootstrap, and a purged log is reported and repaired', async () => {
  const [primary, replica] = servers;
  const db = await createMysqlDatabase(primary.url);
  const promoted = `${replica.url}/${db.name}`;
  const run = (url: string, sql: string): Promise<any> =>
    asAdmin(url, async (admin) => (await admin.query(sql))[0]);
  const apply = (url: string) =>
    keelsync.apply({
      shop: { source: { kind: 'mysql', url, tables: ['items'] }, sink: index.sink },
    });
  const bootstraps = async () =>
    (await keelsync.ok('runs', 'shop')).filter(({ kind }: any) => kind === 'bootstrap').length;
  async function ids() {
    await keelsync.ok('wait', 'shop');
    return Object.values(await index.documents())
      .map(({ id }) => id)
      .sort();
  }

  await run(
    replica.url,
    `CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = ${new URL(primary.url).port},
       SOURCE_USER = 'root', SOURCE_AUTO_POSITION = 1; START REPLICA`,
  );
  await db.query(
    'CREATE TABLE items (id int PRIMARY KEY); INSERT INTO items VALUES (1), (2), (3), (4)',
  );
  await apply(db.url);
  expect(await ids()).toEqual([1, 2, 3, 4]);

  await keelsync.ok('pause', 'shop');
  await db.query('DELETE FROM items WHERE id = 1');
  await eventually(async () => (await run(promoted, 'SELECT * FROM items')).length === 3);
  await db.pool.end();
  await run(promoted, 'STOP REPLICA; INSERT INTO items VALUES (5)');
  await primary.stop({ crash: true });
  await apply(promoted);
  await keelsync.ok('resume', 'shop');
  expect([await ids(), await bootstraps()]).toEqual([[2, 3, 4, 5], 1]);

  await keelsync.ok('pause', 'shop');
  await run(
    promoted,
    'DELETE FROM items WHERE id = 2; INSERT INTO items VALUES (6); FLUSH BINARY LOGS',
  );
  await eventually(async () => {
    const logs = await run(promoted, 'SHOW BINARY LOGS');
    await run(promoted, `PURGE BINARY LOGS TO '${logs.at(-1).Log_name}'`);
    return logs.length === 1;
  });
  await keelsync.ok('resume', 'shop');
  expect([await ids(), await bootstraps()]).toEqual([[3, 4, 5, 6], 2]);
  expect(JSON.stringify(await keelsync.ok('status', 'shop'))).toMatch(
    /CURSOR_LOST.*purged its binary log/,
  );
});
