import { Socket } from 'node:net';
import { Client, type ClientBase, type ClientConfig, Pool, type QueryConfig } from 'pg';
import { classify, sqlState } from './errors';
import { type Access, beginSql, REPLICATION_SETUP } from './session';

const POOL_SIZE = 4;
const IDLE_MS = 3000;

export interface Statement {
  text: string;
  values: unknown[];
}

export interface Session {
  query<Row>(text: string, values?: unknown[]): Promise<Row[]>;
  /** Rows as arrays, for the paths that carry many. */
  tuples<Row extends unknown[]>(statement: Statement): Promise<Row[]>;
}

export interface Database extends Session {
  /** Aborts when the work must stop or the source is closed. */
  signal: AbortSignal;
  one<Row>(text: string, values?: unknown[]): Promise<Row>;
  transaction<T>(access: Access, work: (tx: Session) => Promise<T>): Promise<T>;
  /** A replication connection, which the caller ends. */
  replicate(): Promise<Client>;
  /** True if replication would go through a pooler, and take a connection from its pool for good. */
  replicatesThroughPooler(): Promise<boolean>;
  /** What to throw for an error of the driver. */
  explain(error: unknown): unknown;
  close(): Promise<void>;
}

const addressOf = ({ host, port }: ClientConfig): string =>
  `${host || 'localhost'}:${port ?? 5432}`;

/** `direct` reaches the server itself, for when `config` names a pooler. */
export function openDatabase(
  config: ClientConfig,
  outer: AbortSignal,
  direct?: ClientConfig,
): Database {
  const closing = new AbortController();
  const signal = closing.signal;
  const sockets = new Set<Socket>();

  function stop(reason: unknown): void {
    closing.abort(reason);
    for (const socket of sockets) socket.destroy();
  }
  const onAbort = (): void => stop(outer.reason);
  if (outer.aborted) onAbort();
  else outer.addEventListener('abort', onAbort, { once: true });

  function stream(): Socket {
    const socket = new Socket();
    sockets.add(socket);
    return socket.once('close', () => sockets.delete(socket));
  }

  // The timeout is set here because the pool would also apply it to waiting for a free client.
  class PooledClient extends Client {
    constructor() {
      super({ ...config, stream, pipeline: true } as ClientConfig);
      // The query that is running, or the next one, reports a broken connection.
      this.on('error', () => undefined);
    }
  }

  const explain = (error: unknown, at = config): unknown =>
    signal.aborted ? signal.reason : classify(error, addressOf(at));

  async function guarded<T>(work: () => Promise<T>, at = config): Promise<T> {
    try {
      signal.throwIfAborted();
      return await work();
    } catch (error) {
      throw explain(error, at);
    }
  }

  const pool = new Pool({ Client: PooledClient, max: POOL_SIZE, idleTimeoutMillis: IDLE_MS });
  pool.on('error', () => undefined);

  function sessionOn(client: ClientBase): Session {
    // The extended protocol takes one statement only, whatever a `where` holds.
    const run = async <Row>(query: object): Promise<Row[]> => {
      const extended = { ...query, queryMode: 'extended' } as unknown as QueryConfig;
      return (await guarded(() => client.query(extended))).rows as Row[];
    };
    return {
      query: (text, values) => run({ text, values }),
      tuples: (statement) => run({ ...statement, rowMode: 'array' }),
    };
  }

  async function pooled<T>(work: (client: ClientBase) => Promise<T>): Promise<T> {
    const client = await guarded(() => pool.connect());
    try {
      const result = await work(client);
      client.release();
      return result;
    } catch (error) {
      // A pooler would have to give up its own connection if ours ended inside a transaction.
      const reusable = sqlState(error) !== '' && (await client.query('ROLLBACK').catch(() => null));
      client.release(!reusable);
      throw error;
    }
  }

  /** One statement in a transaction of its own, all in one round trip. */
  function alone<T>(run: (tx: Session) => Promise<T>): Promise<T> {
    return pooled(async (client) => {
      const [, result] = await Promise.all([
        guarded(() => client.query(beginSql('READ ONLY'))),
        run(sessionOn(client)),
        guarded(() => client.query('COMMIT')),
      ]);
      return result;
    });
  }

  return {
    signal,
    explain,
    query: (text, values) => alone((tx) => tx.query(text, values)),
    tuples: (statement) => alone((tx) => tx.tuples(statement)),
    one: async <Row>(text: string, values?: unknown[]) =>
      (await alone((tx) => tx.query<Row>(text, values)))[0] as Row,

    transaction: (access, work) =>
      pooled(async (client) => {
        await guarded(() => client.query(beginSql(access)));
        const result = await work(sessionOn(client));
        await guarded(() => client.query('COMMIT'));
        return result;
      }),

    async replicate() {
      const at = direct ?? config;
      const client = new Client({ ...at, stream, replication: 'database' } as ClientConfig);
      client.on('error', () => undefined);
      try {
        await guarded(() => client.connect(), at);
        await guarded(() => client.query(REPLICATION_SETUP), at);
      } catch (error) {
        client.connection.stream.destroy();
        throw error;
      }
      return client;
    },

    // A pooler greets each client with a process id of its own making.
    replicatesThroughPooler: async () =>
      direct === undefined &&
      pooled(async (client) => {
        const [row] = await sessionOn(client).query<{ pid: number }>(
          'SELECT pg_backend_pid() AS pid',
        );
        return row?.pid !== (client as ClientBase & { processID: number }).processID;
      }),

    async close() {
      outer.removeEventListener('abort', onAbort);
      if (pool.ending) return;
      // Idle connections say goodbye first, so that the server logs no broken ones.
      const ended = pool.end();
      stop(new Error('the Postgres source is closed'));
      await ended;
    },
  };
}
