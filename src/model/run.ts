import type { Problem } from './errors';

export type RunKind = 'sync' | 'bootstrap' | 'reconcile' | 'verify' | 'rebuild';
export type Outcome = 'succeeded' | 'held' | 'incomplete' | 'failed' | 'cancelled' | 'skipped';

export const STATS = ['added', 'modified', 'deleted', 'unchanged', 'errors'] as const;

/** `reused` counts cached vectors; `touched`, items with a new version and the same content. */
export const WORK = ['fetched', 'parsed', 'embedded', 'reused', 'touched'] as const;

export const COUNTERS = [...STATS, ...WORK] as const;

export type Counts = Record<(typeof COUNTERS)[number], number>;
export type Stats = Pick<Counts, (typeof STATS)[number]>;

export function noCounts(): Counts {
  return Object.fromEntries(COUNTERS.map((name) => [name, 0])) as Counts;
}

export interface Drift {
  missing: number;
  stale: number;
  orphaned: number;
}

/** Items in scope that no parser takes. */
export interface Skipped {
  count: number;
  byExtension: Record<string, number>;
}

/** What only some runs report. */
export interface RunDetails {
  /** What a run of the kind `reconcile` or `sync` was for, if not the plain thing. */
  action?: 'dry-run' | 'approve' | 'retry-errors' | 'refresh' | 'clear' | 'full' | 'watch';
  keysListed?: number;
  documentsScanned?: number;
  peakMemoryBytes?: number;
  wouldDelete?: number;
  wouldHold?: number;
  drift?: Drift;
  /** Drifted documents that the run left as they were. */
  driftLeft?: number;
  foreign?: number;
  newDeadLetters?: number;
  skipped?: Skipped;
  /** Documents that were written without any text, or without an attachment. `warnings` names the first. */
  partial?: number;
  /** What a `verify` compared the sink with. */
  comparedWith?: 'source' | 'ledger';
  /** Pages of a crawl that were not asked, because `source.recheck` made them wait. */
  notDue?: number;
  /** The indexes that a rebuild took out of service and kept. */
  oldIndexes?: string[];
  warnings?: string[];
}

export interface Progress {
  step: string;
  done: number;
  total: number | null;
}

/** The result of a workflow, and of the command that started it. */
export interface RunResult extends RunDetails {
  id: string;
  connector: string;
  kind: RunKind;
  /** Null while it runs. */
  outcome: Outcome | null;
  startedAt: string;
  endedAt: string | null;
  durationSeconds: number;
  /** While it runs, the cause of its last retry. */
  error: Problem | null;
  stats: Stats;
  work: Pick<Counts, (typeof WORK)[number]>;
  held: number;
  progress: Progress | null;
  workflowId: string;
  workflowRunId: string;
}

/** A few drifted ids of each kind. They stay in the state store, out of Temporal's history. */
export type DriftSamples = Record<keyof Drift, string[]>;
