// Pages through a result that the server computes once.

import { spooled } from '../../sql/spool';
import type { Session } from '../database';

export function spooledRows<Row extends unknown[]>(
  db: Session,
  sql: string,
  size: number,
): AsyncGenerator<Row[]> {
  return spooled<Row>(async (keep) => {
    const rows: Row[] = [];
    let kept = Promise.resolve();
    await db.each<Row>(sql, (row) =>
      rows.push(row) < size ? undefined : (kept = keep(rows.splice(0))),
    );
    await kept;
    if (rows.length > 0) await keep(rows);
  });
}
