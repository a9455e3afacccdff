import { ApplicationFailure, Context } from '@temporalio/activity';
import { reported } from '../logging/secrets';
import { blameOf, hasCode, KeelsyncError, type Problem, problemOf } from '../model/errors';
import type { Environment } from './environment';

const HEARTBEAT_MS = 500;
/** The worker holds heartbeats back for half of the installation's timeout, which is too often for one this long. */
const LONG_TIMEOUT_MS = 120_000;

/** Hears of a passing fault, and says whether to try again. */
export type OnTrouble = (problem: Problem) => Promise<boolean>;

function failureOf(problem: Problem, retry: boolean): ApplicationFailure {
  const failure = ApplicationFailure.create({
    type: problem.code,
    message: `${problem.message}. ${problem.remedy}`,
    details: [problem],
    nonRetryable: !retry,
  });
  // It would show only this function.
  failure.stack = '';
  return failure;
}

function handedOver(): ApplicationFailure {
  return ApplicationFailure.create({
    type: 'WORKER_STOPPED',
    message: 'The worker is shutting down. The next one goes on from the last checkpoint.',
    nextRetryDelay: 1,
  });
}

/**
 * One attempt of an activity. It heartbeats, and turns any error into a failure that carries a
 * `Problem` and no secret. Checkpoints are in the state store, so heartbeats carry nothing.
 */
export async function attempt<T>(
  env: Environment,
  connector: string,
  work: (signal: AbortSignal) => Promise<T>,
  onTrouble?: OnTrouble,
): Promise<T> {
  const context = Context.current();
  const signal = context.cancellationSignal;
  const timeoutMs = context.info.heartbeatTimeoutMs;
  const timer = timeoutMs
    ? setInterval(
        () => context.heartbeat(),
        timeoutMs < LONG_TIMEOUT_MS ? HEARTBEAT_MS : timeoutMs / 2,
      )
    : undefined;
  try {
    return await work(signal);
  } catch (error) {
    if (signal.aborted)
      throw context.cancellationDetails?.workerShutdown ? handedOver() : signal.reason;
    const problem = reported(connector, problemOf(error));
    if (hasCode(error, 'LEASE_LOST')) throw failureOf(problem, true);
    if (!hasCode(error, 'SUPERSEDED')) {
      const stack =
        error instanceof Error && !(error instanceof KeelsyncError) ? error.stack : undefined;
      const { code, remedy } = problem;
      env.log.warn(
        { connector, activity: context.info.activityType, code, remedy, stack },
        problem.message,
      );
    }
    // While the state store is down or refuses, no failure can be recorded, and all work waits for it.
    const passing = blameOf(error) === 'transient' || hasCode(error, 'STATE_REFUSED');
    throw failureOf(problem, passing && ((await onTrouble?.(problem).catch(() => true)) ?? true));
  } finally {
    clearInterval(timer);
  }
}

const FEW_ATTEMPTS = 4;

/** For work that somebody waits for, and that can simply be asked for again. */
export const fewAttempts: OnTrouble = () =>
  Promise.resolve(Context.current().info.attempt < FEW_ATTEMPTS);
