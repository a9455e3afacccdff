import type { Problem } from '../model/errors';
import {
  type Counts,
  type Drift,
  type DriftSamples,
  type Outcome,
  type Progress,
  type RunDetails,
  type RunKind,
  type RunResult,
  STATS,
  WORK,
} from '../model/run';
import { deleteCheckpoints } from './checkpoints';
import { revokeLeases, setMirror } from './leases';
import type { Db } from './store';

/** One open run of a connector can hold each lock. */
export type Lock = 'operation' | 'rebuild';

export interface RunRow extends Counts {
  id: string;
  connector_id: string;
  connector: string;
  kind: RunKind;
  lock: Lock | null;
  revision: number;
  generation: number;
  workflow_id: string;
  workflow_run_id: string;
  started_at: Date;
  ended_at: Date | null;
  outcome: Outcome | null;
  error: Problem | null;
  held: number;
  details: RunDetails;
  samples: DriftSamples | null;
  progress: Progress | null;
}

export const SELECT_RUNS = `select r.*, c.name as connector
  from keelsync.runs r join keelsync.connectors c on c.id = r.connector_id`;

export function resultOf(row: RunRow): RunResult {
  const pick = <Name extends keyof Counts>(names: readonly Name[]): Pick<Counts, Name> =>
    Object.fromEntries(names.map((name) => [name, row[name]])) as Pick<Counts, Name>;
  return {
    id: row.id,
    connector: row.connector,
    kind: row.kind,
    outcome: row.outcome,
    startedAt: row.started_at.toISOString(),
    endedAt: row.ended_at?.toISOString() ?? null,
    durationSeconds: ((row.ended_at ?? new Date()).getTime() - row.started_at.getTime()) / 1000,
    error: row.error,
    stats: pick(STATS),
    work: pick(WORK),
    held: row.held,
    ...row.details,
    progress: row.progress,
    workflowId: row.workflow_id,
    workflowRunId: row.workflow_run_id,
  };
}

export async function findRun(db: Db, id: string): Promise<RunRow | null> {
  const [row] = await db.query<RunRow>(`${SELECT_RUNS} where r.id = $1`, [id]);
  return row ?? null;
}

/** Of one connector, or of all. */
export function listOpenRuns(db: Db, connectorId?: string): Promise<RunRow[]> {
  return db.query<RunRow>(
    `${SELECT_RUNS} where ended_at is null and ($1::text is null or connector_id = $1)`,
    [connectorId ?? null],
  );
}

/** The latest scans that looked at the source, newest first. */
export function listLastSyncs(db: Db, connectorId: string, limit: number): Promise<RunRow[]> {
  return db.query<RunRow>(
    `${SELECT_RUNS} where connector_id = $1 and kind = 'sync' and details->>'action' is null
       and outcome in ('succeeded', 'held') order by started_at desc limit $2`,
    [connectorId, limit],
  );
}

export interface NewRun {
  id: string;
  connectorId: string;
  kind: RunKind;
  lock: Lock | null;
  workflowId: string;
  workflowRunId: string;
  details: RunDetails;
}

export async function insertRun(db: Db, run: NewRun): Promise<void> {
  await db.query(
    `insert into keelsync.runs
       (id, connector_id, kind, lock, workflow_id, workflow_run_id, details, revision, generation)
     select $1, id, $3, $4, $5, $6, $7, revision, generation from keelsync.connectors where id = $2`,
    [run.id, run.connectorId, run.kind, run.lock, run.workflowId, run.workflowRunId, run.details],
  );
}

export async function changeLock(db: Db, id: string, lock: Lock): Promise<void> {
  await db.query('update keelsync.runs set lock = $2 where id = $1', [id, lock]);
}

/** Starts a step of the progress bar. A retry of the same step keeps its count. */
export async function beginStep(
  db: Db,
  id: string,
  step: string,
  total: number | null,
): Promise<void> {
  await db.query(
    `update keelsync.runs set progress = $3, failures = 0
     where id = $1 and progress->>'step' is distinct from $2`,
    [id, step, { step, done: 0, total }],
  );
}

/** Progress also forgives the failures before it. */
export async function advanceStep(db: Db, id: string, done: number): Promise<void> {
  await db.query(
    `update keelsync.runs set failures = 0, error = null,
       progress = jsonb_set(progress, '{done}', to_jsonb((progress->>'done')::bigint + $2))
     where id = $1`,
    [id, done],
  );
}

/** Returns how many failures the run has had since it last made progress. */
export async function countFailure(db: Db, id: string, error: Problem): Promise<number> {
  const [row] = await db.query<{ failures: number }>(
    `update keelsync.runs set failures = failures + 1, error = $2
     where id = $1 and ended_at is null returning failures`,
    [id, error],
  );
  return row?.failures ?? Infinity;
}

export async function addDetails(db: Db, id: string, details: RunDetails): Promise<void> {
  await db.query('update keelsync.runs set details = details || $2 where id = $1', [id, details]);
}

export async function notePeakMemory(db: Db, id: string, bytes: number): Promise<void> {
  await db.query(
    `update keelsync.runs set details = details || jsonb_build_object('peakMemoryBytes', $2::bigint)
     where id = $1 and coalesce((details->>'peakMemoryBytes')::bigint, 0) < $2`,
    [id, bytes],
  );
}

export async function setHeld(db: Db, id: string, held: number): Promise<void> {
  await db.query('update keelsync.runs set held = $2 where id = $1', [id, held]);
}

export async function saveSamples(db: Db, id: string, samples: DriftSamples): Promise<void> {
  await db.query('update keelsync.runs set samples = $2 where id = $1', [id, samples]);
}

export async function saveDrift(db: Db, connectorId: string, drift: Drift): Promise<void> {
  await db.query('update keelsync.totals set drift = $2 where connector_id = $1', [
    connectorId,
    drift,
  ]);
}

/** Frees the run's lock and stops whatever still works for it. Call it inside a transaction. */
export async function closeRun(
  tx: Db,
  run: Pick<RunRow, 'id' | 'connector_id'>,
  outcome: Outcome,
  error: Problem | null,
): Promise<void> {
  // Leases come first, as in every transaction that touches a run's row.
  await revokeLeases(tx, run.connector_id, run.id);
  const [closed] = await tx.query<RunRow & { seconds: number }>(
    `update keelsync.runs r
     set ended_at = clock_timestamp(), outcome = $2, error = $3, progress = null,
       details = details || jsonb_build_object('newDeadLetters', (
         select count(*) from keelsync.dead_letters d
         where r.errors > 0 and d.connector_id = r.connector_id and first_at >= r.started_at))
     where id = $1 and ended_at is null
     returning *, extract(epoch from ended_at - started_at)::float8 as seconds`,
    [run.id, outcome, error],
  );
  if (!closed) return;
  await tx.query(
    `insert into keelsync.run_totals as t values ($1, $2, $3, 1, $4)
     on conflict (connector_id, kind, outcome)
     do update set runs = t.runs + 1, seconds = t.seconds + $4`,
    [run.connector_id, closed.kind, outcome, closed.seconds],
  );
  const synced =
    closed.kind === 'bootstrap' ||
    (closed.kind === 'sync' && (closed.details.action ?? 'full') === 'full');
  if (synced && (outcome === 'succeeded' || outcome === 'held')) {
    await tx.query('update keelsync.totals set last_success_at = now() where connector_id = $1', [
      run.connector_id,
    ]);
  }
  if (closed.kind === 'rebuild' && closed.lock !== null)
    await setMirror(tx, run.connector_id, null);
  await deleteCheckpoints(tx, run.connector_id, run.id);
}
