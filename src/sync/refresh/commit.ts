import { type Counts, noCounts, STATS, WORK } from '../../model/run';
import { addCounts } from '../../state/counts';
import { clearDeadLetters, saveDeadLetters } from '../../state/dead-letters';
import { releaseHeld } from '../../state/holds';
import type { Fenced } from '../../state/leases';
import type { Db } from '../../state/store';
import { fenced, type Job } from '../job/job';
import type { Refreshed } from './attempt';
import type { Counter } from './counters';

async function updateExceptions(
  tx: Db,
  job: Job,
  { target, outcomes, packed }: Refreshed,
  state: Fenced,
): Promise<void> {
  const sound = outcomes.filter(({ status }) => status !== 'failed');
  if (state.hasDeadLetters) {
    const written = sound.map(({ item, stamp }) => ({ id: item.id, stamp }));
    if (packed) for (const id of packed.ids) written.push({ id, stamp: packed.stamp });
    await clearDeadLetters(tx, job.connector.id, target.name, written);
  }
  const letters = outcomes
    .filter(({ reason, mirrorRefusal }) => (reason ?? mirrorRefusal) !== undefined)
    .map(({ item: { id, key }, stamp, reason, mirrorRefusal }) => {
      reason ??= `the new index of a rebuild refuses it: ${mirrorRefusal}`;
      return { id, key, stamp, reason };
    });
  await saveDeadLetters(tx, job.connector.id, target.name, letters);
  state.hasDeadLetters ||= letters.length > 0;
  if (!state.hasHolds) return;
  const decided = sound.filter(({ status }) => status !== 'gone').map(({ item }) => item.id);
  await releaseHeld(tx, job.connector.id, target.name, decided.concat(packed?.ids ?? []));
}

/**
 * Puts refreshes on record: ledger, dead letters, holds and counts, in one transaction with what
 * `also` saves, which is the checkpoint. So a crash either repeats all of it or none.
 */
export function commit(
  job: Job,
  refreshes: Refreshed[],
  counter: Counter,
  also?: (tx: Db, counts: Counts) => Promise<void>,
): Promise<void> {
  return fenced(job, async (tx, state) => {
    const counts = noCounts();
    for (const refreshed of refreshes) {
      await job.books.writes.record(tx, job, refreshed);
      await updateExceptions(tx, job, refreshed, state);
      for (const name of WORK) counts[name] += refreshed.work[name];
      const stats = counter(refreshed);
      for (const name of STATS) counts[name] += stats[name] ?? 0;
    }
    await also?.(tx, counts);
    await addCounts(tx, job.connector.id, job.runId, counts);
  });
}
