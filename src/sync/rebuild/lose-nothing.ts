// Makes sure that a new index holds every document that the serving one does.

import { KeelsyncError } from '../../model/errors';
import type { Target } from '../../model/target';
import { findExcused } from '../../state/differences';
import { keyOf, type RunJob } from '../job/job';
import type { Refreshed } from '../refresh/attempt';
import type { Rebuilding } from './rebuild';

/** A swap must lose nothing, so the new index may refuse only what the old one refused too. */
export async function requireAccepted(
  job: RunJob,
  { target, outcomes }: Refreshed,
  cause: 'reason' | 'mirrorRefusal',
): Promise<void> {
  const refused = outcomes.flatMap(({ item, [cause]: said }) =>
    said === undefined ? [] : [{ id: item.id, cause: said }],
  );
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
  const brief = first.cause.replace(/['"(][^]*/, '…');
  throw new KeelsyncError('operator', {
    code: 'REBUILD_REJECTED',
    message: `the new index refuses ${first.id}, which the old one holds: ${brief}`,
    remedy:
      "The old index goes on serving. Correct the mappings or that item, and rebuild again. The worker's log has the whole reason.",
  });
}

export async function carryOver(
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
