// The connections to one database, which all the steps and connectors of a worker share.

import { Client, type ClientConfig, Pool } from 'pg';
import { borrow } from '../../connections';
import type { AdapterContext, Loan } from '../../model/context';
import { filterSocket, longMessageJoiner } from './long-messages';

const IDLE_MS = 3000;

/** It has no limit of its own, so that no connector waits for another. Each borrower limits itself. */
export function borrowPool(
  config: ClientConfig,
  context: Pick<AdapterContext, 'connections'>,
): Loan<Pool> {
  return borrow(context, ['postgres', config], () => {
    const connecting = new Set<Client>();
    // The timeout is set here because the pool would also apply it to waiting for a free client.
    class PooledClient extends Client {
      constructor() {
        super({ ...config, pipeline: true } as ClientConfig);
        // The query that is running, or the next one, reports a broken connection.
        this.on('error', () => undefined);
        this.once('connect', () => filterSocket(this.connection.stream, longMessageJoiner));
        connecting.add(this);
        for (const event of ['connect', 'end'] as const)
          this.once(event, () => connecting.delete(this));
      }
    }
    const pool = new Pool({ Client: PooledClient, max: Infinity, idleTimeoutMillis: IDLE_MS });
    pool.on('error', () => undefined);
    return {
      value: pool,
      async close() {
        for (const client of connecting) client.connection.stream.destroy();
        await pool.end();
      },
    };
  });
}
