// Spreads key ranges over the workers that may copy them.

import { listWorkerGroups } from '../../state/workers';
import type { RunJob } from '../job/job';
import type { RangeUnit } from './ranges';

/** Bounds what one round adds to a workflow's history. */
const MAX_UNITS = 500;
const LANES_PER_WORKER = 2;

export interface RangePlan {
  /** None once the work is done. */
  units: RangeUnit[];
  /** How many to copy at once. */
  lanes: number;
}

export async function planOf(job: RunJob, units: RangeUnit[]): Promise<RangePlan> {
  const { workerGroup } = job.connector.config;
  const groups = await listWorkerGroups(job.store);
  const workers = groups.filter(
    (group) => workerGroup === undefined || group === workerGroup,
  ).length;
  return { units: units.slice(0, MAX_UNITS), lanes: LANES_PER_WORKER * Math.max(1, workers) };
}
