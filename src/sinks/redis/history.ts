import type { Sink } from '../../model/sink';
import { type Keyspace, markerOf, mastersOf } from './keyspace';

/** What tells that Redis, or the state store, has gone back in time. */
export function historyOf(keyspace: Keyspace): Pick<Sink, 'history' | 'receipt' | 'leaveReceipt'> {
  const { connection } = keyspace;
  return {
    // A restart gives a server a new run id, and a failover brings another server.
    history: () =>
      connection.use(async (client) => {
        const ids: string[] = [];
        for (const master of await mastersOf(client)) {
          const info = await master.info('server').catch((error: unknown) => {
            // INFO is not needed for writing, so a user may lack it.
            if (error instanceof Error && /^(NOPERM|ERR unknown command)/.test(error.message))
              return '';
            throw error;
          });
          ids.push(/^run_id:(\w+)/m.exec(info)?.[1] ?? '');
        }
        return ids.sort().join('') || null;
      }),

    async receipt(target) {
      const [receipt] = await connection.use((client) =>
        client.hmget(markerOf(keyspace, target), 'receipt'),
      );
      return Number(receipt ?? 0);
    },

    async leaveReceipt(target, receipt) {
      await connection.use((client) => client.hset(markerOf(keyspace, target), 'receipt', receipt));
    },
  };
}
