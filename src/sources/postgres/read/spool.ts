// Pages through a result that the server computes once.

import { spooled } from '../../sql/spool';
import type { Database, Statement } from '../database';

export function spooledPages<Row extends unknown[]>(
  db: Database,
  statement: Statement,
  size: number,
): AsyncGenerator<Row[]> {
  return spooled<Row>((keep) =>
    db.transaction('READ ONLY', async (tx) => {
      await tx.query(`DECLARE pages NO SCROLL CURSOR FOR ${statement.text}`, statement.values);
      for (;;) {
        const rows = await tx.tuples<Row>({ text: `FETCH ${size} FROM pages`, values: [] });
        if (rows.length === 0) return;
        await keep(rows);
      }
    }),
  );
}
