import type { RangeReader } from '../../../model/source';
import type { Plans } from '../catalog/plans';
import type { Database } from '../database';
import { readRange } from './read';
import { estimateRows, splitKeys } from './sample';
import { orWithoutWheres } from './sift';

export function openRanges(db: Database, plans: Plans): RangeReader {
  return {
    estimate: (target) =>
      plans.reading(target, (plan) => orWithoutWheres(plan, (rows) => estimateRows(db, rows))),
    split: (target, count) =>
      plans.reading(target, (plan) => orWithoutWheres(plan, (rows) => splitKeys(db, rows, count))),
    read: (target, range, limit) =>
      plans.reading(target, (plan) => readRange(db, plan, range, limit)),
  };
}
