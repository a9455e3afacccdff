import { useDestination } from '../../support/destinations';
import { type HttpProxy, type ProxyRequest, startHttpProxy } from '../../support/fault-proxy';
import { type InstallationOptions, useInstallation } from '../../support/installation';
import { useDatabase } from '../../support/postgres';
import { servers } from '../../support/servers';

export const NO_DRIFT = { missing: 0, stale: 0, orphaned: 0 };
export const BULK = /_bulk/;

export const idOf = (table: string, ...key: unknown[]) =>
  `public.${table}:${JSON.stringify(key.map(String))}`;

/** The ids that bulk requests name for one action, with repeats. */
export function idsSent(requests: ProxyRequest[], action: 'index' | 'delete'): string[] {
  return requests
    .filter(({ path }) => BULK.test(path))
    .flatMap(({ body }) => body.split('\n'))
    .filter((line) => line.startsWith(`{"${action}":`))
    .map((line) => JSON.parse(line)[action]._id);
}

/** For each test: a database, an index behind a fault proxy, and the connector `shop` between. */
export function useShop(more?: () => InstallationOptions) {
  const keelsync = useInstallation(() => ({ heartbeatTimeout: '3s', ...more?.() }));
  const db = useDatabase();
  const index = useDestination();
  let proxy: HttpProxy;
  beforeEach(async () => void (proxy = await startHttpProxy(servers.opensearchUrl)));
  afterEach(() => proxy.close());

  const connector = (tables: unknown[], sink: object = {}, more: object = {}) => ({
    source: { kind: 'postgres', url: db.url, tables },
    sink: { ...index.sink, url: proxy.url, ...sink },
    ...more,
  });

  /** The documents that tables keyed by `id` should have, by plain SQL. */
  async function rowsOf(...tables: string[]) {
    const documents: Record<string, any> = {};
    for (const table of tables) {
      for (const { doc } of await db.query(`SELECT to_jsonb(t) AS doc FROM "${table}" t`))
        documents[idOf(table, doc.id)] = doc;
    }
    return documents;
  }

  return {
    keelsync,
    db,
    index,
    proxy: () => proxy,
    connector,
    rowsOf,
    createTable: (name: string, rows: number) =>
      db.query(`CREATE TABLE ${name} (id int PRIMARY KEY, name text);
        INSERT INTO ${name} SELECT n, 'v' || n FROM generate_series(1, ${rows}) n`),
    async start(...config: Parameters<typeof connector>) {
      await keelsync.apply({ shop: connector(...config) });
      await keelsync.ok('wait', 'shop');
    },
    async expectExact(...tables: string[]) {
      await keelsync.ok('wait', 'shop');
      const [expected, actual] = [await rowsOf(...tables), await index.documents()];
      const text = (doc: object = {}) => JSON.stringify(Object.entries(doc).sort());
      const wrong = Object.keys({ ...expected, ...actual }).filter(
        (id) => text(expected[id]) !== text(actual[id]),
      );
      expect(wrong.slice(0, 5).map((id) => [id, expected[id], actual[id]])).toEqual([]);
    },
    status: () => keelsync.ok('status', 'shop'),
    /** Oldest first. */
    runs: async (): Promise<any[]> => (await keelsync.ok('runs', 'shop')).reverse(),
    slots: () => db.query('SELECT * FROM pg_replication_slots WHERE database = current_database()'),
    /** Ends the slot as an administrator would, also under its reader. */
    dropSlot: () =>
      db.query(`SELECT pg_terminate_backend(active_pid, 5000), pg_drop_replication_slot(slot_name)
        FROM pg_replication_slots WHERE database = current_database()`),
    /** Writes to the index behind the connector's back. */
    async tamper(lines: object[]) {
      const response = await fetch(`${servers.opensearchUrl}/${index.name}/_bulk?refresh`, {
        method: 'POST',
        headers: { 'content-type': 'application/x-ndjson' },
        body: lines.map((line) => `${JSON.stringify(line)}\n`).join(''),
      });
      expect(await response.json()).toMatchObject({ errors: false });
    },
    /** Inserts, updates and deletes rows of a table until the returned function is called. */
    keepWriting(table: string, rows: number) {
      let [writing, writes] = [true, 0];
      const loop = (async () => {
        for (; writing; writes++) {
          await db.query(`
            INSERT INTO ${table} VALUES (${((writes * 37) % rows) + 1}, 'w${writes}')
              ON CONFLICT (id) DO UPDATE SET name = excluded.name;
            DELETE FROM ${table} WHERE id = ${((writes * 91 + 5) % rows) + 1};
            SELECT pg_sleep(0.02)`);
        }
      })().catch((error: unknown) => error);
      return async () => {
        writing = false;
        expect(await loop).toBeUndefined();
        return writes;
      };
    },
  };
}
