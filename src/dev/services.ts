// Installs and runs local servers, for `keelsync dev` and for the tests.

import { join } from 'node:path';
import { KeelsyncError } from '../model/errors';
import { makeServerFolder } from './account';
import type { Progress } from './cache';
import { installPrograms, SERVER_PACKAGES } from './conda';
import { claimDataFolder } from './data-folder';
import { HOST, openPorts } from './ports';
import { createServer, logFileOf, type Plan, type Server, type Site } from './server';
import { planElasticsearch } from './servers/elasticsearch';
import { planNeo4j } from './servers/neo4j';
import { planOpenSearch } from './servers/opensearch';
import { planPostgres } from './servers/postgres';
import { planTemporal } from './servers/temporal';
import { planValkey, planValkeyCluster } from './servers/valkey';

export { installPrograms, SERVER_PACKAGES } from './conda';
export { removeDataDir } from './data-folder';
export { NEO4J_PASSWORD, NEO4J_USER } from './servers/neo4j';

const PLANNERS = {
  temporal: planTemporal,
  postgres: planPostgres,
  opensearch: planOpenSearch,
  redis: planValkey,
  neo4j: planNeo4j,
  elasticsearch: planElasticsearch,
  'redis-cluster': planValkeyCluster,
} satisfies Record<string, (site: Site) => Promise<Plan>>;

export type ServiceName = keyof typeof PLANNERS;

export interface ServicesOptions<Name extends ServiceName = ServiceName> extends Progress {
  names: readonly Name[];
  /** Data and logs are kept in its `servers` folder, from one run to the next. */
  dataDir: string;
  /** Ports that must be used. Any other server gets the port it had last time, or a free one. */
  ports?: Partial<Record<Exclude<ServiceName, 'redis-cluster'> | 'temporal-ui', number>>;
  /** For tests: gives up surviving a power cut, and peak speed, to start sooner and use less CPU. */
  disposable?: boolean;
}

export interface Services<Name extends ServiceName = ServiceName> {
  /** URLs, but `host:port` for Temporal and a comma-separated list of those for the cluster. */
  urls: Record<Name, string>;
  temporalUiUrl: string | undefined;
  /** The folder of `temporal`, `psql`, `valkey-cli` and their like. */
  binDir: string;
  /** Returns when the server is ready again, at the same address and with its data. */
  restart(name: Name): Promise<void>;
  stop(): Promise<void>;
}

/** Installs and starts real servers on loopback. They end when this process does, at the latest. */
export async function startServices<Name extends ServiceName>(
  options: ServicesOptions<Name>,
): Promise<Services<Name>> {
  const { report, signal, ports = {}, disposable = false } = options;
  if (process.platform === 'win32') {
    throw new KeelsyncError('operator', {
      code: 'DEV_UNSUPPORTED',
      message: 'Local servers cannot be started on Windows.',
      remedy: 'Use WSL, or run the servers in Docker with `docker compose up`.',
    });
  }
  const data = await claimDataFolder(options.dataDir, options);
  const servers = new Map<ServiceName, Server>();
  const urls = {} as Record<Name, string>;
  const ending = new AbortController();
  const launches: Promise<void>[] = [];
  const recordPids = (): Promise<void> =>
    data.recordPids([...servers.values()].flatMap((server) => server.pids()));

  async function shutDown(): Promise<void> {
    ending.abort();
    // A launch under way could otherwise spawn a process after the others were stopped.
    await Promise.allSettled(launches);
    await Promise.all([...servers.values()].map((server) => server.stop()));
    await recordPids().finally(data.release);
  }
  let stopped: Promise<void> | undefined;
  const stop = (): Promise<void> => (stopped ??= shutDown());

  async function restart(name: Name): Promise<void> {
    const server = servers.get(name);
    if (!server || stopped) {
      throw new KeelsyncError('config', {
        code: 'DEV_NOT_RUNNING',
        message: `${name} is not among the running servers.`,
        remedy: 'Start it before restarting it.',
      });
    }
    const launch = server.stop().then(() => server.start(ending.signal));
    launches.push(launch);
    await launch;
  }

  try {
    const binDir = await installPrograms(SERVER_PACKAGES, options);
    const portOf = await openPorts(join(data.path, 'ports.json'), ports);
    for (const name of new Set(options.names)) {
      const folder = join(data.path, name);
      await makeServerFolder(folder);
      const plan = await PLANNERS[name]({ folder, binDir, portOf, disposable, report, signal });
      urls[name] = plan.url;
      const onCrash = (): void => report(`${name} has stopped by itself. See ${logFileOf(folder)}`);
      servers.set(name, createServer(name, plan, folder, { onSpawn: recordPids, onCrash }));
    }

    report(`Starting ${[...servers.keys()].join(', ')}`);
    const interrupted = signal ? AbortSignal.any([signal, ending.signal]) : ending.signal;
    launches.push(...[...servers.values()].map((server) => server.start(interrupted)));
    await Promise.all(launches);

    const temporalUiUrl = servers.has('temporal')
      ? `http://${HOST}:${await portOf('temporal-ui')}`
      : undefined;
    return { urls, temporalUiUrl, binDir, restart, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
