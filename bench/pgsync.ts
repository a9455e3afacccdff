import { execFile } from 'node:child_process';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { TestDatabase } from '../test/support/postgres';
import { servers } from '../test/support/servers';
import { timed, type Timed } from './figures';
import { type Index, refresh } from './search';

export const PGSYNC_VERSION = '7.3.0';

const run = promisify(execFile);

/** Its plain first sync, and the one that its manual gives for speed. */
export const MODES = {
  pgsync: ['pgsync'],
  parallel_sync: ['parallel_sync', '-m', 'multiprocess', '-n', String(availableParallelism())],
};

export type Mode = keyof typeof MODES;

/** The folder of its programs. */
export async function installPgsync(): Promise<string> {
  if (process.env.KEELSYNC_BENCH_PGSYNC) return process.env.KEELSYNC_BENCH_PGSYNC;
  const folder = mkdtempSync(join(tmpdir(), 'pgsync-'));
  await run('python3', ['-m', 'venv', folder]);
  await run(join(folder, 'bin/pip'), ['install', `pgsync==${PGSYNC_VERSION}`]);
  return join(folder, 'bin');
}

/** PGSync's programs, set to run the documents of `schema` from this database into OpenSearch. */
export function openPgsync(bin: string, db: TestDatabase, schema: object[]) {
  const cwd = mkdtempSync(join(tmpdir(), 'pgsync-'));
  writeFileSync(
    join(cwd, 'schema.json'),
    JSON.stringify(schema.map((document) => ({ database: db.name, ...document }))),
  );
  // Forked processes share their parent's Postgres connection, and then lose documents.
  const startMethod = "import multiprocessing\nmultiprocessing.set_start_method('spawn')\n";
  writeFileSync(join(cwd, 'sitecustomize.py'), startMethod);
  const postgres = new URL(db.url);
  const env = {
    ...process.env,
    PYTHONPATH: cwd,
    PG_HOST: postgres.hostname,
    PG_PORT: postgres.port,
    PG_USER: postgres.username,
    PG_PASSWORD: decodeURIComponent(postgres.password),
    REDIS_URL: servers.redisUrl,
    OPENSEARCH: 'true',
    ELASTICSEARCH_URL: servers.opensearchUrl,
    ELASTICSEARCH_TIMEOUT: '300',
    // Compression only costs time on one machine.
    ELASTICSEARCH_HTTP_COMPRESS: 'false',
    GENERAL_LOGGING_LEVEL: 'ERROR',
  };
  const call = (program: string, ...args: string[]) =>
    run(join(bin, program), ['-c', 'schema.json', ...args], { cwd, env, maxBuffer: 2 ** 28 });
  function start(program: string, ...args: string[]) {
    const running = call(program, ...args);
    const ended = running.catch(() => {});
    return { stop: () => (running.child.kill('SIGKILL'), ended) };
  }
  return { call, start };
}

/** Times the copy alone: creating and removing its triggers and its slot is left out. */
export async function runPgsync(
  bin: string,
  mode: Mode,
  job: { db: TestDatabase; index: Index; nodes: object },
): Promise<Timed> {
  const { db, index, nodes } = job;
  const { call } = openPgsync(bin, db, [{ index: index.name, nodes }]);
  await call('bootstrap');
  try {
    return await timed(async () => {
      await call(MODES[mode][0], ...MODES[mode].slice(1));
      await refresh(index.name);
    });
  } finally {
    await call('bootstrap', '--teardown');
  }
}
