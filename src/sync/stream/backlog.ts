import { faultOf, isConfined } from '../../model/errors';
import { refOf } from '../../model/ids';
import type { Key, Target } from '../../model/target';
import { dequeue, enqueue, enqueueFanOuts, pageQueue, type Queued } from '../../state/queue';
import {
  endTargetCondition,
  listTargetConditions,
  saveTargetCondition,
} from '../../state/target-conditions';
import { changesOf, fenced, type Job, keyOf, pause } from '../job/job';
import { slices } from '../job/overlap';
import type { Refreshed } from '../refresh/attempt';
import { commit } from '../refresh/commit';
import { bySink } from '../refresh/counters';
import type { Refresher } from '../refresh/refresh';

const PAGE = 4000;
/** So many keys of a page are refreshed together, beside the others. */
const PART = 2000;
/** The stream itself says when it has queued something. Other writers seldom do. */
const POLL_MS = 5000;
const STALLED_POLL_MS = 1000;
const RETRY_MS = 3000;

export type Writers = Map<string, { target: Target; refresher: Refresher }>;
type InTurn = <T>(work: () => Promise<T>) => Promise<T>;

/** The work that must not hold up a stream: large fan-outs, and targets that cannot be read now. */
export interface Backlog {
  /** Refreshes the keys, or queues them if their target is stalled. */
  refresh(target: string, keys: Key[]): Promise<Refreshed[]>;
  defer(target: string, fanOuts: string[]): Promise<void>;
  /** Works the queue off, oldest first. */
  work(inTurn: InTurn): Promise<never>;
}

function refreshQueued(refresher: Refresher, items: Queued[]): Promise<Refreshed> {
  const keys = items.flatMap(({ key }) => key ?? []);
  return keys.length === items.length ? refresher.refreshKeys(keys) : refresher.refresh(items);
}

export async function openBacklog(job: Job, writers: Writers): Promise<Backlog> {
  const { store, connector } = job;
  /** When each stalled target is tried again. */
  const stalled = new Map<string, number>();
  for (const { target, kind } of await listTargetConditions(store, connector.id)) {
    if (kind === 'stall' && writers.has(target)) stalled.set(target, 0);
  }

  let wake = new AbortController();
  job.signal.addEventListener('abort', () => wake.abort());

  async function stall(target: Target, error: unknown): Promise<void> {
    if (!isConfined(error)) throw error;
    stalled.set(target.name, Date.now() + RETRY_MS);
    await fenced(job, (tx) => saveTargetCondition(tx, keyOf(job, target), 'stall', faultOf(error)));
  }

  async function release(name: string): Promise<void> {
    if (!stalled.delete(name)) return;
    await fenced(job, (tx) => endTargetCondition(tx, keyOf(job, { name }), 'stall'));
  }

  async function expand(target: Target, fanOuts: Queued[]): Promise<void> {
    const tokens = fanOuts.map(({ key }) => key as string);
    for await (const keys of changesOf(job).expand?.(target, tokens) ?? []) {
      const refs = keys.map((key) => refOf(target.ids, key));
      await fenced(job, (tx) => enqueue(tx, keyOf(job, target), refs, fanOuts));
    }
    await fenced(job, (tx) => dequeue(tx, keyOf(job, target), fanOuts));
  }

  async function workOff(name: string, entries: Queued[], inTurn: InTurn): Promise<void> {
    const writer = writers.get(name);
    if (!writer) return;
    const { target, refresher } = writer;
    const [fanOuts, items] = [
      entries.filter(({ fanOut }) => fanOut),
      entries.filter(({ fanOut }) => !fanOut),
    ];
    try {
      if (fanOuts.length > 0) await expand(target, fanOuts);
      if (items.length > 0) {
        const refreshPart = async (part: Queued[]): Promise<void> =>
          commit(job, [await refreshQueued(refresher, part)], bySink, (tx) =>
            dequeue(tx, keyOf(job, target), part),
          );
        const parts = [...slices(items, PART)];
        // One turn for the whole page, since a truncation must meet no write that is under way.
        const ends = await inTurn(() => Promise.allSettled(parts.map(refreshPart)));
        for (const end of ends) if (end.status === 'rejected') throw end.reason;
      }
      await release(name);
    } catch (error) {
      await stall(target, error);
    }
  }

  return {
    async refresh(name, keys) {
      const writer = writers.get(name);
      if (!writer || keys.length === 0) return [];
      const { target, refresher } = writer;
      try {
        if (!stalled.has(name)) return [await refresher.refreshKeys(keys)];
      } catch (error) {
        await stall(target, error);
      }
      const items = keys.map((key) => refOf(target.ids, key));
      await fenced(job, (tx) => enqueue(tx, keyOf(job, target), items));
      wake.abort();
      return [];
    },

    async defer(name, fanOuts) {
      if (writers.has(name))
        await fenced(job, (tx) => enqueueFanOuts(tx, keyOf(job, { name }), fanOuts));
      wake.abort();
    },

    async work(inTurn) {
      for (;;) {
        wake = new AbortController();
        job.signal.throwIfAborted();
        const due = [...writers.keys()].filter((name) => (stalled.get(name) ?? 0) <= Date.now());
        const page = await pageQueue(store, connector.id, due, PAGE);
        for (const name of new Set(page.map(({ target }) => target))) {
          await workOff(
            name,
            page.filter(({ target }) => target === name),
            inTurn,
          );
        }
        if (page.length > 0) continue;
        for (const name of due) await release(name);
        await pause(wake, stalled.size > 0 ? STALLED_POLL_MS : POLL_MS).catch(() => {});
      }
    },
  };
}
