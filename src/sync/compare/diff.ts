// Finds the ids that a complete listing lacks, and asks the source about each.

import type { Target } from '../../model/target';
import { clearUnseenDeadLetters } from '../../state/dead-letters';
import { stageCandidates } from '../../state/differences';
import { releaseHeld } from '../../state/holds';
import { beginStep } from '../../state/runs';
import { markGone, requireWhole, type StagedSet } from '../../state/staging';
import { listTargets } from '../../state/targets';
import { keyOf, once, type RunJob } from '../job/job';
import { setOf, stagedPager } from '../job/staged';
import { asDeletion } from '../refresh/counters';
import { readStatuses } from '../refresh/reading';
import { refresherFor } from '../refresh/refresh';
import { sweep } from '../refresh/sweep';
import { workableTargets } from '../survey/surveyed';
import { documentsBefore } from './baseline';
import { type Confirmed, deleteBehindRail } from './deletions';

/**
 * Asks the source about each document that a complete listing lacks. `stored` holds the sink's
 * ids, or is null for the ledger's. An item that the listing saw to be barred is deleted at once.
 */
export async function confirmAbsences(
  job: RunJob,
  target: Target,
  sets: { seen: StagedSet; stored: StagedSet | null },
  dryRun = false,
): Promise<StagedSet> {
  const { seen, stored } = sets;
  if (!seen.sealed || stored?.sealed === false) throw new Error('a diff needs complete listings');
  const set = await setOf(job, 'candidates', target);
  await once(job, `diff:${target.name}`, async (tx) => {
    await requireWhole(tx, seen);
    if (stored) await requireWhole(tx, stored);
    await stageCandidates(tx, keyOf(job, target), {
      into: set.id,
      seen: seen.id,
      stored: stored?.id ?? null,
    });
  });

  // What is barred to another account than before says nothing about what readers may see.
  const suspect = (await listTargets(job.store, job.connector.id, [target.name]))[0]?.suspect;
  const refresher = refresherFor(job, target);
  await sweep(job, {
    unit: `confirm:${target.name}`,
    page: stagedPager(job, target, set),
    async work(rows) {
      const asked = rows.filter((row) => !row.excluded || dryRun);
      const answers = await readStatuses(job, target, asked);
      const idsThatAre = (status: string): string[] =>
        asked.filter((_, at) => answers[at] === status).map(({ id }) => id);
      // What is excluded or barred leaves at once: it must not stay searchable behind a hold.
      const barred = new Set(idsThatAre('barred'));
      const atOnce = !dryRun && !suspect;
      const leaving = dryRun
        ? []
        : rows.filter((row) => row.excluded || (atOnce && barred.has(row.id)));
      return {
        refreshed: await refresher.refresh(leaving),
        async also(tx) {
          await markGone(tx, set.id, [...idsThatAre('gone'), ...(atOnce ? [] : barred)]);
          if (!dryRun) await releaseHeld(tx, job.connector.id, target.name, idsThatAre('found'));
        },
      };
    },
    counter: asDeletion,
  });
  return set;
}

/** The ledger minus the keys that a scan saw, for each target whose listing was complete. */
export async function detectDeletions(job: RunJob): Promise<void> {
  await beginStep(job.store, job.runId, 'confirming', null);
  const diffs: Confirmed[] = [];
  for (const { target } of await workableTargets(job)) {
    const seen = await setOf(job, 'seen', target);
    if (!seen.sealed) continue;
    const set = await confirmAbsences(job, target, { seen, stored: null });
    diffs.push({ target, set, documents: await documentsBefore(job, target), whole: true });
    await clearUnseenDeadLetters(job.store, job.connector.id, target.name, seen.id);
  }
  if (diffs.length > 0) await deleteBehindRail(job, diffs);
}
