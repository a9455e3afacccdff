import { useInstallation } from '../../support/installation';
import { createMysqlDatabase, useMysqlServer } from '../../support/mysql';
import { describeLifecycle } from '../lifecycle';
import { NEVER } from '../source-fixtures';

const keelsync = useInstallation();
const [mysql, mariadb] = [useMysqlServer('mysql'), useMysqlServer('mariadb')];

const fixture = (server: { url: string }, streams: boolean) => async () => {
  const db = await createMysqlDatabase(server.url);
  await db.query('CREATE TABLE items (id varchar(9) PRIMARY KEY, text text)');
  return {
    connector: {
      source: { kind: 'mysql', url: db.url, tables: ['items'] },
      ...(!streams && { schedule: NEVER }),
    },
    streams,
    put: (key: string, text: string) => db.query('REPLACE INTO items VALUES (?, ?)', [key, text]),
    remove: (key: string) => db.query('DELETE FROM items WHERE id = ?', [key]),
    close: db.drop,
  };
};

describeLifecycle(keelsync, {
  'MySQL streamed': fixture(mysql, true),
  'MariaDB streamed': fixture(mariadb, true),
  'MySQL scanned': fixture(mysql, false),
});
