// What an adapter remembers from one run to the next.

import type { Memory } from '../model/memory';
import type { Db } from './store';

const ON_SHELF = 'connector_id = $1 and shelf = $2';

/** `writer` runs the changes, so that a caller can tie them to its lease. */
export function memoryOf(db: Db, connectorId: string, writer: Db = db): Memory {
  async function select(clauses: string, values: unknown[]): Promise<Map<string, string>> {
    const rows = await db.query<{ key: string; value: string }>(
      `select key, value from keelsync.memory where ${ON_SHELF} and ${clauses}`,
      [connectorId, ...values],
    );
    return new Map(rows.map(({ key, value }) => [key, value]));
  }

  return {
    get: (shelf, keys) => select('key = any($3)', [shelf, keys]),
    page: (shelf, after, limit) => select('key > $3 order by key limit $4', [shelf, after, limit]),

    async put(shelf, entries) {
      await writer.query(
        `insert into keelsync.memory as m (connector_id, shelf, key, value)
         select $1, $2, * from unnest($3::text[], $4::text[]) order by 3
         on conflict (connector_id, shelf, key) do update set value = excluded.value
         where m.value <> excluded.value`,
        [connectorId, shelf, [...entries.keys()], [...entries.values()]],
      );
    },

    async delete(shelf, keys) {
      await writer.query(`delete from keelsync.memory where ${ON_SHELF} and key = any($3)`, [
        connectorId,
        shelf,
        keys,
      ]);
    },

    async clear(shelf) {
      await writer.query(`delete from keelsync.memory where ${ON_SHELF}`, [connectorId, shelf]);
    },
  };
}
