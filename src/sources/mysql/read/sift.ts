// Finds the rows that make a statement fail, so that the others can be read.

import { messageOf } from '../../../model/errors';
import type { Key } from '../../../model/target';
import type { Plan } from '../catalog/plan';
import { isRowError } from '../errors';
import { amongSql, columnSql } from './keys';
import { ROOT } from './sql';

/** With more faulty rows than this among a batch, the fault is the table's and not the rows'. */
const MAX_FAULTY = 100;

export function amongKeys(plan: Plan, keys: Key[]): string {
  const columns = plan.key.map((column) => columnSql(ROOT, column));
  return amongSql(columns, plan.key, keys);
}

/** Gives `read` the keys, and halves them until each failure has its row. Returns why those rows failed. */
export async function sift(
  keys: Key[],
  read: (keys: Key[]) => Promise<void>,
): Promise<Map<Key, string>> {
  const faulty = new Map<Key, string>();
  const waiting = keys.length > 0 ? [keys] : [];
  for (let some; (some = waiting.pop());) {
    try {
      await read(some);
    } catch (error) {
      if (!isRowError(error) || faulty.size >= MAX_FAULTY) throw error;
      const half = some.length >> 1;
      if (half > 0) waiting.push(some.slice(half), some.slice(0, half));
      else faulty.set(some[0] as Key, `MySQL cannot read it: ${messageOf((error as Error).cause)}`);
    }
  }
  return faulty;
}
