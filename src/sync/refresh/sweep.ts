import { advanceStep } from '../../state/runs';
import type { Db } from '../../state/store';
import { checkpoint, type RunJob } from '../job/job';
import { inOrder, pagesAfter } from '../job/overlap';
import type { Refreshed } from './attempt';
import { commit } from './commit';
import type { Counter } from './counters';

const PAGES_AT_ONCE = 2;

export interface Sweep<Row> {
  /** Names its checkpoint within the run. */
  unit: string;
  /** The next rows in the order of their ids; none at the end. */
  page(after: string): Promise<Row[]>;
  /** `also` is saved in one transaction with the refresh and the checkpoint. */
  work(rows: Row[]): Promise<{ refreshed: Refreshed; also?: (tx: Db) => Promise<void> }>;
  counter: Counter;
}

/** Refreshes a list of ids from the state store, page by page, going on from the last checkpoint. */
export async function sweep<Row extends { id: string }>(
  job: RunJob,
  how: Sweep<Row>,
): Promise<void> {
  const saved = checkpoint<string>(job, job.runId, how.unit);
  await inOrder(
    job,
    pagesAfter((await saved.load()) ?? '', how.page),
    PAGES_AT_ONCE,
    ({ rows }) => how.work(rows),
    ({ refreshed, also }, { rows, last }) =>
      commit(job, [refreshed], how.counter, async (tx) => {
        await also?.(tx);
        await saved.save(tx, last);
        await advanceStep(tx, job.runId, rows.length);
      }),
  );
}
