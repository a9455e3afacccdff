// Databases for tests, on the MySQL or MariaDB that the environment names or on one that is started for them.

import { join } from 'node:path';
import { type Connection, createConnection, createPool, type Pool } from 'mysql2/promise';
import { cached, type Progress } from '../../src/dev/cache';
import { condaEnvironment } from '../../src/dev/conda';
import { HOST } from '../../src/dev/ports';
import { runSetup } from '../../src/dev/server';
import { uniqueName } from './postgres';
import { type PrivateServer, startPrivateServer } from './private-server';
import { withApt } from './setup/tools';

export const FLAVORS = ['mysql', 'mariadb'] as const;
export type Flavor = (typeof FLAVORS)[number];

const MARIADB_PACKAGES =
  'mariadb-server-core mariadb-server mariadb-client-core liburing2 libaio1 libpmem1 libnuma1';

/** Gives the folder that holds `bin`. MariaDB is only unpacked, since installing it would start it. */
export async function installMysql(flavor: Flavor, progress: Progress): Promise<string> {
  if (flavor === 'mysql') return condaEnvironment(['mysql-server=8.4'], progress);
  const entry = { title: 'MariaDB from apt', recipe: [MARIADB_PACKAGES] };
  const script = `apt-get -q download ${MARIADB_PACKAGES} && for deb in ./*.deb; do dpkg-deb -x "$deb" . || exit; done && rm ./*.deb`;
  return join(await cached(entry, progress, (to) => withApt(script, to, progress)), 'usr');
}

export interface PrivateMysql extends PrivateServer {
  /** Options of the server, after the defaults. A change holds from the next `start` on. */
  options: string[];
  dataDir: string;
}

let serverIds = 0;

/** A server of the test's own, which it may configure, stop and break. It has GTIDs unless `options` say otherwise. */
export async function startPrivateMysql(
  flavor: Flavor = 'mysql',
  options: string[] = [],
): Promise<PrivateMysql> {
  const own = [...options];
  const server = await startPrivateServer(flavor, async (site) => {
    const base = await installMysql(flavor, site);
    const port = await site.portOf(flavor);
    const data = join(site.folder, 'data');
    const places = ['--no-defaults', `--basedir=${base}`, `--datadir=${data}`];
    const multiarch = `${process.arch === 'arm64' ? 'aarch64' : 'x86_64'}-linux-gnu`;
    const env = { LD_LIBRARY_PATH: flavor === 'mysql' ? '' : join(base, 'lib', multiarch) };
    const program = join(base, flavor === 'mysql' ? 'bin/mysqld' : 'sbin/mariadbd');
    const small =
      flavor === 'mysql' ? '--innodb-redo-log-capacity=32M' : '--innodb-log-file-size=32M';
    const install =
      flavor === 'mysql'
        ? { program, args: [...places, small, '--initialize-insecure'] }
        : {
            program: join(base, 'bin/mariadb-install-db'),
            args: [
              ...places,
              small,
              '--auth-root-authentication-method=normal',
              '--skip-test-db',
              '--skip-name-resolve',
            ],
          };
    await runSetup({ ...install, env }, site);
    const defaults = [
      ...places,
      small,
      `--port=${port}`,
      `--bind-address=${HOST}`,
      '--socket=server.sock',
      `--server-id=${100 + ++serverIds}`,
      '--log-bin=binlog',
      '--innodb-flush-log-at-trx-commit=2',
      ...(flavor === 'mysql'
        ? ['--mysqlx=OFF', '--gtid-mode=ON', '--enforce-gtid-consistency=ON', '--sync-binlog=0']
        : ['--binlog-format=ROW', '--log-slave-updates']),
    ];
    const url = `mysql://root@${HOST}:${port}`;
    return {
      url,
      get commands() {
        return [{ program, args: [...defaults, ...own], env }];
      },
      isReady: () => asAdmin(url, async () => true),
    };
  });
  return { ...server, options: own, dataDir: join(server.folder, 'data') };
}

export interface MysqlServer {
  /** Of an account with all rights, without a database. */
  url: string;
  close(): Promise<void>;
}

/** The server that the environment names, or else a new one, which `close` ends. */
export async function provideMysql(flavor: Flavor = 'mysql'): Promise<MysqlServer> {
  const url = process.env[`KEELSYNC_TEST_${flavor.toUpperCase()}_URL`];
  return url ? { url, close: async () => {} } : startPrivateMysql(flavor);
}

/** One server for the enclosing block. */
export function useMysqlServer(flavor: Flavor): { url: string } {
  const current = {} as MysqlServer;
  beforeAll(async () => void Object.assign(current, await provideMysql(flavor)));
  afterAll(() => current.close?.());
  return current;
}

export interface MysqlDatabase {
  name: string;
  url: string;
  pool: Pool;
  /** Gives the rows. `sql` may hold several statements, and then gives the last one's rows. */
  query<Row = any>(sql: string, values?: unknown[]): Promise<Row[]>;
  /** A session of its own, for a lock or a transaction that stays open. `drop` ends it. */
  session(): Promise<Connection>;
  drop(): Promise<void>;
}

const OPTIONS = { multipleStatements: true, dateStrings: true, charset: 'utf8mb4_general_ci' };

export async function asAdmin<T>(uri: string, work: (admin: Connection) => Promise<T>): Promise<T> {
  const admin = await createConnection({ uri, ...OPTIONS });
  try {
    return await work(admin);
  } finally {
    await admin.end();
  }
}

/** The character set is utf8mb4 unless it is named, whatever the server's default. */
export async function createMysqlDatabase(
  serverUrl: string,
  charset = 'utf8mb4',
): Promise<MysqlDatabase> {
  // MariaDB lets everybody use a database whose name starts with test.
  const name = uniqueName('shop');
  await asAdmin(serverUrl, (admin) =>
    admin.query(`CREATE DATABASE ${name} CHARACTER SET ${charset}`),
  );
  const url = Object.assign(new URL(serverUrl), { pathname: `/${name}` }).href;
  const pool = createPool({ uri: url, ...OPTIONS, connectionLimit: 5 });
  const sessions: Connection[] = [];
  return {
    name,
    url,
    pool,
    async query(sql, values) {
      const [rows, fields] = (await pool.query(sql, values)) as [any, any[] | undefined];
      const several = fields?.some((one) => one === undefined || Array.isArray(one));
      return several ? rows.at(-1) : rows;
    },
    async session() {
      const session = await createConnection({ uri: url, ...OPTIONS });
      // Tests end sessions and restart servers on purpose.
      session.on('error', () => {});
      sessions.push(session);
      return session;
    },
    async drop() {
      sessions.forEach((session) => session.destroy());
      await pool.end().catch(() => {});
      await asAdmin(serverUrl, (admin) => admin.query(`DROP DATABASE IF EXISTS ${name}`));
    },
  };
}

/** Gives each test of the enclosing block a new database. */
export function useMysqlDatabase(
  server: { url: string },
  charset?: string,
): Omit<MysqlDatabase, 'drop'> {
  const current = {} as MysqlDatabase;
  beforeEach(
    async () => void Object.assign(current, await createMysqlDatabase(server.url, charset)),
  );
  afterEach(() => current.drop?.());
  return current;
}
