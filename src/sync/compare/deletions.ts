import type { Target } from '../../model/target';
import { countUnheldGone } from '../../state/differences';
import { countHeld, holdGone, insertHold } from '../../state/holds';
import { addDetails, beginStep } from '../../state/runs';
import type { StagedSet } from '../../state/staging';
import type { Db } from '../../state/store';
import { listTargets, updateTarget } from '../../state/targets';
import { keyOf, once, type RunJob } from '../job/job';
import { stagedPager } from '../job/staged';
import { asDeletion } from '../refresh/counters';
import { refresherFor } from '../refresh/refresh';
import { sweep } from '../refresh/sweep';
import { forgetBaseline } from './baseline';
import { type Inference, judge } from './rail';
import { refreshStaying } from './staying';

/** A target's staged ids, of which the source has confirmed some as gone. */
export interface Confirmed {
  target: Target;
  set: StagedSet;
  /** How many documents the target had before the run. */
  documents: number;
  /** False if it did not compare all that the source has, and so leaves a changed source suspect. */
  whole: boolean;
  earlier?: Inference['earlier'];
}

async function inferencesOf(
  tx: Db,
  job: RunJob,
  diffs: Confirmed[],
  dryRun: boolean,
): Promise<Inference[]> {
  const states = await listTargets(tx, job.connector.id);
  const inferences: Inference[] = [];
  for (const { target, set, documents, earlier } of diffs) {
    const { open, rejected } = await countHeld(tx, job.connector.id, target.name);
    // A real reconcile forgets rejections first, so its dry run must count those ids too.
    const rejudged = dryRun ? rejected : 0;
    const deletions = rejudged + (await countUnheldGone(tx, keyOf(job, target), set.id));
    const suspect = states.find(({ name }) => name === target.name)?.suspect ?? false;
    const unheld = Math.max(documents - open - rejected + rejudged, deletions);
    inferences.push({ target: target.name, deletions, documents: unheld, suspect, earlier });
  }
  return inferences;
}

/** No later diff looks at a held document, so it is hidden before its hold is on record. */
async function beforeHolding(job: RunJob, diffs: Confirmed[]): Promise<void> {
  if (!diffs.some(({ target }) => target.access)) return;
  for (const diff of diffs) await refreshStaying(job, diff, false);
  const held = await once(
    job,
    'forecast',
    async (tx) =>
      judge(await inferencesOf(tx, job, diffs, false), job.connector.config.deletion.maxRatio).held,
  );
  for (const diff of diffs)
    if (held.includes(diff.target.name)) await refreshStaying(job, diff, true);
}

/** Judges once in a run, so that a retry halfway through the deletions cannot change the verdict. */
function applyRail(
  job: RunJob,
  diffs: Confirmed[],
  dryRun: boolean,
): Promise<{ held: string[]; passed: number }> {
  const { id: connectorId, config, name } = job.connector;
  return once(job, 'rail', async (tx) => {
    const inferences = await inferencesOf(tx, job, diffs, dryRun);
    const states = await listTargets(tx, connectorId);
    for (const { target, whole } of diffs) {
      if (dryRun || !whole) continue;
      await forgetBaseline(tx, job, target);
      const state = states.find(({ name }) => name === target.name);
      if (state?.suspect) await updateTarget(tx, connectorId, state, { suspect: false });
    }
    const {
      held,
      reason,
      deletions: size,
      documents,
    } = judge(inferences, config.deletion.maxRatio);
    const inferred = inferences.reduce((sum, { deletions }) => sum + deletions, 0);
    if (dryRun) await addDetails(tx, job.runId, { wouldDelete: inferred, wouldHold: size });
    else if (held.length > 0) {
      const id = await insertHold(tx, connectorId, { runId: job.runId, reason, size, documents });
      for (const { target, set } of diffs) {
        if (held.includes(target.name))
          await holdGone(tx, { id, connectorId }, target.name, set.id);
      }
      await addDetails(tx, job.runId, { warnings: [`${name}: ${reason}`] });
      job.log.warn({ hold: id }, reason);
    }
    return { held, passed: inferred - size };
  });
}

/** Deletes what is confirmed gone, unless the rail holds it. Each id is asked about once more. */
export async function deleteBehindRail(
  job: RunJob,
  diffs: Confirmed[],
  dryRun = false,
): Promise<void> {
  await job.books.writes.requireSameSource(job);
  if (!dryRun) await beforeHolding(job, diffs);
  const { held, passed } = await applyRail(job, diffs, dryRun);
  if (dryRun) return;
  await beginStep(job.store, job.runId, 'deleting', passed);
  for (const diff of diffs) {
    const { target, set } = diff;
    if (held.includes(target.name)) {
      // This does something only if an operator's decision has changed the verdict since the forecast.
      await refreshStaying(job, diff, true);
      continue;
    }
    const refresher = refresherFor(job, target);
    await sweep(job, {
      unit: `delete:${target.name}`,
      page: stagedPager(job, target, set, { onlyGone: true }),
      work: async (rows) => ({ refreshed: await refresher.refresh(rows) }),
      counter: asDeletion,
    });
  }
  await job.sink.flush(diffs.map(({ target }) => target));
}
