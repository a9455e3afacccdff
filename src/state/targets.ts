import type { Target } from '../model/target';
import { clearAllDeadLetters } from './dead-letters';
import { deleteLedger, type TargetKey } from './ledger';
import type { Db } from './store';

export interface TargetState {
  name: string;
  /** As it was when last surveyed. */
  target: Target;
  /** 0 asks for a rebootstrap of this target alone. */
  generation: number;
  /** Counts the times that the target had to be written again. Bootstrap checkpoints name it. */
  pass: number;
  sinkIdentity: string | null;
  /** The identity that the sink will have once a rebuild swaps. */
  nextSinkIdentity: string | null;
  /** The sink's identity and history, and the source's coverage, when last surveyed. Null if unknown. */
  sinkHistory: string | null;
  coverage: string | null;
  /** Counts a scan's runs that changed the sink. The sink is told after the state store. */
  receipt: number;
  needsReconcile: boolean;
  needsBootstrap: boolean;
  needsVerify: boolean;
  /** The sink held none of its documents when this pass began. */
  startedEmpty: boolean;
  /** The source's identity changed, so the next diff is held whatever its size. */
  suspect: boolean;
  /** No longer configured. It is remembered so that a purge or a clear finds its documents. */
  retired: boolean;
}

export function needsWork(state: TargetState): boolean {
  return !state.retired && (state.needsReconcile || state.needsBootstrap || state.needsVerify);
}

/** Bootstrap checkpoints outlive a run, so that a pause costs nothing, and never outlive a pass. */
export function bootstrapScope(state: Pick<TargetState, 'name' | 'pass'>): string {
  return `bootstrap:${state.name}:${state.pass}`;
}

const COLUMNS: Record<keyof TargetState, string> = {
  name: 'name',
  target: 'target',
  generation: 'generation',
  pass: 'pass',
  sinkIdentity: 'sink_identity',
  nextSinkIdentity: 'next_sink_identity',
  sinkHistory: 'sink_history',
  coverage: 'coverage',
  receipt: 'receipt',
  needsReconcile: 'needs_reconcile',
  needsBootstrap: 'needs_bootstrap',
  needsVerify: 'needs_verify',
  startedEmpty: 'started_empty',
  suspect: 'suspect',
  retired: 'retired',
};
const FIELDS = Object.keys(COLUMNS) as (keyof TargetState)[];

export function listTargets(db: Db, connectorId: string, names?: string[]): Promise<TargetState[]> {
  return db.query<TargetState>(
    `select ${FIELDS.map((field) => `${COLUMNS[field]} as "${field}"`).join(', ')}
     from keelsync.targets where connector_id = $1 and ($2::text[] is null or name = any($2)) order by name`,
    [connectorId, names ?? null],
  );
}

/** False if another survey came first. */
export async function insertTarget(
  db: Db,
  connectorId: string,
  state: TargetState,
): Promise<boolean> {
  const rows = await db.query(
    `insert into keelsync.targets (connector_id, ${FIELDS.map((field) => COLUMNS[field]).join(', ')})
     values ($1, ${FIELDS.map((_, index) => `$${index + 2}`).join(', ')})
     on conflict do nothing returning 1`,
    [connectorId, ...FIELDS.map((field) => state[field])],
  );
  return rows.length > 0;
}

/** False if the target has moved on to another pass. */
export async function updateTarget(
  db: Db,
  connectorId: string,
  seen: Pick<TargetState, 'name' | 'pass'>,
  change: Partial<TargetState>,
): Promise<boolean> {
  const entries = Object.entries(change) as [keyof TargetState, unknown][];
  const rows = await db.query(
    `update keelsync.targets
     set ${entries.map(([field], index) => `${COLUMNS[field]} = $${index + 4}`).join(', ')}
     where connector_id = $1 and name = $2 and pass = $3 returning 1`,
    [connectorId, seen.name, seen.pass, ...entries.map(([, value]) => value)],
  );
  return rows.length > 0;
}

export async function markTargetsSuspect(db: Db, connectorId: string): Promise<void> {
  await db.query('update keelsync.targets set suspect = true where connector_id = $1', [
    connectorId,
  ]);
}

/** Drops what was known about the documents of a target that the sink no longer holds for us. */
export async function forgetDocuments(db: Db, connectorId: string, target: string): Promise<void> {
  for (const table of ['ledger', 'queue', 'held', 'dead_letters']) {
    await db.query(`delete from keelsync.${table} where connector_id = $1 and target = $2`, [
      connectorId,
      target,
    ]);
  }
}

/** A target, with the work that it waits for. */
export type Owed = TargetKey &
  Pick<TargetState, 'needsReconcile' | 'needsBootstrap' | 'needsVerify'>;

/** Of one connector, or of all. */
export function listOwed(db: Db, connectorId?: string): Promise<Owed[]> {
  return db.query(
    `select connector_id as "connectorId", name as target, needs_reconcile as "needsReconcile",
       needs_bootstrap as "needsBootstrap", needs_verify as "needsVerify"
     from keelsync.targets where not retired and ($1::text is null or connector_id = $1)`,
    [connectorId ?? null],
  );
}

/** Reads only what every release has stored, since `apply` asks before it migrates. */
export async function recordedTargets(db: Db, connectorId: string): Promise<Target[]> {
  const rows = await db.query<{ target: Target }>(
    'select target from keelsync.targets where connector_id = $1 and not retired',
    [connectorId],
  );
  return rows.map(({ target }) => target);
}

/** Drops the records that name a target's documents by id. */
export async function forgetIds(db: Db, of: TargetKey): Promise<void> {
  await deleteLedger(db, of);
  await clearAllDeadLetters(db, of.connectorId, of.target);
}
