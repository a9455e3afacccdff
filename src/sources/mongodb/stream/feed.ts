// Turns the database's change events into batches of keys, each with the position behind it.

import type { ChangeBatch, ChangeFeed } from '../../../model/change-stream';
import { KeelsyncError } from '../../../model/errors';
import type { Key } from '../../../model/target';
import type { CollectionConfig } from '../config';
import { codeOf } from '../errors';
import type { Server } from '../server';
import { type ChangeCursor, type ChangeEvent, type Events, openCursor } from './cursor';
import { cursorLost, type History, PURGED } from './history';

/** The token of a fan-out to every document that a collection has now. */
export const EVERY_DOCUMENT = 'all';

const IDLE_WAIT_MS = 500;
/** Only an empty batch shows that the last events were all, so after events it is not waited for long. */
const BRIEF_WAIT_MS = 50;
/** An idle primary writes a note to its oplog every ten seconds, which moves the position. */
const STANDSTILL_MS = 30_000;

const HISTORY_LOST = 286;
/** The cursor timed out or was on another primary, or the oplog has overtaken it. */
const CURSOR_ENDED = [43, 136];

function changesIn(
  events: ChangeEvent[],
  targetsOf: Map<string, string[]>,
): Pick<ChangeBatch, 'keys' | 'truncated' | 'fanOuts'> {
  const keys = new Map<string, Set<Key>>();
  const [truncated, fanOuts] = [new Set<string>(), new Map<string, string[]>()];
  for (const { type, collection = '', key } of events) {
    for (const target of targetsOf.get(collection) ?? []) {
      if (key !== undefined) keys.set(target, (keys.get(target) ?? new Set<Key>()).add(key));
      // A rename drops the collection that had the name, and brings documents that had no event.
      if (type === 'drop' || type === 'rename') truncated.add(target);
      if (type === 'rename') fanOuts.set(target, [EVERY_DOCUMENT]);
    }
  }
  return {
    keys: new Map([...keys].map(([target, set]) => [target, [...set]])),
    truncated: [...truncated],
    fanOuts,
  };
}

function noMajority({ address }: Server): KeelsyncError {
  return new KeelsyncError('transient', {
    code: 'MONGODB_NO_MAJORITY',
    message: `MongoDB at ${address} has writes that no majority of its members has, and streams none of them`,
    remedy: 'Bring back the members that rs.status() shows as down or lagging. It then catches up.',
  });
}

export async function openFeed(
  server: Server,
  history: History,
  collections: CollectionConfig[],
  from: bigint,
): Promise<ChangeFeed> {
  const targetsOf = new Map<string, string[]>();
  for (const { name, target } of collections)
    targetsOf.set(name, [...(targetsOf.get(name) ?? []), target]);
  /** Every event up to this time has been handed out. */
  let done = from;
  let start = from;
  let [advancedAt, waitMs, marked] = [Date.now(), IDLE_WAIT_MS, -1n];
  let closed = false;

  async function open(at: bigint): Promise<ChangeCursor> {
    const state = await history.inspect(done);
    if (state.status === 'lost') throw cursorLost(state.reason);
    if (closed) throw new Error('the feed is closed');
    return openCursor(server, [...targetsOf.keys()], (start = at));
  }
  let cursor = await open(from);

  async function reopen(at: bigint): Promise<void> {
    await cursor.close();
    cursor = await open(at);
  }

  async function fetch(limit: number, retried = false): Promise<Events> {
    try {
      return await cursor.next(limit, waitMs);
    } catch (error) {
      if (codeOf(error) === HISTORY_LOST) throw cursorLost(PURGED);
      if (retried || !CURSOR_ENDED.includes(codeOf(error))) throw error;
      await reopen(done);
      return fetch(limit, true);
    }
  }

  return {
    async next(limit) {
      const { events, scanned } = await fetch(limit);
      // A stream includes its start, which it reports as scanned even before the log has reached it.
      const fresh = events.filter(({ time }) => time > done);
      const whole = events.length === 0 && scanned > start;
      const invalidation = events.find(({ type }) => type === 'invalidate');
      const reached = invalidation?.time ?? (whole ? scanned : scanned - 1n);
      if (reached > done) [done, advancedAt] = [reached, Date.now()];
      // Dropping the database ends the stream, and would end any that started at the same time.
      if (invalidation) await reopen(invalidation.time + 1n);
      waitMs = events.length > 0 ? BRIEF_WAIT_MS : IDLE_WAIT_MS;

      if (events.length === 0 && Date.now() - advancedAt > STANDSTILL_MS) {
        if ((await history.latest()) > done + 1n) throw noMajority(server);
        advancedAt = Date.now();
      }
      // A mark leaves no trace in the log, so anybody may be waiting for a position that is current.
      const isCurrent = events.length === 0 && marked !== done;
      if (isCurrent) marked = done;
      return {
        ...changesIn(fresh, targetsOf),
        position: String(done),
        committedAt: fresh[0]?.committedAt ?? null,
        marked: isCurrent,
      };
    },
    // The oplog has a size, and keeps nothing for a reader.
    acknowledge() {},
    close() {
      closed = true;
      return cursor.close();
    },
  };
}
