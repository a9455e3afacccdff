import type { RangeReader } from '../../../model/source';
import type { Plans } from '../catalog/plans';
import type { Database } from '../database';
import { readRange } from './read';
import { estimateRows, splitKeys } from './sample';

export function openRanges(db: Database, plans: Plans): RangeReader {
  return {
    estimate: (target) => plans.reading(target, (plan) => estimateRows(db, plan)),
    split: (target, count) => plans.reading(target, (plan) => splitKeys(db, plan, count)),
    async read(target, range, limit) {
      const rows = await plans.reading(target, (plan) => readRange(db, plan, range, limit));
      return rows.map(({ key, content }) => ({ key, content, status: 'found' }));
    },
  };
}
