// A stream that has fallen behind often has the same rows in many batches. A refresh reads a row as
// it is now, so one refresh serves all the changes that came before it.

import { setTimeout as sleep } from 'node:timers/promises';
import type { ChangeBatch, ChangeFeed } from '../../model/change-stream';
import type { Key } from '../../model/target';
import { slices } from '../job/overlap';

/** These bound what is gathered before anything is written: in memory, and in time. */
const MAX_KEYS = 50_000;
const MAX_CHARACTERS = 4 * 2 ** 20;
const MAX_GATHER_MS = 5000;
/** A feed that takes longer has nothing more waiting. */
const PATIENCE_MS = 250;
/** Each call of a feed costs it queries, so while gathering it is asked for several batches at once. */
const LIMITS_AT_ONCE = 5;

function sizeOf({ keys }: ChangeBatch): number {
  return [...keys.values()].reduce((sum, { length }) => sum + length, 0);
}

/** Batches whose keys are merged. */
interface Window {
  add(batch: ChangeBatch): void;
  isFull(): boolean;
  /** Only the last carries a position, so a crash in between replays them all. */
  batches(limit: number): ChangeBatch[];
}

function openWindow(): Window {
  const keys = new Map<string, Set<Key>>();
  const fanOuts = new Map<string, string[]>();
  const end: ChangeBatch = {
    keys: new Map(),
    fanOuts,
    truncated: [],
    position: null,
    committedAt: null,
    marked: false,
  };
  let [count, characters] = [0, 0];
  function weigh(text: string): void {
    count++;
    characters += text.length;
  }
  return {
    add(batch) {
      for (const [name, more] of batch.keys) {
        const known = keys.get(name) ?? new Set();
        keys.set(name, known);
        for (const key of more) if (known.size < known.add(key).size) weigh(key);
      }
      for (const [name, tokens] of batch.fanOuts ?? []) {
        fanOuts.set(name, (fanOuts.get(name) ?? []).concat(tokens));
        tokens.forEach(weigh);
      }
      end.truncated.push(...batch.truncated);
      end.position = batch.position ?? end.position;
      end.committedAt ??= batch.committedAt;
      end.marked ||= batch.marked;
    },
    isFull: () =>
      end.marked || end.truncated.length > 0 || count >= MAX_KEYS || characters >= MAX_CHARACTERS,
    batches(limit) {
      const plain = { truncated: [], position: null, committedAt: end.committedAt, marked: false };
      const pages = [...keys].flatMap(([name, all]) =>
        [...slices([...all], limit)].map((page) => new Map([[name, page]])),
      );
      const last = { ...end, keys: pages.pop() ?? end.keys };
      return [...pages.map((page) => ({ ...plain, keys: page })), last];
    },
  };
}

/** The feed's batches. Behind a large one, those that are already waiting are merged with it. */
export async function* coalesced(feed: ChangeFeed, limit: number): AsyncGenerator<ChangeBatch> {
  /** Asked for, and too late for the last window. */
  let coming: Promise<ChangeBatch> | null = null;

  async function gather(): Promise<ChangeBatch[]> {
    const first = await (coming ?? feed.next(limit));
    coming = null;
    if (sizeOf(first) < limit / 2) return [first];
    const [window, began] = [openWindow(), Date.now()];
    window.add(first);
    while (!window.isFull() && Date.now() - began < MAX_GATHER_MS) {
      coming = feed.next(LIMITS_AT_ONCE * limit);
      // A failure is met again once what was gathered has been written.
      const batch = await Promise.race([coming.catch(() => null), sleep(PATIENCE_MS, null)]);
      if (!batch) break;
      coming = null;
      window.add(batch);
      if ((batch.committedAt ?? Infinity) >= began) break;
    }
    return window.batches(limit);
  }

  for (let ahead: Promise<ChangeBatch[]> | null = null; ;) {
    const batches: ChangeBatch[] = await (ahead ?? gather());
    // The sink would stand idle if the next window were gathered only after this one.
    ahead = batches.length > 1 ? gather() : null;
    ahead?.catch(() => {});
    yield* batches;
  }
}
