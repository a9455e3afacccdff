// Has the new indexes filled, and verifies them before the swap.

import type { Target } from '../../model/target';
import { pageDeadLetterRefs } from '../../state/dead-letters';
import { findExcused } from '../../state/differences';
import { listHolds, pageHeld } from '../../state/holds';
import { beginStep, changeLock, listOpenRuns } from '../../state/runs';
import { findDrift } from '../compare/verify';
import { fencedConnector, keyOf, type RunJob, until } from '../job/job';
import { pagesAfter } from '../job/overlap';
import { setOf, stagedPager } from '../job/staged';
import { planOf, type RangePlan } from '../refresh/range-plan';
import { unsizedBatch } from '../refresh/reading';
import { carryOver } from './lose-nothing';
import { rebuilding, type Rebuilding } from './rebuild';

const PAGE_SIZE = 1000;

export async function planFill(job: RunJob): Promise<RangePlan> {
  return planOf(job, await job.books.filler.plan(job, await rebuilding(job)));
}

function retakeLock(job: RunJob): Promise<boolean> {
  return fencedConnector(job, async (tx, { id }) => {
    const open = await listOpenRuns(tx, id);
    if (open.some((run) => run.lock === 'operation' && run.id !== job.runId)) return false;
    await changeLock(tx, job.runId, 'operation');
    return true;
  });
}

async function mend(job: RunJob, rebuild: Rebuilding, target: Target): Promise<void> {
  const pager = stagedPager(job, target, await setOf(job, 'drift', target), {
    limit: unsizedBatch(job),
  });
  for await (const { rows } of pagesAfter('', pager)) {
    const excused = await findExcused(
      job.store,
      keyOf(job, target),
      rows.map(({ id }) => id),
    );
    const items = rows.filter(({ id }) => !excused.has(id));
    await job.books.filler.mend(job, rebuild, target, items);
  }
}

/** Verifies the new index and mends it, then gives it what only the old one has. */
export async function checkNewIndexes(job: RunJob): Promise<void> {
  await beginStep(job.store, job.runId, 'verifying', null);
  await until(job, () => retakeLock(job));
  const rebuild = await rebuilding(job);
  const { store, connector } = job;
  const holds = (await listHolds(store, connector.id)).map(({ id }) => id);
  for (const { target } of rebuild.surveyed) {
    await findDrift(rebuild.next, target, false);
    await mend(job, rebuild, target);
    const page = { target: target.name, limit: PAGE_SIZE };
    for (const pages of [
      pagesAfter('', (after) => pageHeld(store, connector.id, { ...page, after, holds })),
      pagesAfter('', (after) => pageDeadLetterRefs(store, connector.id, { ...page, after })),
    ]) {
      for await (const { rows } of pages)
        await carryOver(
          rebuild,
          target,
          rows.map(({ id }) => id),
        );
    }
  }
}
