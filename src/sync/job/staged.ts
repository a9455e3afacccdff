// A job's access to the sets of ids that its run has staged in the state store.

import { encodeId, isHashedId, storedRef } from '../../model/ids';
import type { Key, Target } from '../../model/target';
import { openSet, pageStaged, type Staged, type StagedSet } from '../../state/staging';
import type { RunJob } from './job';
import type { Item } from '../refresh/reading';

/**
 * A run's sets for each target: the source's keys, the sink's ids, the ids to look at more
 * closely, and those that were found to have drifted.
 */
export type SetName = 'seen' | 'stored' | 'candidates' | 'drift';

export function setOf(
  job: RunJob,
  name: SetName,
  target: Pick<Target, 'name'>,
): Promise<StagedSet> {
  return openSet(job.store, job.runId, `${name}:${target.name}`);
}

export function stagedRef(target: Target, key: Key): Staged {
  const id = encodeId(target.ids, key);
  return isHashedId(target.ids, id) ? { id, key } : { id };
}

export function itemOf<Row extends Staged>(target: Target, row: Row): Row & Item {
  return { ...row, ...storedRef(target.ids, row) };
}

/** Gives the page of a set that follows an id. */
export function stagedPager(
  job: RunJob,
  target: Target,
  set: StagedSet,
  {
    limit = job.source.batchSize,
    ...which
  }: { limit?: number; onlyGone?: boolean; onlyKept?: boolean } = {},
): (after: string) => Promise<(Staged & Item)[]> {
  return async (after) =>
    (await pageStaged(job.store, set.id, { after, limit, ...which })).map((row) =>
      itemOf(target, row),
    );
}
