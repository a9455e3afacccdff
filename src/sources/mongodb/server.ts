// Sends commands to MongoDB. Replies stay BSON, so that a document costs no object.

import { addAbortListener } from 'node:events';
import os from 'node:os';
import {
  type ClusterTime,
  type Document,
  MongoClient,
  type MongoClientOptions,
  MongoServerSelectionError,
  type RunCommandOptions,
  Timestamp,
} from 'mongodb';
import { z } from 'zod';
import { borrow } from '../../connections';
import type { AdapterContext, Opened } from '../../model/context';
import { messageOf } from '../../model/errors';
import { durationMs } from '../../settings/shapes';
import { loadTls } from '../../settings/tls';
import { databaseOf, type MongodbSourceConfig } from './config';
import { type Account, classify, invalidUrl } from './errors';

const CONNECT_MS = 10_000;

/** The driver would load it with import(), which fails where modules run in a sandbox, as in Jest. */
const RUNTIME = { runtimeAdapters: { os } };

export const timestamp = z
  .custom<Timestamp>((value) => value instanceof Timestamp)
  .transform((time) => time.toBigInt());

const greeting = z.object({
  setName: z.string().optional(),
  /** `isdbgrid` from the router of a sharded cluster. */
  msg: z.string().optional(),
  electionId: z.coerce.string().catch(''),
  topologyVersion: z.object({ processId: z.coerce.string() }).optional(),
  lastWrite: z.object({ opTime: z.object({ ts: timestamp }) }).optional(),
  operationTime: timestamp.optional(),
  $clusterTime: z.custom<ClusterTime>().optional(),
});

export type Greeting = z.output<typeof greeting>;

type Options = Pick<RunCommandOptions, 'raw' | 'session' | 'readPreference' | 'signal'> & {
  database?: string;
};

export interface Server extends Account {
  client: MongoClient;
  /** Runs work with the client once it is connected, and sorts its errors. */
  attempt<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T>;
  /** Runs on the primary, unless the options say otherwise. */
  command(command: Document, options?: Options): Promise<Document>;
  /** What the primary says of itself now. */
  greet(): Promise<Greeting>;
  /**
   * Gives a function for commands that read documents, on the member that the URL prefers. They see
   * every write that the primary has by now, and none that a failover could take back.
   */
  reader(): Promise<(command: Document) => Promise<Document>>;
  close(): Promise<void>;
}

type Settings = Pick<MongodbSourceConfig, 'url' | 'database' | 'tls' | 'timeout'>;

function openClient(url: string, defaults: object, pems?: object): Opened<MongoClient> {
  const unset = Object.entries(defaults).filter(
    ([name]) => !new RegExp(`[?&]${name}=`, 'i').test(url),
  );
  const options: MongoClientOptions = Object.fromEntries(unset);
  try {
    const client = new MongoClient(url, {
      ...options,
      ...RUNTIME,
      ...(pems && { tls: true, ...pems }),
    });
    return { value: client, close: () => client.close() };
  } catch (error) {
    // For some faults the driver quotes the URL, in which a wrongly written password cannot be told.
    throw invalidUrl(`source.url is not valid: ${messageOf(error).replaceAll(url, '…')}`);
  }
}

/** The driver connects by itself too, but then cannot be interrupted, nor try again after a failure. */
function connect(client: MongoClient, signal: AbortSignal): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const listening = addAbortListener(signal, reject);
    client
      .connect()
      .then(resolve, reject)
      .finally(() => listening[Symbol.dispose]());
  });
}

export function openServer(
  config: Settings,
  context: Pick<AdapterContext, 'baseDir' | 'signal' | 'connections'>,
): Server {
  const database = databaseOf(config);
  if (database === undefined) throw invalidUrl('source.url is no MongoDB URL with a database');
  if (/[./\\ "$\0]/.test(database)) throw invalidUrl('the name of the database is not valid');
  const maxTimeMS = durationMs(config.timeout);
  const pems = config.tls && loadTls(config.tls, context.baseDir);
  const defaults = {
    appName: 'keelsync',
    serverSelectionTimeoutMS: CONNECT_MS,
    connectTimeoutMS: CONNECT_MS,
    socketTimeoutMS: maxTimeMS + CONNECT_MS,
  };
  const loan = borrow(context, ['mongodb', config.url, maxTimeMS, pems], () =>
    openClient(config.url, defaults, pems),
  );
  const client = loan.value;
  const { credentials, srvHost, hosts } = client.options;
  const account: Account = {
    address: srvHost ?? hosts.join(),
    database,
    user: credentials && { name: credentials.username, database: credentials.source },
  };

  async function attempt<T>(
    work: (signal: AbortSignal) => Promise<T>,
    signal = context.signal,
  ): Promise<T> {
    signal.throwIfAborted();
    try {
      await connect(client, signal);
      return await work(signal);
    } catch (error) {
      signal.throwIfAborted();
      // A client that has seen a later election never accepts the primary of a restored replica set.
      if (error instanceof MongoServerSelectionError) loan.spoil();
      throw classify(error, account);
    }
  }

  function command(body: Document, options: Options = {}): Promise<Document> {
    const db = client.db(options.database ?? database);
    return attempt((signal) => db.command(body, { ...options, signal }), options.signal);
  }

  const greet = async (): Promise<Greeting> => greeting.parse(await command({ hello: 1 }));

  return {
    ...account,
    client,
    attempt,
    command,
    greet,
    async reader() {
      const { operationTime, $clusterTime } = await greet();
      const options = { raw: true, readPreference: client.readPreference };
      if (operationTime === undefined || $clusterTime === undefined)
        return (body) => command({ ...body, maxTimeMS }, options);
      const readConcern = { level: 'majority', afterClusterTime: new Timestamp(operationTime) };
      return (body) =>
        client.withSession({ causalConsistency: false }, (session) => {
          // A secondary refuses to wait for a time that it has not heard of, and only a session tells it.
          session.advanceClusterTime($clusterTime);
          return command({ ...body, maxTimeMS, readConcern }, { ...options, session });
        });
    },
    close: () => loan.release(),
  };
}
