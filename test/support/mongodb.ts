// MongoDB for tests: the replica set of KEELSYNC_TEST_MONGODB_URL, or a server that is started for them.

import os from 'node:os';
import { join } from 'node:path';
import { type Db, MongoClient } from 'mongodb';
import { makeServerFolder } from '../../src/dev/account';
import { installPrograms } from '../../src/dev/conda';
import { HOST } from '../../src/dev/ports';
import { eventually } from './eventually';
import { uniqueName } from './postgres';
import { type PrivateServer, startPrivateServer } from './private-server';

const PACKAGES = ['mongodb=8'];

/** Left to itself, the driver loads `os` with an import() that Jest does not allow. */
const OPTIONS = { runtimeAdapters: { os }, minHeartbeatFrequencyMS: 50 };

export interface PrivateMongodbOptions {
  /** Default: the only member of a replica set. `member` waits for another server to add it to its set. */
  as?: 'standalone' | 'member';
  /** Further flags for mongod. It is given the server's folder. */
  flags?: (folder: string) => string[] | Promise<string[]>;
}

/** Runs one command as whoever the URL names. */
export async function runCommand(url: string, command: object): Promise<any> {
  const client = new MongoClient(url, {
    ...OPTIONS,
    serverSelectionTimeoutMS: 2000,
  });
  return client
    .db('admin')
    .command(command)
    .finally(() => client.close());
}

/** A server of the test's own, which it may stop and break. Its data is in `<folder>/data`. */
export function startPrivateMongodb(options: PrivateMongodbOptions = {}): Promise<PrivateServer> {
  return startPrivateServer('mongodb', async (site) => {
    const program = join(await installPrograms(PACKAGES, site), 'mongod');
    const port = await site.portOf('mongodb');
    const url = `mongodb://${HOST}:${port}/?directConnection=true`;
    const data = join(site.folder, 'data');
    await makeServerFolder(data);
    const parameters = [
      'enableTestCommands=1',
      'diagnosticDataCollectionEnabled=false',
      ...(options.as === 'standalone' ? [] : ['shutdownTimeoutMillisForSignaledShutdown=100']),
    ];
    const args = [
      ...['--dbpath', data, '--bind_ip', HOST, '--port', String(port), '--nounixsocket'],
      ...['--wiredTigerCacheSizeGB', '0.5'],
      ...(options.as === 'standalone' ? [] : ['--replSet', 'rs0']),
      ...parameters.flatMap((parameter) => ['--setParameter', parameter]),
      ...((await options.flags?.(site.folder)) ?? []),
    ];
    let initiated = options.as !== undefined;
    return {
      url,
      commands: [{ program, args }],
      async isReady() {
        if (!initiated) {
          const members = [{ _id: 0, host: `${HOST}:${port}` }];
          await runCommand(url, { replSetInitiate: { _id: 'rs0', members } });
          initiated = true;
        }
        return (await runCommand(url, { hello: 1 })).isWritablePrimary || options.as === 'member';
      },
    };
  });
}

export interface MongodbServer {
  url: string;
  close(): Promise<void>;
}

/** The replica set that the environment names, or else a new one, which `close` ends. */
export async function provideMongodb(): Promise<MongodbServer> {
  const url = process.env.KEELSYNC_TEST_MONGODB_URL;
  return url ? { url, close: async () => {} } : startPrivateMongodb();
}

export interface TestMongodb {
  name: string;
  /** With the database as its path. */
  url: string;
  client: MongoClient;
  db: Db;
  /** The same database, through a proxy to its server. */
  urlVia(proxy: { port: number }): string;
  /** Drops the database. */
  close(): Promise<void>;
}

export function createMongodb(serverUrl: string): TestMongodb {
  const name = uniqueName();
  const url = new URL(serverUrl);
  if (url.username && !url.searchParams.has('authSource'))
    url.searchParams.set('authSource', 'admin');
  url.pathname = name;
  const client = new MongoClient(url.href, OPTIONS);
  return {
    name,
    url: url.href,
    client,
    db: client.db(name),
    urlVia({ port }) {
      // The driver would otherwise go on to the address that the member gives for itself.
      const proxied = Object.assign(new URL(url), { host: `${HOST}:${port}` });
      proxied.searchParams.set('directConnection', 'true');
      return proxied.href;
    },
    close: () =>
      eventually(
        () =>
          client
            .db(name)
            .dropDatabase()
            .then(() => {}),
        { timeoutMs: 5000 },
      ).finally(() => client.close()),
  };
}

/** One server for the enclosing block. */
export function useMongodbServer(): Pick<MongodbServer, 'url'> {
  const current = {} as MongodbServer;
  beforeAll(async () => void Object.assign(current, await provideMongodb()));
  afterAll(() => current.close?.());
  return current;
}

/** Gives each test of the enclosing block a new database. */
export function useMongodb(server = useMongodbServer()): TestMongodb {
  const current = {} as TestMongodb;
  beforeEach(() => void Object.assign(current, createMongodb(server.url)));
  afterEach(() => current.close());
  return current;
}
