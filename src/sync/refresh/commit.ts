import { noCounts, WORK, type Counts, type Stats } from '../../model/run';
import { addCounts } from '../../state/counts';
import { clearDeadLetters, saveDeadLetters } from '../../state/dead-letters';
import { releaseHeld } from '../../state/holds';
import type { Fenced } from '../../state/leases';
import { forgetVersions, removeEntries, saveEntries } from '../../state/ledger';
import type { Db } from '../../state/store';
import { fenced, keyOf, type Job } from '../job/job';
import type { Refreshed, Settled } from './refresh';

export type Counter = (settled: Settled) => keyof Stats | null;

const COUNTED_AS: Record<Settled['status'], keyof Stats | null> = {
  created: 'added',
  updated: 'modified',
  deleted: 'deleted',
  unchanged: 'unchanged',
  failed: 'errors',
  absent: null,
  gone: null,
};

/** What the sink answered. A write that is repeated after a crash shows as modified. */
export const bySink: Counter = ({ status }) => COUNTED_AS[status];

/** For documents known to have been in the sink, whose delete an earlier attempt may have made. */
export const asDeletion: Counter = (settled) =>
  settled.status === 'absent' ? 'deleted' : bySink(settled);

/** By the ledger row, which changes only with the checkpoint, so a retry counts the same. */
export const byLedger: Counter = (settled) => {
  const existed = Boolean(settled.item.known?.contentHash);
  if (settled.status === 'absent') return existed ? 'deleted' : null;
  if (settled.status !== 'created' && settled.status !== 'updated') return bySink(settled);
  return existed ? 'modified' : 'added';
};

async function updateLedger(tx: Db, job: Job, { target, settled }: Refreshed): Promise<void> {
  const of = keyOf(job, target);
  const entries = settled.flatMap(({ item, status, stamp, entry }) =>
    entry && status !== 'failed'
      ? [{ ...entry, id: item.id, stamp: status === 'unchanged' ? null : stamp.toString() }]
      : [],
  );
  await saveEntries(tx, of, entries);
  const removed = settled.filter(({ status }) => status === 'deleted' || status === 'absent');
  await removeEntries(
    tx,
    of,
    removed.map(({ item, stamp }) => ({ id: item.id, stamp })),
  );
  const unsure = settled.filter(({ status }) => status === 'failed' || status === 'gone');
  await forgetVersions(
    tx,
    of,
    unsure.map(({ item }) => item.id),
  );
}

async function updateExceptions(
  tx: Db,
  job: Job,
  { target, settled }: Refreshed,
  state: Fenced,
): Promise<void> {
  const sound = settled.filter(({ status }) => status !== 'failed');
  if (state.hasDeadLetters) {
    const written = sound.map(({ item, stamp }) => ({ id: item.id, stamp }));
    await clearDeadLetters(tx, job.connector.id, target.name, written);
  }
  const letters = settled
    .filter(({ reason, mirrorRefusal }) => (reason ?? mirrorRefusal) !== undefined)
    .map(({ item: { id, key }, stamp, reason, mirrorRefusal }) => {
      reason ??= `the new index of a rebuild refuses it: ${mirrorRefusal}`;
      return { id, key, stamp, reason };
    });
  await saveDeadLetters(tx, job.connector.id, target.name, letters);
  state.hasDeadLetters ||= letters.length > 0;
  if (!state.hasHolds) return;
  const decided = sound.filter(({ status }) => status !== 'gone').map(({ item }) => item.id);
  await releaseHeld(tx, job.connector.id, target.name, decided);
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
      if (job.connector.mode === 'scan') await updateLedger(tx, job, refreshed);
      await updateExceptions(tx, job, refreshed, state);
      for (const name of WORK) counts[name] += refreshed.work[name];
      for (const settled of refreshed.settled) {
        const name = counter(settled);
        if (name) counts[name]++;
      }
    }
    await also?.(tx, counts);
    await addCounts(tx, job.connector.id, job.runId, counts);
  });
}
