// What `keelsync init` writes for a MySQL database.

import type { Starter } from '../../model/descriptor';
import { KeelsyncError } from '../../model/errors';
import { listedTable, starterOf } from '../sql/starter';
import { addressOf } from './address';
import { accountOf, describeTables, tablesIn } from './catalog/catalog';
import { openDatabase } from './database';
import { quoteName } from './tokens';

export async function readStarter(url: string): Promise<Starter> {
  const address = addressOf(url, undefined, '.');
  const { database } = address;
  const db = openDatabase({ address, maxSize: 0 }, { signal: new AbortController().signal });
  try {
    const tables = await describeTables(db, await tablesIn(db, database, false));
    const listed = [...tables.values()].map(listedTable);
    if (listed.some(({ hasKey }) => hasKey)) return starterOf(database, listed);
    const grant = `GRANT SELECT ON ${quoteName(database)}.* TO ${await accountOf(db)};`;
    throw new KeelsyncError('operator', {
      code: 'NO_TABLES',
      message: 'the account sees no table with a primary key in that database',
      remedy: `Check the database name in the URL, or run ${grant}`,
    });
  } finally {
    await db.close();
  }
}
