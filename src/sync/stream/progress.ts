import { reported } from '../../logging/secrets';
import type { ChangeBatch, ChangeFeed, Position } from '../../model/change-stream';
import type { Problem } from '../../model/errors';
import { COUNTERS, noCounts } from '../../model/run';
import { advanceCursor } from '../../state/cursors';
import type { Job } from '../job/job';
import { reportOn, reportProblem } from '../job/report';
import type { Refreshed } from '../refresh/attempt';
import { commit } from '../refresh/commit';
import { bySink } from '../refresh/counters';
import { hasWorkLeft } from '../survey/faults';

const BUSY_COMMIT_MS = 200;
const IDLE_COMMIT_MS = 5000;
/** A stream that has had no change for this long does its chores less often, by this factor. */
const DORMANT = { afterMs: 60_000, factor: 3 };
const MAX_PENDING_ITEMS = 10_000;

export interface StreamProgress {
  /** Takes the batches in order, each once the sink has settled all of it. */
  record(batch: ChangeBatch, refreshes: Refreshed[]): Promise<void>;
  reportTrouble(problem: Problem): Promise<void>;
  /** How long to wait between chores that an active stream does every `ms`. */
  interval(ms: number): number;
}

/**
 * Puts a stream's progress on record, several batches at a time. The position is saved before the
 * source hears of it, so a cursor that is ahead of the record was moved by someone else.
 */
export function streamProgress(job: Job, feed: ChangeFeed): StreamProgress {
  const { store, connector } = job;
  const request = { connector: connector.name, wanted: connector.wanted };
  let pending: Refreshed[] = [];
  let position: Position | null = null;
  let lagSeconds = 0;
  let committedAt = 0;
  let settled = false;
  let settledAt = 0;
  /** Counts of a transaction that has not ended. A crash replays all of it, so they wait for its end. */
  let unfinished = noCounts();

  let changedAt = Date.now();
  const interval = (ms: number): number =>
    Date.now() - changedAt > DORMANT.afterMs ? DORMANT.factor * ms : ms;

  async function settle(): Promise<void> {
    settled = !(await hasWorkLeft(store, connector.id));
    settledAt = Date.now();
    if (!settled) return;
    await reportOn(store, request, ({ problem, settled, wanted, cursorLosses }) =>
      problem === null && settled === wanted && cursorLosses === 0
        ? null
        : { settled: wanted, problem: null, cursorLosses: 0 },
    );
  }

  async function save(): Promise<void> {
    const [refreshes, reached] = [pending, position];
    [pending, position] = [[], null];
    await commit(job, refreshes, bySink, async (tx, counts) => {
      for (const name of COUNTERS) unfinished[name] += counts[name];
      Object.assign(counts, reached === null ? noCounts() : unfinished);
      if (reached === null) return;
      unfinished = noCounts();
      await advanceCursor(tx, connector.id, reached, lagSeconds);
    });
    committedAt = Date.now();
    if (reached !== null) feed.acknowledge(reached);
    // Now and then even so, since a problem may have been reported by other work, and have passed.
    if (!settled || committedAt - settledAt >= IDLE_COMMIT_MS) await settle();
  }

  return {
    interval,
    async record(batch, refreshes) {
      if (batch.committedAt !== null) changedAt = Date.now();
      if (batch.position === null && position !== null) await save();
      if (batch.committedAt !== null || pending.length === 0) {
        lagSeconds = Math.max(0, Date.now() - (batch.committedAt ?? Infinity)) / 1000;
      }
      pending.push(...refreshes);
      position = batch.position;
      const items = pending.reduce(
        (sum, { outcomes, packed }) => sum + outcomes.length + (packed?.ids.length ?? 0),
        0,
      );
      const quiet = items === 0 && settled && lagSeconds === 0;
      const due = Date.now() - committedAt >= (quiet ? interval(IDLE_COMMIT_MS) : BUSY_COMMIT_MS);
      if (due || batch.marked || items >= MAX_PENDING_ITEMS) await save();
    },
    async reportTrouble(problem) {
      settled = false;
      await reportProblem(store, request, reported(connector.name, problem), false);
    },
  };
}
