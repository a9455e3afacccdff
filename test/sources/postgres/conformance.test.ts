import { describeStream } from '../../conformance/stream';
import { postgresSource } from '../../../src/sources/postgres/config';
import { joinKey } from '../../../src/model/ids';
import { openPostgresSource } from '../../../src/sources/postgres';
import { describeSource } from '../../conformance/source';
import { adapterContext } from '../../support/adapter-context';
import { createDatabase, uniqueName, type TestDatabase } from '../../support/postgres';
import { startTcpProxy } from '../../support/tcp-proxy';

let db: TestDatabase;
beforeAll(async () => void (db = await createDatabase()));
afterAll(() => db.drop());

const VARIANTS = [
  { name: 'a streamed Postgres table', relation: 'items', key: undefined, streams: true },
  { name: 'a scanned Postgres view', relation: 'shown', key: ['label', 'n'], streams: false },
];

for (const { name, relation, key, streams } of VARIANTS) {
  const create = async () => {
    const schema = uniqueName();
    await db.query(`
      CREATE SCHEMA ${schema};
      CREATE TABLE ${schema}.items (n int PRIMARY KEY, body text);
      CREATE VIEW ${schema}.shown AS SELECT 'a "b", ' || n % 3 AS label, * FROM ${schema}.items`);
    const proxy = await startTcpProxy(db.url);
    const tables = [{ name: `${schema}.${relation}`, key }];
    const config = postgresSource.parse({ kind: 'postgres', url: proxy.url, tables });
    const context = adapterContext();
    if (streams) {
      const source = openPostgresSource(config, context);
      await source.changes!.publish();
      await source.close();
    }
    return {
      open: (signal: AbortSignal) => openPostgresSource(config, { ...context, signal }),
      async put(n: number, text: string) {
        await db.query(
          `INSERT INTO ${schema}.items VALUES ($1, $2) ON CONFLICT (n) DO UPDATE SET body = $2`,
          [n, text],
        );
        return joinKey(key ? [`a "b", ${n % 3}`, String(n)] : [String(n)]);
      },
      remove: async (n: number) =>
        void (await db.query(`DELETE FROM ${schema}.items WHERE n = $1`, [n])),
      cutOff: async () => proxy.refuse(),
      close: () => proxy.close(),
    };
  };
  describeSource(name, create);
  if (streams) describeStream(name, create);
}
