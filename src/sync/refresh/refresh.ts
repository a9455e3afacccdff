import { blameOf, hasCode, KeelsyncError, type Problem, problemOf } from '../../model/errors';
import { COUNTERS, type Counts, noCounts } from '../../model/run';
import type { Stamp, Write } from '../../model/sink';
import type { ReadResult } from '../../model/source';
import type { Key, Target } from '../../model/target';
import type { LedgerEntry } from '../../state/ledger';
import { type Job, pause } from '../job/job';
import { slices } from '../job/overlap';
import { type Permit, permitsFor } from '../job/permits';
import { cameLate, deliver, type Delivery } from './deliver';
import { type Item, readItems } from './reading';
import { render, type Rendered } from './render';

const RUN_PATIENCE_MS = 30_000;
const MAX_BACKOFF_MS = 2000;
const OVERTAKEN = 'another writer keeps overtaking this one';
const TOO_SLOW = 'one item takes longer than its index.gc_deletes allows, so raise that';

export interface Settled {
  item: Item;
  /** `gone` is an item that the source lacks and that was kept, as the options asked. */
  status: 'created' | 'updated' | 'deleted' | 'absent' | 'unchanged' | 'gone' | 'failed';
  stamp: Stamp;
  entry?: LedgerEntry | null;
  reason?: string;
  links?: Key[];
  mirrorRefusal?: string;
}

/** What a refresh did to the sink. Nothing of it is on record until it is committed. */
export interface Refreshed {
  target: Target;
  settled: Settled[];
  work: Counts;
}

export interface RefreshOptions {
  /** Leaves the documents of gone items for a diff and the rail to judge. */
  keepGone?: boolean;
  freshVectors?: boolean;
  /** The answers of a read that began after its permit was taken. */
  first?: { permit: Permit; results: ReadResult[] };
}

export interface Refresher {
  permit(): Promise<Permit>;
  /** In a keyspace, no item may be in two calls at once. */
  refresh(items: Item[], options?: RefreshOptions): Promise<Refreshed>;
}

interface Round {
  settled: Settled[];
  again: Item[];
  floor: Stamp;
  /** Set if the sink asked for a retry, and not only for a later stamp. */
  trouble: unknown;
  /** It took longer than the sink remembers a delete. */
  late: boolean;
  work: Counts;
}

function sinkBusy(reason: string): KeelsyncError {
  return new KeelsyncError('transient', {
    code: 'SINK_BUSY',
    message: `the sink does not accept writes now: ${reason}`,
    remedy: 'They are retried. If it lasts, look at the health and the load of the sink.',
  });
}

/** Once a write was tried, the sink may hold anything, so no check may be skipped. */
function tried(item: Item): Item {
  return { ...item, hint: null, known: item.known && { ...item.known, dirty: true } };
}

