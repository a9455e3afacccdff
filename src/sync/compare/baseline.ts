import type { Target } from '../../model/target';
import { deleteCheckpoints } from '../../state/checkpoints';
import { countLedger } from '../../state/ledger';
import type { Db } from '../../state/store';
import { checkpoint, keyOf, once, type RunJob } from '../job/job';

const scopeOf = (target: Target): string => `baseline:${target.name}`;

/**
 * How many documents a scanned target had before the additions that no diff has judged yet. It
 * outlives a run, or a scan that was cut off after adding would dilute the next one's deletions.
 */
export function documentsBefore(job: RunJob, target: Target): Promise<number> {
  return once(job, `documents:${target.name}`, async (tx) => {
    const kept = checkpoint<number>(job, scopeOf(target), 'documents');
    const documents = Math.min(
      (await kept.load(tx)) || Infinity,
      await countLedger(tx, keyOf(job, target)),
    );
    await kept.save(tx, documents);
    return documents;
  });
}

export function forgetBaseline(tx: Db, job: RunJob, target: Target): Promise<void> {
  return deleteCheckpoints(tx, job.connector.id, scopeOf(target));
}
