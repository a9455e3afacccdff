// The connections to one server, which all the steps and connectors of a worker share.

import { borrow } from '../../connections';
import type { AdapterContext, Loan } from '../../model/context';
import { connect, type Connection, type Settings } from './connection';

const IDLE_MS = 3000;

/** It has no limit of its own, so that no connector waits for another. Each borrower limits itself. */
export interface Pool {
  take(signal: AbortSignal): Promise<Connection>;
  /** One that no earlier statement has used, and that has the account's newest privileges. */
  open(signal: AbortSignal): Promise<Connection>;
  giveBack(connection: Connection): void;
}

export function borrowPool(
  settings: Settings,
  context: Pick<AdapterContext, 'connections'>,
): Loan<Pool> {
  return borrow(context, ['mysql', settings], () => {
    const idle = new Map<Connection, NodeJS.Timeout>();
    /** Set for a while after the server refused TLS, since it counts each such attempt against this host. */
    let plainUntil = 0;
    let closed = false;

    function withdraw(connection: Connection): Connection {
      clearTimeout(idle.get(connection));
      idle.delete(connection);
      return connection;
    }

    async function open(signal: AbortSignal): Promise<Connection> {
      try {
        return await connect(settings, Date.now() > plainUntil, signal);
      } catch (error) {
        const lacksTls = (error as { code?: string }).code === 'HANDSHAKE_NO_SSL_SUPPORT';
        if (!lacksTls || !settings.address.mayBePlain) throw error;
        plainUntil = Date.now() + 60_000;
        return connect(settings, false, signal);
      }
    }

    const pool: Pool = {
      open,
      async take(signal) {
        for (const connection of [...idle.keys()].reverse()) {
          if (withdraw(connection).reusable) return connection;
        }
        return open(signal);
      },
      giveBack(connection) {
        if (closed || !connection.reusable) return connection.end();
        idle.set(
          connection,
          setTimeout(() => withdraw(connection).end(), IDLE_MS),
        );
      },
    };
    return {
      value: pool,
      async close() {
        closed = true;
        for (const connection of idle.keys()) withdraw(connection).end();
      },
    };
  });
}
