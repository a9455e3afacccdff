// Hides the documents whose rules a scan could not confirm. A folder or a space that has closed to
// the connector's account has most likely closed to other readers too.

import type { Target } from '../../model/target';
import { pageFindable } from '../../state/ledger';
import { keyOf, type RunJob } from '../job/job';
import { itemOf, setOf } from '../job/staged';
import { refresherFor } from '../refresh/refresh';
import { sweep } from '../refresh/sweep';

const PAGE_SIZE = 500;

/**
 * `unlisted` spares the items that this run's listing has, since the scan goes on with those.
 * `held` takes only those of them that were held while the target had no permissions.
 */
export async function hideUnconfirmed(
  job: RunJob,
  target: Target,
  which: 'unlisted' | 'held' | 'all',
): Promise<void> {
  const onlyHeld = which === 'held';
  if (!(onlyHeld ? target.access : target.access?.own || target.access?.rows)) return;
  const except = which === 'all' ? null : (await setOf(job, 'seen', target)).id;
  const refresher = refresherFor(job, target);
  await sweep(job, {
    unit: `hide ${which}:${target.name}`,
    page: (after) =>
      pageFindable(job.store, keyOf(job, target), { after, limit: PAGE_SIZE, except, onlyHeld }),
    work: async (rows) => ({
      refreshed: await refresher.refresh(
        rows.map((row) => itemOf(target, row)),
        { keepGone: true, unasked: true },
      ),
    }),
    counter: () => ({}),
  });
  await job.sink.flush([target]);
}
