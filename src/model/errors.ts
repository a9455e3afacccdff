/**
 * Who must act: `transient` heals by itself and is retried; `operator` needs a change to a server
 * or its permissions; `config` needs a change to the config or the command (exit status 2).
 */
export type Blame = 'transient' | 'operator' | 'config';

export interface Problem {
  /** Stable, in upper snake case. */
  code: string;
  /** The cause. The connector's name is put in front where the problem is reported. */
  message: string;
  /** What to do about it: the setting to change, or the exact statement to run. */
  remedy: string;
}

/** One result of `keelsync check`. An error stops `apply`; a warning does not. */
export interface Finding extends Problem {
  level: 'error' | 'warning';
}

export class KeelsyncError extends Error implements Problem {
  override readonly name = 'KeelsyncError';
  readonly code: string;
  readonly remedy: string;
  readonly blame: Blame;
  /**
   * True if the fault concerns only the target that the failed call was about, as a locked table or
   * a blocked index does. The engine then lets that target wait and goes on with the others.
   */
  readonly confined: boolean;

  constructor(blame: Blame, problem: Problem, options?: ErrorOptions & { confined?: boolean }) {
    super(problem.message, options);
    this.blame = blame;
    this.confined = options?.confined ?? false;
    this.code = problem.code;
    this.remedy = problem.remedy;
  }
}

/** The code of work that is no longer wanted. It ends as cancelled, and is not retried. */
export const SUPERSEDED = 'SUPERSEDED';

export function messageOf(error: unknown): string {
  // A refused connection to a name with several addresses arrives with no message of its own.
  if (error instanceof AggregateError && error.message === '') return messageOf(error.errors[0]);
  if (typeof error === 'object' && error !== null && 'message' in error) {
    return String(error.message);
  }
  return String(error);
}

export function problemOf(error: unknown): Problem {
  if (error instanceof KeelsyncError) {
    return { code: error.code, message: error.message, remedy: error.remedy };
  }
  return {
    code: 'UNEXPECTED',
    message: messageOf(error),
    remedy: "If it persists, look for the cause in the worker's log.",
  };
}

/** An error that nobody classified is retried: giving up on a guess would stall a connector. */
export function blameOf(error: unknown): Blame {
  return error instanceof KeelsyncError ? error.blame : 'transient';
}

export function isConfined(error: unknown): error is KeelsyncError {
  return error instanceof KeelsyncError && error.confined;
}

export function hasCode(error: unknown, ...codes: string[]): error is KeelsyncError {
  return error instanceof KeelsyncError && codes.includes(error.code);
}

/** What keeps one target from being served. */
export interface Fault {
  problem: Problem;
  /** True if somebody must act, and false if it passes by itself. */
  lasting: boolean;
}

export function faultOf(error: unknown): Fault {
  return { problem: problemOf(error), lasting: blameOf(error) !== 'transient' };
}

export function errorOf({ problem, lasting }: Fault): KeelsyncError {
  return new KeelsyncError(lasting ? 'operator' : 'transient', problem, { confined: true });
}
