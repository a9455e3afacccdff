// The one write path. `refresh` takes a permit, has `reading` ask the source and `attempt` render
// and deliver, and repeats what the sink did not take. Its caller then has `commit` record the
// outcome.

import { addApplied, emptyReport, type PackedRecords } from '../../model/batch';
import { type Problem, problemOf } from '../../model/errors';
import { refOf } from '../../model/ids';
import { COUNTERS, noCounts } from '../../model/run';
import type { Stamp } from '../../model/sink';
import type { Key, Target } from '../../model/target';
import { type Job, pause } from '../job/job';
import { slices } from '../job/overlap';
import { type Permit, permitsFor } from '../job/permits';
import { attempt, type Refreshed, type RefreshOptions } from './attempt';
import { attemptPacked, packedReaderOf } from './packed';
import { type Item, readItems } from './reading';
import { sinkBusy } from './send';

const RUN_PATIENCE_MS = 30_000;
const MAX_BACKOFF_MS = 2000;
/** Fewer keys gain nothing from a packed read, and a deleted one would be asked about twice. */
const LEAST_PACKED_KEYS = 20;
const OVERTAKEN = 'another writer keeps overtaking this one';
const TOO_SLOW = 'one item takes longer than its index.gc_deletes allows, so raise that';

export interface Refresher {
  permit(): Promise<Permit>;
  /** In a keyspace, no item may be in two calls at once. */
  refresh(items: Item[], options?: RefreshOptions): Promise<Refreshed>;
  /** The same for bare keys, which the source may read packed. */
  refreshKeys(keys: Key[]): Promise<Refreshed>;
  /** Writes what a packed read gave that began after its permit was taken. */
  refreshPacked(records: PackedRecords, permit: Permit): Promise<Refreshed>;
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
  async function read(
    items: Item[],
    floor: Stamp,
    { unasked }: RefreshOptions,
  ): Promise<NonNullable<RefreshOptions['first']>> {
    const permit = await permits.take(floor);
    if (unasked)
      return { permit, results: items.map(({ key }) => ({ key: key ?? '', status: 'gone' })) };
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
      const reading = (tries === 0 && options.first) || (await read(items, floor, options));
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

  async function refresh(
    items: Item[],
    options: RefreshOptions = {},
    done: Refreshed = { target, outcomes: [], applied: emptyReport().applied, work: noCounts() },
  ): Promise<Refreshed> {
    while (items.length > 0) {
      const postponed: Item[] = [];
      await refreshSome(items, options, done, postponed);
      [items, options] = [postponed, { ...options, first: undefined }];
    }
    return done;
  }

  async function refreshPacked(records: PackedRecords, permit: Permit): Promise<Refreshed> {
    const { done, again, refused } = await attemptPacked(job, target, records, permit);
    if (refused) permits.discard(permit);
    return refresh(again, {}, done);
  }

  return {
    permit: () => permits.take(),
    refresh,
    refreshPacked,
    async refreshKeys(keys) {
      const reader = keys.length >= LEAST_PACKED_KEYS && (await packedReaderOf(job, target));
      if (reader) {
        const permit = await permits.take();
        const records = await reader.byKeys(target, keys);
        if (records) return refreshPacked(records, permit);
      }
      return refresh(keys.map((key) => refOf(target.ids, key)));
    },
  };
}