async function attempt(
  job: Job,
  target: Target,
  items: Item[],
  { permit, results }: NonNullable<RefreshOptions['first']>,
  options: RefreshOptions,
): Promise<Round> {
  const round: Round = {
    settled: [],
    again: [],
    floor: 0n,
    trouble: null,
    late: false,
    work: noCounts(),
  };
  const freshVectors = options.freshVectors ?? false;
  const rendered = await render(job, target, items, results, { freshVectors, counts: round.work });

  const batch = { items: [] as Item[], writes: [] as Write[], outcomes: [] as Settled[] };
  items.forEach((item, at) => {
    const fate = rendered[at] as Rendered;
    const { id, key } = item;
    const outcome: Settled = {
      item,
      status: 'gone',
      stamp: permit.stamp,
      links: results[at]?.links,
      reason: fate.action === 'gone' ? fate.reason : undefined,
      entry: fate.action === 'put' || fate.action === 'keep' ? fate.entry : undefined,
    };
    if (fate.action === 'keep') round.settled.push({ ...outcome, status: 'unchanged' });
    else if (fate.action === 'fail') {
      round.settled.push({ ...outcome, status: 'failed', reason: fate.reason });
    } else if (fate.action === 'gone' && options.keepGone && !fate.barred)
      round.settled.push(outcome);
    else {
      batch.items.push(item);
      batch.outcomes.push(outcome);
      batch.writes.push(
        fate.action === 'put'
          ? { op: 'put', id, key: key as Key, json: fate.json, marks: fate.marks }
          : { op: 'delete', id, location: item.location ?? undefined },
      );
    }
  });

  let deliveries: Delivery[];
  try {
    deliveries = await deliver(job, target, batch, permit);
  } catch (error) {
    if (blameOf(error) !== 'transient' || hasCode(error, 'LEASE_LOST', 'SINK_MISSING')) throw error;
    round.trouble = error;
    deliveries = batch.writes.map(() => ({ status: 'retry', reason: '' }));
  }
  round.late = await cameLate(job, target, batch.items, permit);
  batch.outcomes.forEach((outcome, at) => {
    const delivery = deliveries[at] as Delivery;
    if (delivery.status === 'conflict' || delivery.status === 'retry') {
      round.again.push(tried(outcome.item));
      if (delivery.status === 'retry') round.trouble ??= sinkBusy(delivery.reason);
      else if (delivery.stamp > round.floor) round.floor = delivery.stamp;
      return;
    }
    if (round.late && job.connector.mode === 'scan')
      return void round.again.push(tried(outcome.item));
    outcome.status = delivery.status === 'rejected' ? 'failed' : delivery.status;
    if (delivery.status === 'rejected') outcome.reason = delivery.reason;
    if ('mirrorRefusal' in delivery) outcome.mirrorRefusal = delivery.mirrorRefusal;
    round.settled.push(outcome);
  });
  return round;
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
  /** Refreshes what one bounded read answers, and adds the other items to `postponed`. */
  async function refreshSome(
    items: Item[],
    options: RefreshOptions,
    postponed: Item[],
  ): Promise<Refreshed> {
    const done: Refreshed = { target, settled: [], work: noCounts() };
    let progressAt = Date.now();
    let floor = 0n;
    for (let tries = 0; items.length > 0; tries++) {
      const reading = (tries === 0 && options.first) || (await read(items, floor));
      const isRead = (_: unknown, at: number): boolean =>
        reading.results[at]?.status !== 'postponed';
      postponed.push(...items.filter((item, at) => !isRead(item, at)));
      const answered = { ...reading, results: reading.results.filter(isRead) };
      const round = await attempt(job, target, items.filter(isRead), answered, options);
      done.settled = done.settled.concat(round.settled);
      if (tries === 0) done.work = round.work;
      ({ again: items, floor } = round);
      if (items.length === 0) break;

      permits.retire(reading.permit);
      if (round.late && !round.trouble && items.length > 1) {
        // The same batch would be just as late again.
        for (const half of slices(items, Math.ceil(items.length / 2))) {
          const { settled } = await refreshSome(half, { ...options, first: undefined }, postponed);
          done.settled = done.settled.concat(settled);
        }
        break;
      }
      if (round.settled.length > 0 || tries === 0) progressAt = Date.now();
      const stuckFor = Date.now() - progressAt;
      const trouble = round.trouble ?? sinkBusy(round.late ? TOO_SLOW : OVERTAKEN);
      if (onTrouble && stuckFor > MAX_BACKOFF_MS) await onTrouble(problemOf(trouble));
      if (!onTrouble && stuckFor > RUN_PATIENCE_MS) throw trouble;
      // The jitter lets two writers that claim one keyspace take turns.
      const backoff = (round.trouble ? 100 : 10) * 2 ** Math.min(tries, 8);
      await pause(job, Math.min(MAX_BACKOFF_MS, backoff) * (0.5 + Math.random() / 2));
    }
    return done;
  }

  return {
    permit: () => permits.take(),

    async refresh(items, options = {}) {
      let postponed: Item[] = [];
      const done = await refreshSome(items, options, postponed);
      while (postponed.length > 0) {
        [items, postponed] = [postponed, []];
        const { settled, work } = await refreshSome(
          items,
          { ...options, first: undefined },
          postponed,
        );
        done.settled = done.settled.concat(settled);
        for (const name of COUNTERS) done.work[name] += work[name];
      }
      return done;
    },
  };
}
