// Runs statements for one piece of work, which an abort ends at once.

import type { FieldPacket } from 'mysql2';
import pLimit from 'p-limit';
import type { AdapterContext } from '../../model/context';
import type { Connection, Settings, Take } from './connection';
import { classify, isDenied } from './errors';
import { borrowPool } from './pool';

const STATEMENTS_AT_ONCE = 4;

/** A BIGINT or a DECIMAL arrives as text. */
export interface Session {
  isMariadb(): Promise<boolean>;
  query<Row>(sql: string): Promise<Row[]>;
  /** Rows as arrays, for the paths that carry many. */
  tuples<Row extends unknown[]>(sql: string): Promise<Row[]>;
  /** The same, one by one, so that a result need not fit in memory. Gives the result's columns. */
  each<Row extends unknown[]>(sql: string, take: Take<Row>): Promise<FieldPacket[]>;
}

export interface Database extends Session {
  /** Aborts when the work must stop or the source is closed. */
  signal: AbortSignal;
  /** Keeps to one connection, and so to one server. */
  together<T>(work: (session: Session) => Promise<T>): Promise<T>;
  /** A connection that nobody else uses, which the caller destroys. */
  dedicated(): Promise<Connection>;
  /** What to throw for an error of the driver. */
  explain(error: unknown): unknown;
  close(): Promise<void>;
}

/** A session that runs each of its statements through `together`. */
export function sessionThrough(together: Database['together']): Session {
  return {
    isMariadb: () => together((session) => session.isMariadb()),
    query: (sql) => together((session) => session.query(sql)),
    tuples: (sql) => together((session) => session.tuples(sql)),
    each: (sql, take) => together((session) => session.each(sql, take)),
  };
}

export function openDatabase(
  settings: Settings,
  context: Pick<AdapterContext, 'signal' | 'connections'>,
): Database {
  const closing = new AbortController();
  const { signal } = closing;
  const inUse = new Set<Connection>();
  function stop(reason: unknown): void {
    closing.abort(reason);
    for (const connection of inUse) connection.destroy();
  }
  const onAbort = (): void => stop(context.signal.reason);
  if (context.signal.aborted) onAbort();
  else context.signal.addEventListener('abort', onAbort, { once: true });

  const loan = borrowPool(settings, context);
  const limit = pLimit(STATEMENTS_AT_ONCE);
  const explain = (error: unknown): unknown =>
    signal.aborted ? signal.reason : classify(error, settings.address);
  const fail = (error: unknown): never => {
    throw explain(error);
  };

  function sessionOn(connection: Connection): Session {
    const run = <Row>(sql: string, take: Take<Row>, asArrays: boolean): Promise<FieldPacket[]> =>
      connection.run(sql, take, asArrays).catch((error: unknown) => {
        // Some grants reach only the sessions that begin after them.
        if (isDenied(error)) connection.reusable = false;
        return fail(error);
      });
    async function all<Row>(sql: string, asArrays: boolean): Promise<Row[]> {
      const rows: Row[] = [];
      await run<Row>(sql, (row) => void rows.push(row), asArrays);
      return rows;
    }
    return {
      isMariadb: async () => connection.mariadb,
      query: (sql) => all(sql, false),
      tuples: (sql) => all(sql, true),
      each: (sql, take) => run(sql, take, true),
    };
  }

  const together: Database['together'] = (work) =>
    limit(async () => {
      const connection = await loan.value.take(signal).catch(fail);
      inUse.add(connection);
      try {
        signal.throwIfAborted();
        return await work(sessionOn(connection));
      } finally {
        inUse.delete(connection);
        loan.value.giveBack(connection);
      }
    });

  return {
    ...sessionThrough(together),
    signal,
    together,
    explain,
    async dedicated() {
      const connection = await loan.value.open(signal).catch(fail);
      inUse.add(connection);
      if (signal.aborted) connection.destroy();
      return connection;
    },
    async close() {
      context.signal.removeEventListener('abort', onAbort);
      stop(new Error('the MySQL source is closed'));
      await loan.release();
    },
  };
}
