// The one write path. `refresh` takes a permit, has `reading` ask the source and `attempt` render
// and deliver, and repeats what the sink did not take. Its caller then has `commit` record the
// outcome.

import { addApplied, emptyReport } from '../../model/batch';
import { type Problem, problemOf } from '../../model/errors';
import { COUNTERS, noCounts } from '../../model/run';
import type { Stamp } from '../../model/sink';
import type { Target } from '../../model/target';
import { type Job, pause } from '../job/job';
import { slices } from '../job/overlap';
import { type Permit, permitsFor } from '../job/permits';
import { attempt, type Refreshed, type RefreshOptions, sinkBusy } from './attempt';
import { type Item, readItems } from './reading';

const RUN_PATIENCE_MS = 30_000;
const MAX_BACKOFF_MS = 2000;
const OVERTAKEN = 'another writer keeps overtaking this one';
const TOO_SLOW = 'one item takes longer than its index.gc_deletes allows, so raise that';

export interface Refresher {
  permit(): Promise<Permit>;
  /** In a keyspace, no item may be in two calls at once. */
  refresh(items: Item[], options?: RefreshOptions): Promise<Refreshed>;
}

/**
 * The one way to change a sink: take a stamp, read the items as they are now, write what came
 * back and delete what did not. Whatever the sink did not settle starts again from the stamp, so
 * no write is ever repeated with old data. With `onTrouble` it never gives up on a passing fault.
 */
export function refresherFor(
  job: Job,
  target: Target,
  onTrouble?: (problem: Problem) => Promise<void>,
): Refresher {
  const permits = permitsFor(job, target);
  async function read(items: Item[], floor: Stamp): Promise<NonNullable<RefreshOptions['first']>> {
    const permit = await permits.take(floor);
    return { permit, results: await readItems(job, target, items) };
  }
  /** Refreshes what one bounded read answers into `done`, and adds the other items to `postponed`. */
  async function refreshSome(
    items: Item[],
    options: RefreshOptions,
    done: Refreshed,
    postponed: Item[],
    counted = false,
  ): Promise<void> {
    let progressAt = Date.now();
    let floor = 0n;
    for (let tries = 0; items.length > 0; tries++) {
      const reading = (tries === 0 && options.first) || (await read(items, floor));
      const isRead = (_: unknown, at: number): boolean =>
        reading.results[at]?.status !== 'postponed';
      postponed.push(...items.filter((item, at) => !isRead(item, at)));
      const answered = { ...reading, results: reading.results.filter(isRead) };
      const asked = items.filter(isRead);
      reading.results.length = 0;
      const round = await attempt(job, target, asked, answered, options);
      done.outcomes = done.outcomes.concat(round.outcomes);
      addApplied(done.applied, round.applied);
      if (tries === 0 && !counted) for (const name of COUNTERS) done.work[name] += round.work[name];
      ({ again: items, floor } = round);
      if (items.length === 0) break;

      permits.discard(reading.permit);
      if (round.late && !round.trouble && items.length > 1) {
        // The same batch would be just as late again.
        for (const half of slices(items, Math.ceil(items.length / 2))) {
          await refreshSome(half, { ...options, first: undefined }, done, postponed, true);
        }
        break;
      }
      if (round.outcomes.length > 0 || tries === 0) progressAt = Date.now();
      const stuckFor = Date.now() - progressAt;
      const trouble = round.trouble ?? sinkBusy(round.late ? TOO_SLOW : OVERTAKEN);
      if (onTrouble && stuckFor > MAX_BACKOFF_MS) await onTrouble(problemOf(trouble));
      if (!onTrouble && stuckFor > RUN_PATIENCE_MS) throw trouble;
      // The jitter lets two writers that claim one keyspace take turns.
      const backoff = (round.trouble ? 100 : 10) * 2 ** Math.min(tries, 8);
      await pause(job, Math.min(MAX_BACKOFF_MS, backoff) * (0.5 + Math.random() / 2));
    }
  }

  return {
    permit: () => permits.take(),
    async refresh(items, options = {}) {
      const done: Refreshed = {
        target,
        outcomes: [],
        applied: emptyReport().applied,
        work: noCounts(),
      };
      while (items.length > 0) {
        const postponed: Item[] = [];
        await refreshSome(items, options, done, postponed);
        [items, options] = [postponed, { ...options, first: undefined }];
      }
      return done;
    },
  };
}
