// Refreshes the items that an operator has chosen: those of a hold, the dead letters, or one by its key.

import type { Ref } from '../../model/ids';
import type { Target } from '../../model/target';
import { pageDeadLetterRefs } from '../../state/dead-letters';
import { findExcuse } from '../../state/differences';
import { markApproved, pageHeld } from '../../state/holds';
import { beginStep } from '../../state/runs';
import { fenced, keyOf, once, type RunJob } from '../job/job';
import { chooseTarget, namedRef, type Naming } from '../job/named-item';
import { itemOf } from '../job/staged';
import { commit } from '../refresh/commit';
import { asDeletion, bySink, type Counter } from '../refresh/counters';
import { unsizedBatch } from '../refresh/reading';
import { refresherFor } from '../refresh/refresh';
import { sweep } from '../refresh/sweep';
import { surveyedTargets } from '../survey/surveyed';
import { chosenHolds } from './commands';

type Pager = (page: { target: string; after: string; limit: number }) => Promise<Ref[]>;

async function refreshAll(
  job: RunJob,
  pager: Pager,
  counter: Counter,
  keepGone: boolean,
): Promise<void> {
  await job.books.writes.requireSameSource(job);
  const targets: Target[] = (await surveyedTargets(job)).map(({ target }) => target);
  for (const target of targets) {
    const refresher = refresherFor(job, target);
    await sweep(job, {
      unit: `refresh:${target.name}`,
      page: (after) => pager({ target: target.name, after, limit: unsizedBatch(job) }),
      async work(rows) {
        const items = rows.map((row) => itemOf(target, row));
        return { refreshed: await refresher.refresh(items, { keepGone }) };
      },
      counter,
    });
  }
  await job.sink.flush(targets);
}

/** Deletes the ids of these holds that are still gone, unless a hold was rejected meanwhile. */
export async function approveHolds(job: RunJob, approved: string[]): Promise<void> {
  const { id } = job.connector;
  const chosen = await once(job, 'holds', async (tx) =>
    (await chosenHolds(tx, id)).flatMap(({ id, count }) =>
      approved.includes(id) ? { id, count } : [],
    ),
  );
  const holds = chosen.map(({ id }) => id);
  await beginStep(
    job.store,
    job.runId,
    'deleting',
    chosen.reduce((sum, { count }) => sum + count, 0),
  );
  await refreshAll(job, (page) => pageHeld(job.store, id, { ...page, holds }), asDeletion, false);
  await fenced(job, (tx) => markApproved(tx, holds));
}

/** An item that has gone meanwhile is deleted only on evidence: by the stream, or by the next diff. */
export async function retryDeadLetters(job: RunJob): Promise<void> {
  await beginStep(job.store, job.runId, 'retrying', null);
  await refreshAll(
    job,
    (page) => pageDeadLetterRefs(job.store, job.connector.id, page),
    bySink,
    true,
  );
}

/** Reads one item and writes it, whatever is on record of it. A document that a hold keeps is not deleted. */
export async function refreshItem(job: RunJob, naming: Naming): Promise<void> {
  await job.books.writes.requireSameSource(job);
  const target = chooseTarget(
    (await surveyedTargets(job, naming.target ? [naming.target] : undefined)).map(
      (one) => one.target,
    ),
    naming.target,
  );
  const ref = namedRef(target, naming.key);
  const { hold } = await findExcuse(job.store, keyOf(job, target), ref.id);
  const refreshed = await refresherFor(job, target).refresh([ref], { keepGone: hold !== null });
  await commit(job, [refreshed], bySink);
  await job.sink.flush([target]);
}
