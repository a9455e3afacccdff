// Comparing a sink with its source. A reconcile, in this file, removes orphans; `verify` finds
// every kind of drift; both narrow their search by digests, and delete only behind the rail.

import type { Digest } from '../../model/digest';
import type { Target } from '../../model/target';
import { forgetRejections } from '../../state/holds';
import { addDetails, beginStep } from '../../state/runs';
import { sealSet, stagedDigests } from '../../state/staging';
import { updateTarget } from '../../state/targets';
import { fenced, once, type RunJob } from '../job/job';
import { setOf } from '../job/staged';
import { type Surveyed, surveyedTargets, workableTargets } from '../survey/surveyed';
import { type Confirmed, deleteBehindRail } from './deletions';
import { confirmAbsences } from './diff';
import { documentsIn, listSink, narrow, searchOf } from './sink-listing';
import { listSource } from './source-listing';

export interface ReconcileOptions {
  target?: string;
  dryRun?: boolean;
  /** The agent reconciles only the targets that need it, and respects rejected holds. */
  byAgent: boolean;
}

export async function targetsToReconcile(
  job: RunJob,
  options: ReconcileOptions,
): Promise<Surveyed[]> {
  const all = await (options.byAgent ? workableTargets : surveyedTargets)(
    job,
    options.target === undefined ? undefined : [options.target],
  );
  const names = await once(job, 'targets', async () =>
    all
      .filter(({ state }) => state.needsReconcile || !options.byAgent)
      .map(({ state }) => state.name),
  );
  return all.filter(({ state }) => names.includes(state.name));
}

/** A source without digests of its own is listed first, and its staged keys give them. */
function digestsOf(job: RunJob, target: Target): (() => Promise<Digest[]>) | null {
  const { source } = job;
  if (source.crawl) return null;
  return async () =>
    source.digests?.(target, { hashes: false }) ??
    stagedDigests(job.store, (await listSource(job, target, { detail: 'bucket' })).id);
}

export async function compareDigests(job: RunJob, options: ReconcileOptions): Promise<void> {
  await beginStep(job.store, job.runId, 'comparing digests', null);
  await job.books.writes.requireSameSource(job);
  for (const { target } of await targetsToReconcile(job, options)) {
    // A source without digests of its own has been listed whole by then.
    const orphansOnly = job.source.digests !== undefined;
    await narrow(job, target, digestsOf(job, target), { hashes: false, orphansOnly });
  }
}

export async function listSourceKeys(job: RunJob, options: ReconcileOptions): Promise<void> {
  await beginStep(job.store, job.runId, 'listing', null);
  for (const { target } of await targetsToReconcile(job, options)) {
    const { ranges } = await searchOf(job, target);
    if (ranges?.length !== 0) await listSource(job, target, { detail: 'none', ranges });
    else {
      const set = await setOf(job, 'seen', target);
      await fenced(job, (tx) => sealSet(tx, set.id));
    }
  }
}

export async function scrollIndex(job: RunJob, options: ReconcileOptions): Promise<void> {
  await beginStep(job.store, job.runId, 'listing', null);
  for (const { target } of await targetsToReconcile(job, options)) {
    await listSink(job, target, { hashes: false });
  }
}

export async function deleteOrphans(job: RunJob, options: ReconcileOptions): Promise<void> {
  const { dryRun = false, byAgent } = options;
  const targets = await targetsToReconcile(job, options);
  const diffs: Confirmed[] = [];
  const details = { keysListed: 0, documentsScanned: 0 };
  await beginStep(job.store, job.runId, 'confirming', null);
  for (const { target } of targets) {
    if (!byAgent && !dryRun) {
      await once(job, `rejections:${target.name}`, (tx) =>
        forgetRejections(tx, job.connector.id, target.name),
      );
    }
    const [seen, stored] = [await setOf(job, 'seen', target), await setOf(job, 'stored', target)];
    details.keysListed += seen.staged;
    details.documentsScanned += stored.staged;
    const set = await confirmAbsences(job, target, { seen, stored }, dryRun);
    diffs.push({ target, set, documents: await documentsIn(job, target), whole: true });
  }
  await addDetails(job.store, job.runId, details);
  await deleteBehindRail(job, diffs, dryRun);
  if (!byAgent) return;
  for (const { target } of targets) await job.books.reference.afterReconcile(job, target);
  await fenced(job, async (tx) => {
    for (const { state } of targets) {
      await updateTarget(tx, job.connector.id, state, { needsReconcile: false });
    }
  });
}
