import { joinKey } from '../../../src/model/ids';
import { openMysqlSource } from '../../../src/sources/mysql';
import { mysqlSource } from '../../../src/sources/mysql/config';
import { describeSource } from '../../conformance/source';
import { describeStream } from '../../conformance/stream';
import { adapterContext } from '../../support/adapter-context';
import { createMysqlDatabase, FLAVORS, useMysqlServer } from '../../support/mysql';
import { startTcpProxy } from '../../support/tcp-proxy';

const VARIANTS = [
  { name: 'a streamed table', relation: 'items', key: undefined, streams: true },
  { name: 'a scanned view', relation: 'shown', key: ['label', 'n'], streams: false },
];

describe.each(FLAVORS)('in %s', (flavor) => {
  const server = useMysqlServer(flavor);

  for (const { name, relation, key, streams } of VARIANTS) {
    const create = async () => {
      const db = await createMysqlDatabase(server.url);
      await db.query(`
        CREATE TABLE items (n int PRIMARY KEY, body text);
        CREATE VIEW shown AS SELECT CONCAT('a "b", ', n % 3) AS label, items.* FROM items`);
      const proxy = await startTcpProxy(db.url);
      const tables = [{ name: relation, key }];
      const config = mysqlSource.parse({ kind: 'mysql', url: proxy.url, tables });
      return {
        open: (signal: AbortSignal) => openMysqlSource(config, adapterContext({ signal })),
        async put(n: number, text: string) {
          await db.query('REPLACE INTO items VALUES (?, ?)', [n, text]);
          return joinKey(key ? [`a "b", ${n % 3}`, String(n)] : [String(n)]);
        },
        remove: async (n: number) => void (await db.query('DELETE FROM items WHERE n = ?', [n])),
        cutOff: async () => proxy.refuse(),
        close: () => proxy.close().then(db.drop),
      };
    };
    describeSource(name, create);
    if (streams) describeStream(name, create);
  }
});
