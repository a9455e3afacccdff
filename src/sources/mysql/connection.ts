// One connection to the server, set up so that keys and documents are spelled alike on all.

import { connect as connectSocket, type Socket } from 'node:net';
import { type Connection as Driver, createConnection, type FieldPacket } from 'mysql2';
import type { Address } from './address';
import { errnoOf } from './errors';
import { quoteName } from './tokens';

/** Sees each row as it arrives. It returns false to have no more, or a promise to hold them back. */
export type Take<Row> = (row: Row) => boolean | void | Promise<void>;

export interface Connection {
  mariadb: boolean;
  /** False once it is broken or cut off, and if the account may not use the URL's database yet. */
  reusable: boolean;
  /** Gives the result's columns. */
  run<Row>(sql: string, take: Take<Row>, asArrays?: boolean): Promise<FieldPacket[]>;
  /** Takes the logged-in socket from the driver. */
  detach(): Socket;
  /** Takes leave, so that the server logs no aborted connection. */
  end(): void;
  destroy(): void;
}

export interface Settings {
  address: Address;
  /** The most bytes that a document may have. */
  maxSize: number;
}

function setUp({ maxSize }: Settings, mariadb: boolean): string {
  const settings = [
    'NAMES utf8mb4',
    "time_zone = '+00:00'",
    // The server's own mode could change what a quote, a backslash or a CHAR column means.
    "sql_mode = 'ALLOW_INVALID_DATES'",
    "lc_time_names = 'en_US'",
    'autocommit = 1',
    'sql_auto_is_null = 0',
    'sql_big_selects = 1',
    'sql_quote_show_create = 1',
    // A server-wide limit would cut a listing short without a word.
    'sql_select_limit = 18446744073709551615',
    // A list that is cut at this length makes its document too large, so it is never written.
    `group_concat_max_len = ${Math.max(maxSize, 2 ** 16) + 16}`,
    "optimizer_switch = 'derived_merge=on'",
    // A read that meets a locked table gives up, so that the other tables go on.
    'lock_wait_timeout = 2',
    mariadb
      ? // A long list of keys would become a join, which may scan the table.
        'in_predicate_conversion_threshold = 0'
      : // MySQL fails to sort a row whose JSON exceeds this buffer, which grows only as it is needed.
        `sort_buffer_size = ${32 * 2 ** 20}`,
  ];
  return `SET ${settings.join(', ')}`;
}

function wrap(driver: Driver, socket: Socket): Connection {
  const self: Connection = {
    mariadb: false,
    reusable: true,
    run: <Row>(sql: string, take: Take<Row>, asArrays = true) =>
      new Promise<FieldPacket[]>((resolve, reject) => {
        let columns: FieldPacket[] | undefined;
        let wanted = true;
        const closed = (): void => reject(failure ?? new Error('the connection was closed'));
        if (socket.destroyed) return closed();
        socket.once('close', closed);
        driver
          .query({ sql, rowsAsArray: asArrays })
          .on('error', reject)
          .on('fields', (fields) => (columns = fields as unknown as FieldPacket[]))
          .on('result', (row) => {
            if (!wanted || !columns) return;
            const answer = take(row as Row);
            if (answer === false) {
              wanted = false;
              resolve(columns);
              self.destroy();
            } else if (answer instanceof Promise) {
              driver.pause();
              answer.then(
                () => driver.resume(),
                (error: unknown) => (reject(error), self.destroy()),
              );
            }
          })
          .on('end', () => {
            socket.off('close', closed);
            resolve(columns ?? []);
          });
      }),
    detach: () => (driver as unknown as { stream: Socket }).stream.removeAllListeners('data'),
    end() {
      self.reusable = false;
      driver.end(() => socket.destroySoon());
    },
    destroy() {
      self.reusable = false;
      socket.destroy();
    },
  };
  let failure: unknown;
  driver.on('error', (error) => {
    failure ??= error;
    self.destroy();
  });
  socket.once('close', () => (self.reusable = false));
  return self;
}

export async function connect(
  settings: Settings,
  encrypted: boolean,
  signal: AbortSignal,
): Promise<Connection> {
  const { host, port, user, password, database, ssl } = settings.address;
  signal.throwIfAborted();
  const socket = connectSocket({
    host,
    port,
    noDelay: true,
    keepAlive: true,
    keepAliveInitialDelay: 10_000,
  });
  const driver = createConnection({
    // Node checks a certificate against `_host`, and the driver names the host only if it is no IP address.
    stream: Object.assign(socket, { _host: host }),
    host,
    port,
    user,
    password,
    ssl: encrypted ? ssl : undefined,
    charset: 'utf8mb4_general_ci',
    connectTimeout: 10_000,
    connectAttributes: { program_name: 'keelsync' },
    flags: ['-LOCAL_FILES', '-IGNORE_SPACE'],
    supportBigNumbers: true,
    bigNumberStrings: true,
    dateStrings: true,
    jsonStrings: true,
  });
  const connection = wrap(driver, socket);
  const run = (sql: string): Promise<unknown> => connection.run(sql, () => undefined);
  signal.addEventListener('abort', connection.destroy);
  try {
    await new Promise<void>((resolve, reject) => {
      driver.connect((error) => (error ? reject(error) : resolve()));
    });
    await connection.run<[string]>('SELECT VERSION()', ([version]) => {
      connection.mariadb = /mariadb/i.test(version);
    });
    await run(setUp(settings, connection.mariadb));
    await run('SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED, READ ONLY');
    // An account with no grant yet must get far enough for `check` to say which it needs.
    await run(`USE ${quoteName(database)}`).catch((error: unknown) => {
      if (errnoOf(error) !== 1044) throw error;
      connection.reusable = false;
    });
    return connection;
  } catch (error) {
    connection.destroy();
    throw error;
  } finally {
    signal.removeEventListener('abort', connection.destroy);
  }
}
