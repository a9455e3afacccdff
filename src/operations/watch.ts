import { setTimeout as delay } from 'node:timers/promises';
import { hasCode, KeelsyncError, type Problem, problemOf } from '../model/errors';
import type { Progress } from '../model/run';
import { type Connector, findConnector } from '../state/connectors';
import { listOpenRuns } from '../state/runs';
import { listWorkerGroups } from '../state/workers';
import type { Session } from './session';

const POLL_MS = { first: 50, last: 400 };

/** What somebody who waits for a connector may want to know meanwhile. */
export interface Sighting {
  progress: Progress | null;
  /** Why the work is being retried. */
  problem: Problem | null;
  /** Set while no worker could do the work. */
  noWorker: { group: string | undefined } | null;
}

export interface Watch {
  /** When to stop waiting, in epoch milliseconds. The work goes on. */
  deadline?: number;
  report?(sighting: Sighting): void;
  /** Once this settles, the next look comes at once. */
  until?: Promise<unknown>;
}

async function sight({ store }: Session, connector: Connector): Promise<Sighting> {
  const runs = await listOpenRuns(store, connector.id);
  const [newest] = runs.toSorted((a, b) => Number(b.started_at) - Number(a.started_at));
  const group = connector.config.workerGroup;
  const groups = await listWorkerGroups(store);
  const served = group === undefined ? groups.length > 0 : groups.includes(group);
  return {
    progress: newest?.progress ?? null,
    problem: connector.problem ?? newest?.error ?? null,
    noWorker: served ? null : { group },
  };
}

function timedOut(name: string, last: Sighting | undefined): KeelsyncError {
  const cause = last?.noWorker ? 'no worker is running' : last?.problem?.message;
  return new KeelsyncError('transient', {
    code: 'TIMEOUT',
    message: `${name}: not finished when --timeout ran out${cause ? ` (${cause})` : ''}`,
    remedy: `The request stands. See keelsync status ${name}.`,
  });
}

/**
 * Repeats `look` until it gives a result, and outlasts a restart of the state store. The connector
 * is null once it is removed.
 */
export async function watchUntil<T>(
  session: Session,
  name: string,
  watch: Watch,
  look: (connector: Connector | null) => Promise<T | undefined> | T | undefined,
): Promise<T> {
  let last: Sighting | undefined;
  let wake = (): void => {};
  void watch.until?.then(() => wake());
  for (let pause = POLL_MS.first; ; pause = Math.min(pause * 1.3, POLL_MS.last)) {
    try {
      const connector = await findConnector(session.store, name);
      const result = await look(connector);
      if (result !== undefined) return result;
      if (connector) last = await sight(session, connector);
    } catch (error) {
      if (!hasCode(error, 'STATE_UNREACHABLE')) throw error;
      last = { progress: null, problem: problemOf(error), noWorker: null };
    }
    if (last) watch.report?.(last);
    if (Date.now() >= (watch.deadline ?? Infinity)) throw timedOut(name, last);
    await Promise.race([delay(pause), new Promise<void>((resolve) => (wake = resolve))]);
  }
}
