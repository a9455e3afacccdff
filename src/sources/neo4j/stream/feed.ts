// Polls the change log, and turns each page of changes into the keys of documents.
//
// A round notes the current change id, and then streams all changes behind the feed's place in one
// query. The place moves only to the end of a transaction: Neo4j's documentation says that a query
// from a change's id leaves out that change's transaction, which may mean the rest of it too.

import { setTimeout as delay } from 'node:timers/promises';
import type { ChangeBatch, ChangeFeed, Position } from '../../../model/change-stream';
import { hasCode } from '../../../model/errors';
import type { Key } from '../../../model/target';
import type { ProjectionConfig } from '../config';
import { keyProperties, type NodeRow } from '../cypher';
import type { Graph } from '../graph';
import type { Change, ChangeLog } from './log';
import { throughNeighbours, type Watched } from './neighbours';
import { formerKeys, ownKeys } from './own-keys';
import { placeOf, positionOf } from './position';

const POLL_MS = 200;
/** How long a round waits for its reader, as while the sink is down. */
const PATIENCE_MS = 60_000;

/** Each search for former keys reads the log to its end, so a long round must not make one for each page. */
const SEARCHES_PER_ROUND = 5;

export interface Following {
  graph: Graph;
  log: ChangeLog;
  watched: Watched[];
  signal: AbortSignal;
}

function emptyBatch(): Required<ChangeBatch> {
  return {
    keys: new Map(),
    fanOuts: new Map(),
    truncated: [],
    position: null,
    committedAt: null,
    marked: false,
  };
}

export function openFeed({ graph, log, watched, signal }: Following, from: Position): ChangeFeed {
  const properties = [...new Set(watched.flatMap(({ projection }) => keyProperties(projection)))];
  /** By projection: when it was last said that all of its documents must be read again. */
  const sweptAt = new Map<string, number>();
  let place = placeOf(from);
  let searches = 0;
  let closed = false;

  /** Null if they are too costly to find. */
  async function searchFormerKeys(
    projection: ProjectionConfig,
    nodes: NodeRow[],
  ): Promise<Key[] | null> {
    if (++searches > SEARCHES_PER_ROUND) return null;
    const history = await log.history(
      place.id,
      properties,
      nodes.map(({ element }) => element),
    );
    return formerKeys(projection, properties, nodes, history);
  }

  async function batchOf(changes: Change[], now: number): Promise<ChangeBatch> {
    const batch = {
      ...emptyBatch(),
      committedAt: changes[0] ? (changes[0].committedAt ?? now) : null,
    };
    for (const one of watched) {
      const { projection } = one;
      const { name } = projection;
      const { keys, unclear } = await ownKeys(graph, projection, properties, changes);
      const swept = changes.every(
        ({ committedAt }) => (committedAt ?? now) < (sweptAt.get(name) ?? 0),
      );
      const former =
        unclear.length === 0 || swept ? [] : await searchFormerKeys(projection, unclear);
      if (former === null) {
        batch.truncated.push(name);
        sweptAt.set(name, now);
      }
      const neighbours = await throughNeighbours(graph, one, changes);
      const all = new Set([...keys, ...(former ?? []), ...neighbours.keys]);
      if (all.size > 0) batch.keys.set(name, [...all]);
      if (neighbours.fanOuts.length > 0) batch.fanOuts.set(name, neighbours.fanOuts);
    }
    return batch;
  }

  function moveTo(id: string, time: number, now: number): Position {
    // A time from before the server's clock was set back would end every wait at once.
    place = { id, time: Math.min(Math.max(place.time, time), now) };
    return positionOf(place);
  }

  async function* round(): AsyncGenerator<ChangeBatch> {
    const began = await graph.now();
    const current = await log.current().catch(async (error: unknown) => {
      if (hasCode(error, 'NEO4J_CHANGE_CAPTURE_OFF')) await log.requireContinues(place.id);
      throw error;
    });
    if (current === place.id) {
      yield { ...emptyBatch(), position: moveTo(current, began, began) };
      return;
    }

    searches = 0;
    let last: Change | undefined;
    let now = began;
    for await (const changes of log.pages(place.id, properties)) {
      if (changes.length === 0) continue;
      now = await graph.awaitVisible();
      const batch = await batchOf(changes, now);
      const seen = last ? [last, ...changes] : changes;
      last = changes.at(-1);
      const ended = seen.findLast(({ txId }) => txId !== last?.txId);
      yield { ...batch, position: ended ? moveTo(ended.id, ended.committedAt ?? 0, now) : null };
    }
    // Nothing tells the feed who waits, so the end of each round is put on record at once.
    yield { ...emptyBatch(), position: moveTo(last?.id ?? current, began, now), marked: true };
  }

  async function* rounds(): AsyncGenerator<ChangeBatch, void> {
    while (!closed) {
      yield* round();
      await delay(POLL_MS, undefined, { signal });
    }
  }

  let batches = rounds();
  let idle: NodeJS.Timeout | undefined;
  let [patienceMs, endedAt] = [PATIENCE_MS, ''];

  /** A round keeps a transaction open. The next one begins at the feed's place, so nothing is lost. */
  function endRound(): void {
    // A transaction that is too large to be taken between two pauses must get longer each time.
    [patienceMs, endedAt] = [place.id === endedAt ? 2 * patienceMs : PATIENCE_MS, place.id];
    void batches.return().catch(() => {});
    batches = rounds();
  }

  return {
    async next() {
      clearTimeout(idle);
      const { value } = await batches.next();
      idle = setTimeout(endRound, patienceMs).unref();
      if (!value) throw new Error('the feed has ended');
      return value;
    },
    // The server keeps its log by its own policy, whoever reads it.
    acknowledge() {},
    async close() {
      closed = true;
      clearTimeout(idle);
      // Not awaited: it waits behind a call that is under way, which ends when the source closes.
      void batches.return().catch(() => {});
    },
  };
}
