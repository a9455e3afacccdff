// The ways in which a run counts what its refreshes did.

import type { Stats } from '../../model/run';
import type { ItemOutcome, Refreshed } from './attempt';

export type Counter = (refreshed: Refreshed) => Partial<Stats>;

function tally({ outcomes, packed }: Refreshed): Record<ItemOutcome['status'], number> {
  const counts = { written: packed?.ids.length ?? 0, removed: 0, unchanged: 0, gone: 0, failed: 0 };
  for (const { status } of outcomes) counts[status]++;
  return counts;
}

/** What the sink answered. A write that is repeated after a crash shows as modified. */
export const bySink: Counter = (refreshed) => {
  const { written, removed, unchanged, failed } = tally(refreshed);
  // The sink has counted an item twice if it had to be written twice.
  const added = Math.min(written, refreshed.applied.created);
  const deleted = Math.min(removed, refreshed.applied.deleted);
  return { added, modified: written - added, deleted, unchanged, errors: failed };
};

/** For documents known to have been in the sink, whose delete an earlier attempt may have made. */
export const asDeletion: Counter = (refreshed) => ({
  ...bySink(refreshed),
  deleted: tally(refreshed).removed,
});

/** Into an empty target every row is new, even one that an attempt before a crash had written. */
export const asAddition: Counter = (refreshed) => ({
  ...bySink(refreshed),
  added: tally(refreshed).written,
  modified: 0,
});

/** For a rebuild. What fails is tried again behind the swap, and counted there. */
export const asCopy: Counter = (refreshed) => ({ added: tally(refreshed).written });

/** By the ledger rows, which change only with the checkpoint, so that a retry counts the same. */
export const byLedger: Counter = (refreshed) => {
  const stats = bySink(refreshed);
  // The lookup in the ledger has failed.
  if (refreshed.outcomes.some(({ item }) => item.known === undefined)) return stats;
  const known = tally({
    ...refreshed,
    outcomes: refreshed.outcomes.filter(({ item }) => item.known?.contentHash),
  });
  return {
    ...stats,
    added: tally(refreshed).written - known.written,
    modified: known.written,
    deleted: Math.max(known.removed, stats.deleted ?? 0),
  };
};
