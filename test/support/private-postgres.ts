import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { makeServerFolder, writeServerFile } from '../../src/dev/account';
import { installPrograms } from '../../src/dev/conda';
import { claimDataFolder, removeDataDir } from '../../src/dev/data-folder';
import { freePort } from '../../src/dev/ports';
import { createServer, runSetup } from '../../src/dev/server';
import { planPostgres, type PostgresSettings } from '../../src/dev/servers/postgres';
import { servers } from './servers';
import { WITH_PGVECTOR } from './setup/test-servers';

export interface PrivatePostgresOptions {
  /** On top of the defaults, which include `wal_level: 'logical'`. */
  settings?: PostgresSettings;
  /**
   * Written into the data folder, readable by the server alone: `server.crt`, `server.key`, or a
   * `pg_hba.conf` in place of the one that trusts everybody.
   */
  files?: Record<string, string | Buffer>;
  /** The oldest supported version, in place of the newest. */
  version?: 14;
  /** The newest version, with pgvector installed. */
  pgvector?: true;
  env?: Record<string, string>;
  /** Makes it a streaming standby of the server at this URL. */
  standbyOf?: string;
}

export interface PrivatePostgres {
  /** The superuser's URL; `createDatabase` takes it. */
  url: string;
  port: number;
  dataDir: string;
  /** Shuts down and keeps the data. `crash` skips the final checkpoint, as a kill would. */
  stop(options?: { crash?: boolean }): Promise<void>;
  /** Starts again on the same port. Settings given here stay in force. */
  start(settings?: PostgresSettings): Promise<void>;
  restart(settings?: PostgresSettings): Promise<void>;
  /** Shuts down and deletes the data. */
  close(): Promise<void>;
}

/** A Postgres of the test's own, which it may configure, stop and break. */
export async function startPrivatePostgres(
  options: PrivatePostgresOptions = {},
): Promise<PrivatePostgres> {
  const progress = { report() {} };
  const packages = options.pgvector
    ? WITH_PGVECTOR
    : options.version && [`postgresql=${options.version}`];
  const binDir = packages ? await installPrograms(packages, progress) : servers.binDir;
  const parent = await mkdtemp(join(tmpdir(), 'keelsync-postgres-'));
  const claimed = await claimDataFolder(parent, progress);
  const folder = join(claimed.path, 'postgres');
  const dataDir = join(folder, 'data');
  await makeServerFolder(folder);

  const port = await freePort();
  const site = { ...progress, folder, binDir, portOf: async () => port, disposable: true };
  const settings = { max_connections: 100, shared_buffers: '32MB', ...options.settings };
  if (options.standbyOf) {
    const args = ['-d', options.standbyOf, '-D', dataDir, '-R', '-c', 'fast', '--no-sync'];
    await runSetup({ program: join(binDir, 'pg_basebackup'), args }, site);
  }
  const plan = await planPostgres(site, settings);
  for (const [name, content] of Object.entries(options.files ?? {})) {
    await writeServerFile(join(dataDir, name), content);
  }
  const serverOf = ({ commands, ...rest }: typeof plan) =>
    createServer(
      'postgres',
      { ...rest, commands: commands.map((command) => ({ ...command, env: options.env })) },
      folder,
    );
  let server = serverOf(plan);

  async function stop({ crash = false } = {}) {
    if (crash) server.pids().forEach((pid) => process.kill(pid, 'SIGQUIT'));
    await server.stop();
  }
  async function start(changes?: PostgresSettings) {
    await server.stop();
    const next = await planPostgres(site, Object.assign(settings, changes));
    server = serverOf(next);
    await server.start();
  }
  async function close() {
    await server.stop();
    claimed.release();
    await removeDataDir(parent);
  }

  await server.start().catch(async (error) => {
    await close();
    throw error;
  });
  return { url: plan.url, port, dataDir, stop, start, restart: start, close };
}
