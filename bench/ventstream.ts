// Runs VentStream, whose binary the environment names, on the settings that its own benchmark calls
// `throughput`.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { stringify } from 'yaml';
import { freePort } from '../src/dev/ports';
import { uniqueName } from '../test/support/postgres';
import { servers } from '../test/support/servers';
import { timed } from './figures';
import { cpuSecondsOf, residentMiB, type Usage } from './product';
import { type Table, TABLE } from './rows';
import { awaitMerges, countOf, type Index, indexLike, refresh, search } from './search';

const POLL_MS = 100;
const LONGEST_RUN_MS = 900_000;

export const hasVentStream = (): boolean => !!process.env.KEELSYNC_BENCH_VENTSTREAM;

const THROUGHPUT = {
  VS_BUS_CAPACITY: '32768',
  VS_DISPATCH_MAX_EVENTS: '5000',
  VS_DISPATCH_MAX_BATCH_BYTES: '16777216',
  VS_DISPATCH_FLUSH_MS: '10',
  VS_DISPATCH_PARALLEL_BULKS: '16',
};

export interface VentStream {
  index: Index;
  /** From before its process starts until `isDone` holds. The process is then stopped. */
  run(isDone: () => Promise<boolean>): Promise<Usage>;
  /**
   * The same, until the index can be searched and has this many documents. It leaves an index's
   * settings alone. With `unrefreshed`, the refresh is turned off for it by hand.
   */
  bootstrap(documents: number, options?: { unrefreshed: boolean }): Promise<Usage>;
  close(): Promise<void>;
}

/** `source` holds the variables of its source, and `model` is an index that Keelsync made. */
export async function openVentStream(
  model: Index,
  table: string,
  source: (folder: string) => Record<string, string>,
): Promise<VentStream> {
  const folder = mkdtempSync(join(tmpdir(), 'ventstream-'));
  const index = await indexLike(model, ['_keelsync']);
  const document = {
    name: 'documents',
    primary: { table, pk: 'id' },
    target: { index: index.name },
    related: [],
    state: { backend: 'memory' },
    backfill: { mode: 'none' },
  };
  writeFileSync(join(folder, 'joins.yaml'), stringify({ joins: [document] }));

  async function run(isDone: () => Promise<boolean>): Promise<Usage> {
    const env = {
      ...THROUGHPUT,
      RUST_LOG: 'warn',
      VS_ROLES: 'cdc',
      VS_OS_ENDPOINT: servers.opensearchUrl,
      VS_INDEX_TEMPLATE: index.name,
      VS_HEALTH_LISTEN: `127.0.0.1:${await freePort()}`,
      VS_DLQ_PATH: join(folder, 'dlq.jsonl'),
      VS_JOINS_STATE_DIR: join(folder, 'state'),
      ...source(folder),
    };
    let log = '';
    const start = () => spawn(process.env.KEELSYNC_BENCH_VENTSTREAM!, { cwd: folder, env });
    let child!: ReturnType<typeof start>;
    try {
      const took = await timed(async () => {
        child = start();
        for (const output of [child.stdout, child.stderr])
          output.on('data', (text) => (log += text));
        for (const end = Date.now() + LONGEST_RUN_MS; !(await isDone()); await delay(POLL_MS))
          assert(child.exitCode === null && Date.now() < end, `VentStream did not finish: ${log}`);
      });
      const pid = child.pid!;
      return { ...took, cpuSeconds: cpuSecondsOf(pid), peakMiB: residentMiB(pid, 'VmHWM') };
    } finally {
      if (child.kill('SIGTERM')) await once(child, 'exit');
      await awaitMerges(index);
    }
  }

  return {
    index,
    run,
    async bootstrap(documents, options) {
      if (options?.unrefreshed)
        await search('PUT', `${index.name}/_settings`, { 'index.refresh_interval': '-1' });
      return run(async () => {
        const { _all } = await search('GET', `${index.name}/_stats/indexing`);
        if (_all.primaries.indexing.index_total < documents) return false;
        await refresh(index.name);
        return (await countOf(index.name)) === documents;
      });
    },
    async close() {
      await index.close();
      rmSync(folder, { recursive: true });
    },
  };
}

/** Its publication is made beforehand, and is not timed. */
export async function ventStreamOn({ db }: Table, model: Index): Promise<VentStream> {
  const name = uniqueName('ventstream').replaceAll('-', '_');
  const url = new URL(db.url);
  await db.query(`CREATE PUBLICATION ${name} FOR TABLE ${TABLE}`);
  const ventStream = await openVentStream(model, `public.${TABLE}`, (folder) => ({
    VS_CDC_SOURCE: 'postgres',
    VS_PG_HOST: url.hostname,
    VS_PG_PORT: url.port,
    VS_PG_USER: url.username,
    VS_PG_PASSWORD: decodeURIComponent(url.password) || 'none',
    VS_PG_DATABASE: db.name,
    VS_PG_PUBLICATION: name,
    VS_PG_SLOT: name,
    VS_PG_BOOTSTRAP_MODE: 'snapshot',
    VS_PG_BOOTSTRAP_CHUNK_SIZE: '5000',
    VS_PG_DENORMALIZE_MODE: 'sql',
    VS_JOINS_YAML: join(folder, 'joins.yaml'),
  }));
  return {
    ...ventStream,
    async close() {
      await ventStream.close();
      await db.query(`DROP PUBLICATION ${name}`);
      await db.query(
        'SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = $1',
        [name],
      );
    },
  };
}
