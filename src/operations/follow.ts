// Waits for a workflow that a command has started, and reports its progress.

import { setMaxListeners } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { type Client, WorkflowFailedError, WorkflowNotFoundError } from '@temporalio/client';
import type { Problem } from '../model/errors';
import { problemBehind } from '../model/problem-shape';
import type { RunResult } from '../model/run';
import type { Connector } from '../state/connectors';
import { findRun, resultOf } from '../state/runs';
import { refused } from './refusal';
import type { Session } from './session';
import type { StartedRun } from './start-run';
import { type Watch, watchUntil } from './watch';

type Ending<T> = { result: T } | { problem: Problem };

async function endingOf<T>(
  client: Client,
  workflowId: string,
  signal: AbortSignal,
): Promise<Ending<T> | undefined> {
  const handle = client.workflow.getHandle(workflowId);
  while (!signal.aborted) {
    try {
      return { result: (await client.withAbortSignal(signal, () => handle.result())) as T };
    } catch (error) {
      if (error instanceof WorkflowFailedError || error instanceof WorkflowNotFoundError) {
        return { problem: problemBehind(error, workflowId) };
      }
      // Any other failure is the connection's. The workflow outlives that.
      if (!signal.aborted) await delay(1000);
    }
  }
  return undefined;
}

async function awaitEnding<T>(
  session: Session,
  name: string,
  workflowId: string,
  watch: Watch,
  guard?: (connector: Connector | null) => void,
): Promise<Ending<T>> {
  const stop = new AbortController();
  // The SDK leaves a listener for each long poll, of which Node would warn in a long wait.
  setMaxListeners(0, stop.signal);
  let ending: Ending<T> | undefined;
  const ended = endingOf<T>(await session.client(), workflowId, stop.signal).then(
    (end) => (ending = end),
  );
  try {
    return await watchUntil(session, name, { ...watch, until: ended }, (connector) => {
      if (!ending) guard?.(connector);
      return ending;
    });
  } finally {
    stop.abort();
  }
}

/** A workflow's result. Its failure is thrown, and so is whatever `guard` throws meanwhile. */
export async function followWorkflow<T>(
  session: Session,
  name: string,
  workflowId: string,
  watch: Watch,
  guard?: (connector: Connector | null) => void,
): Promise<T> {
  const ending = await awaitEnding<T>(session, name, workflowId, watch, guard);
  if ('problem' in ending) throw refused(name, ending.problem);
  return ending.result;
}

/** A run that began is a result whatever its outcome. Only one that never did is thrown. */
export async function followRun(
  session: Session,
  name: string,
  { runId, workflowId }: StartedRun,
  watch: Watch,
): Promise<RunResult> {
  const ending = await awaitEnding<RunResult>(session, name, workflowId, watch);
  if ('result' in ending) return ending.result;
  const row = await findRun(session.store, runId);
  if (row?.outcome) return resultOf(row);
  throw refused(name, ending.problem);
}
