import { forgetVersions, removeEntries, saveEntries } from '../../state/ledger';
import type { Db } from '../../state/store';
import { type Job, keyOf } from '../job/job';
import type { Refreshed } from '../refresh/attempt';

/** Saves what a refresh wrote, and forgets what it removed or could not be sure of. */
export async function updateLedger(
  tx: Db,
  job: Job,
  { target, outcomes }: Refreshed,
): Promise<void> {
  const of = keyOf(job, target);
  const entries = outcomes.flatMap(({ item, status, stamp, entry, withheld }) => {
    const saved = withheld ?? (status === 'failed' ? null : entry);
    return saved
      ? [{ ...saved, id: item.id, stamp: status === 'unchanged' ? null : stamp.toString() }]
      : [];
  });
  await saveEntries(tx, of, entries);
  const removed = outcomes.filter(({ status }) => status === 'removed');
  await removeEntries(
    tx,
    of,
    removed.map(({ item, stamp }) => ({ id: item.id, stamp })),
  );
  const unsure = outcomes.filter(
    ({ status, withheld }) => !withheld && (status === 'failed' || status === 'gone'),
  );
  await forgetVersions(tx, of, {
    ids: unsure.map(({ item }) => item.id),
    keepRaw: target.access !== undefined,
  });
}
