import type { RunResult } from '../model/run';
import { brief } from './calls';
import { parseInput } from './failures';
import { asRun } from './run';

export async function approveHold(given: unknown): Promise<RunResult> {
  const input = parseInput('approveHold', given);
  // Before the lock, since the run that has it may open a hold that nobody has seen.
  const holds = await brief('Find the holds').findHolds({
    connector: input.connector,
    hold: input.hold,
  });
  return asRun('approveHold', input, ({ step, on }) =>
    on('Delete the held documents that are still gone').approveHolds({ ...step, holds }),
  );
}

export function retryErrors(given: unknown): Promise<RunResult> {
  const input = parseInput('retryErrors', given);
  return asRun('retryErrors', input, ({ step, on }) =>
    on('Retry dead letters').retryDeadLetters(step),
  );
}

export function refresh(given: unknown): Promise<RunResult> {
  const input = parseInput('refresh', given);
  return asRun('refresh', input, ({ step, on }) =>
    on('Read the item and write it').refreshItem({ ...step, target: input.target, key: input.key }),
  );
}
