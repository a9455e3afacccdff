import { KeelsyncError } from '../../model/errors';
import { noCounts } from '../../model/run';
import type { Target } from '../../model/target';
import { addCounts } from '../../state/counts';
import { pageDeadLetterRefs } from '../../state/dead-letters';
import { findExcused } from '../../state/differences';
import { listHolds, pageHeld } from '../../state/holds';
import { countLedger, pageLedger } from '../../state/ledger';
import { beginStep, changeLock, listOpenRuns } from '../../state/runs';
import { planOf, type RangePlan } from '../stream/bootstrap';
import { commit, type Counter } from '../refresh/commit';
import { fenced, fencedConnector, keyOf, until, type RunJob } from '../job/job';
import { pagesAfter } from '../job/overlap';
import { copyRange, openRanges, type RangeUnit } from '../refresh/ranges';
import { unsizedBatch } from '../refresh/reading';
import { rebuilding, type Rebuilding } from './rebuild';
import { refresherFor, type Refreshed } from '../refresh/refresh';
import { itemOf, setOf, stagedPager } from '../job/staged';
import { sweep } from '../refresh/sweep';
import { findDrift } from '../compare/verify';

const PAGE_SIZE = 1000;

/** What fails is tried again behind the swap, and counted there. */
const asCopy: Counter = ({ status }) =>
  status === 'created' || status === 'updated' ? 'added' : null;

/** A swap must lose nothing, so the new index may refuse only what the old one refused too. */
async function requireAccepted(job: RunJob, { target, settled }: Refreshed): Promise<void> {
  const streams = job.connector.mode === 'stream';
  const refused = settled.flatMap(({ item, reason, mirrorRefusal }) => {
    const cause = streams ? reason : mirrorRefusal;
    return cause === undefined ? [] : [{ id: item.id, cause }];
  });
  if (refused.length === 0) return;
  const excused = await findExcused(
    job.store,
    keyOf(job, target),
    refused.map(({ id }) => id),
  );
  const first = refused.find(({ id }) => !excused.has(id));
  if (!first) return;
  job.log.error(first, 'the new index refuses a document');
  // An error reaches Temporal's history, and a server's reason goes on to quote the document.
  const cause = first.cause.replace(/['"(][^]*/, '…');
  throw new KeelsyncError('operator', {
    code: 'REBUILD_REJECTED',
    message: `the new index refuses ${first.id}, which the old one holds: ${cause}`,
    remedy:
      "The old index goes on serving. Correct the mappings or that item, and rebuild again. The worker's log has the whole reason.",
  });
}

async function carryOver(
  { rebuilder, plan }: Rebuilding,
  target: Target,
  ids: string[],
): Promise<void> {
  const lost = ids.length === 0 ? 0 : await rebuilder.carryOver(plan, target, ids);
  if (lost === 0) return;
  throw new KeelsyncError('operator', {
    code: 'REBUILD_REJECTED',
    message: `the new index refuses ${lost} documents of ${target.name} that are held or have a dead letter`,
    remedy:
      'The old index goes on serving. Settle keelsync holds and keelsync errors, and rebuild again.',
  });
}

/** Writes a scan's documents to both indexes, so that the ledger stays true of either. */
async function fillFromLedger(job: RunJob, rebuild: Rebuilding, target: Target): Promise<void> {
  const refresher = refresherFor(job, target);
  await sweep(job, {
    unit: `fill:${target.name}`,
    page: (after) => pageLedger(job.store, keyOf(job, target), after, unsizedBatch(job)),
    async work(rows) {
      const items = rows.map((row) => itemOf(target, row));
      const refreshed = await refresher.refresh(items, { keepGone: true });
      await requireAccepted(job, refreshed);
      const kept = refreshed.settled.flatMap(({ status, item }) =>
        status === 'gone' || status === 'failed' ? item.id : [],
      );
      await carryOver(rebuild, target, kept);
      return { refreshed };
    },
    counter: asCopy,
  });
}

/** Gives a stream's ranges that are left to copy. A scan's documents are copied here. */
export async function planFill(job: RunJob): Promise<RangePlan> {
  const rebuild = await rebuilding(job);
  const units: RangeUnit[] = [];
  let rows = 0;
  for (const { target } of rebuild.surveyed) {
    if (job.connector.mode === 'scan') rows += await countLedger(job.store, keyOf(job, target));
    else {
      const open = await openRanges(job, target, job.runId);
      units.push(...open.units);
      rows += open.rows;
    }
  }
  await beginStep(job.store, job.runId, 'filling', rows);
  if (job.connector.mode === 'scan') {
    for (const { target } of rebuild.surveyed) await fillFromLedger(job, rebuild, target);
  }
  return planOf(job, units);
}

export async function fillRange(job: RunJob, unit: RangeUnit): Promise<void> {
  const { surveyed, next } = await rebuilding(job);
  const target = surveyed.find(({ state }) => state.name === unit.target)?.target;
  if (!target) return;
  // Dead letters and holds describe the serving index, so these writes settle none of them.
  await copyRange(next, target, unit, async (refreshed, save) => {
    await requireAccepted(job, refreshed);
    const added = refreshed.settled.filter((settled) => asCopy(settled) === 'added').length;
    await fenced(job, async (tx) => {
      await save(tx);
      await addCounts(tx, job.connector.id, job.runId, {
        ...noCounts(),
        added,
        fetched: refreshed.work.fetched,
      });
    });
  });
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
  const streams = job.connector.mode === 'stream';
  const refresher = refresherFor(streams ? rebuild.next : job, target);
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
    const refreshed = await refresher.refresh(items, { keepGone: !streams });
    await requireAccepted(job, refreshed);
    if (!streams) await commit(job, [refreshed], () => null);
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
