import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import {
  type HttpProxy,
  startHttpProxy,
  startTcpProxy,
  type TcpProxy,
} from '../support/fault-proxy';
import { createInstallation, type Installation } from '../support/installation';
import { createDatabase, type TestDatabase, uniqueName } from '../support/postgres';
import type { WorkerProcess } from '../support/worker-process';
import type { SinkKind, Site } from './site';

export const HEARTBEAT_MS = 3000;
export const SINKS = ['opensearch', 'elasticsearch', 'redis'] as const;

export interface Connector {
  name: string;
  source: 'stream' | 'tables' | 'files';
  sink: SinkKind;
  /** The sink's own address, past the proxy. */
  url: string;
  /** Its index or key prefix. */
  place: string;
}

/** What one seed plays with. Keelsync reaches every server through a proxy. */
export interface World {
  site: Site;
  db: TestDatabase;
  folder: string;
  keelsync: Installation;
  connectors: Connector[];
  /** The two current ones. */
  workers: WorkerProcess[];
  http: Record<'opensearch' | 'elasticsearch', HttpProxy>;
  tcp: Record<'redis' | 'source' | 'state' | 'temporal', TcpProxy>;
  close(): Promise<void>;
}

const SCHEMA = `
  create table owners (id int primary key, rev int not null default 0);
  create table items (id int primary key, owner_id int not null references owners, rev int not null);
  create table pairs (name text, n int, rev int not null, primary key (name, n));
  insert into owners select generate_series(0, 19)`;

const TABLES = [
  { name: 'public.items', embed: { owner: { table: 'public.owners' } } },
  // It holds for every row, and fails on one whose rev is -1.
  { name: 'public.pairs', where: '1 / (rev + 1) >= 0' },
];

/** A stream and a scan into each sink. The seed decides which sink gets the scanned tables. */
function connectorsFor(site: Site, seed: number): Connector[] {
  return SINKS.flatMap((sink, at) =>
    (['stream', at === seed % SINKS.length ? 'tables' : 'files'] as const).map((source) => ({
      name: `${source}-${sink}`,
      source,
      sink,
      url: site.urls[sink],
      place: uniqueName('chaos'),
    })),
  );
}

export function configOf({ db, folder, http, tcp }: World, { source, sink, place }: Connector) {
  const url = Object.assign(new URL(db.url), { port: tcp.source.port }).href;
  const destination =
    sink === 'redis'
      ? { url: tcp.redis.url, prefix: place, ownership: 'exclusive' }
      : { url: http[sink].url, index: place, bulk: { maxDocuments: 50 } };
  return {
    source:
      source === 'files'
        ? { kind: 'files', path: folder }
        : { kind: 'postgres', url, tables: TABLES },
    sink: { kind: sink, timeout: '6s', ...destination },
    ...(source !== 'stream' && { schedule: '1m' }),
  };
}

async function dropIndexes({ url, place }: Connector): Promise<void> {
  const indexes = (await (await fetch(`${url}/${place}*/_alias`)).json()) as object;
  for (const index of Object.keys(indexes)) await fetch(`${url}/${index}`, { method: 'DELETE' });
}

export async function createWorld(site: Site, seed: number): Promise<World> {
  const http = {
    opensearch: await startHttpProxy(site.urls.opensearch),
    elasticsearch: await startHttpProxy(site.urls.elasticsearch),
  };
  const tcp = {
    redis: await startTcpProxy(site.urls.redis),
    source: await startTcpProxy(site.source.url),
    state: await startTcpProxy(site.state.url),
    temporal: await startTcpProxy(site.urls.temporal),
  };
  const db = await createDatabase(site.source.url);
  await db.query(SCHEMA);
  const keelsync = await createInstallation({
    workers: 2,
    heartbeatTimeout: `${HEARTBEAT_MS / 1000}s`,
    stateServerUrl: tcp.state.url,
    temporalAddress: tcp.temporal.url,
  });
  const folder = join(keelsync.dir, 'files');
  mkdirSync(folder);
  const connectors = connectorsFor(site, seed);
  async function close() {
    try {
      await keelsync.close();
    } finally {
      await Promise.all([...Object.values(http), ...Object.values(tcp)].map((one) => one.close()));
      await db.drop();
      await Promise.all(connectors.filter(({ sink }) => sink !== 'redis').map(dropIndexes));
    }
  }
  return { site, db, folder, keelsync, connectors, workers: [], http, tcp, close };
}
