// Permissions in the kinds of source that have no code for them.

import { useDestination } from '../../support/destinations';
import { useInstallation } from '../../support/installation';
import { useMongodb, useMongodbServer } from '../../support/mongodb';
import { createMysqlDatabase, useMysqlServer } from '../../support/mysql';
import { NO_DRIFT } from '../stream/shop';
import { readersOf } from './readers';

const keelsync = useInstallation();
const servers = { mysql: useMysqlServer('mysql'), mariadb: useMysqlServer('mariadb') };
const mongo = useMongodb(useMongodbServer());

describe.each([
  ['mysql', 'opensearch'],
  ['mariadb', 'elasticsearch'],
] as const)('beside %s, into %s', (flavour, kind) => {
  const index = useDestination(kind);
  async function finds(...principals: string[]) {
    await keelsync.ok('wait', 'shop');
    return readersOf(keelsync, 'shop', index).finds(...principals);
  }

  test("a table's access streams", async () => {
    const db = await createMysqlDatabase(servers[flavour].url);
    try {
      await db.query('CREATE TABLE notes (id int PRIMARY KEY, owner text, team text)');
      await db.query(`INSERT INTO notes VALUES (1, 'ann', 'eng'), (2, 'bob', NULL)`);
      const access = `JSON_ARRAY(CONCAT('user:', owner), CONCAT('group:', team))`;
      await keelsync.apply({
        shop: {
          source: { kind: 'mysql', url: db.url, tables: [{ name: 'notes', access }] },
          sink: index.sink,
        },
      });
      expect([
        await finds('user:ann'),
        await finds('user:bob', 'group:eng'),
        await finds('user:Ann'),
      ]).toEqual([['1'], ['1', '2'], []]);
      await db.query(`UPDATE notes SET owner = 'bob' WHERE id = 1`);
      expect([await finds('user:ann'), await finds('user:bob')]).toEqual([[], ['1', '2']]);
    } finally {
      await keelsync.reset();
      await db.drop();
    }
  });

  test('a fixed list is put on the documents of a collection, whatever fields they have', async () => {
    await mongo.db.collection<any>('items').insertMany([
      { _id: 1, name: 'Rope', 'a.b': 1 },
      { _id: 2, '_keelsync_rule.allow0': 'user:eve' },
    ]);
    const apply = (access?: string[]) =>
      keelsync.apply({
        shop: {
          source: { kind: 'mongodb', url: mongo.url, collections: ['items'], access },
          sink: index.sink,
        },
      });
    await apply();
    await keelsync.ok('wait', 'shop');
    await apply(['group:staff']);
    expect([await finds('group:staff'), await finds('user:eve')]).toEqual([['1', '2'], []]);
    expect((await keelsync.ok('verify', 'shop', '--deep')).drift).toEqual(NO_DRIFT);
  });
});
