import { connector as connectorSchema, type ConnectorConfig } from '../config/schema';
import { modeOf } from '../config/traits';
import { KeelsyncError, type Problem } from '../model/errors';
import { type Intent, mayWrite, type Mode, unknownConnector } from '../model/lifecycle';
import type { RebuildPlan } from '../model/sink';
import { revokeLeases } from './leases';
import type { Db } from './store';

/** Something that happened and is no ongoing failure. The next accepted command clears it. */
export interface Notice extends Problem {
  /** True if it waits for an operator; otherwise it is for information. */
  attention: boolean;
}

export interface Rebuild {
  plan: RebuildPlan;
  targets: string[];
}

export interface Connector extends Intent {
  id: string;
  name: string;
  config: ConnectorConfig;
  mode: Mode;
  baseDir: string;
  /** Counts applied changes to the config. */
  revision: number;
  generation: number;
  /** A scan is owed, as after a pause. */
  syncDue: boolean;
  /** Counts requests to the agent. It has met them all when `settled` is as high. */
  wanted: number;
  settled: number;
  sourceIdentity: string | null;
  /** True once this generation's first bootstrap has ended. */
  bootstrapped: boolean;
  cursorLosses: number;
  /**
   * Why the agent or the stream is in trouble now; `lasting` if somebody must act. A run's error is
   * kept with the run.
   */
  problem: (Problem & { lasting?: boolean }) | null;
  problemAt: Date | null;
  notice: Notice | null;
  noticeAt: Date | null;
  /** The last rebuild that has not been cleaned up. */
  rebuild: Rebuild | null;
  createdAt: Date;
}

const COLUMNS = {
  id: 'id',
  name: 'name',
  config: 'config',
  baseDir: 'base_dir',
  revision: 'revision',
  generation: 'generation',
  desired: 'desired',
  drainPending: 'drain_pending',
  stalled: 'stalled',
  retire: 'retire',
  syncDue: 'sync_due',
  wanted: 'wanted',
  settled: 'settled',
  sourceIdentity: 'source_identity',
  bootstrapped: 'bootstrapped',
  cursorLosses: 'cursor_losses',
  problem: 'problem',
  problemAt: 'problem_at',
  notice: 'notice',
  noticeAt: 'notice_at',
  rebuild: 'rebuild',
  createdAt: 'created_at',
} as const;

const SELECT = `select ${Object.entries(COLUMNS)
  .map(([field, column]) => `${column} as "${field}"`)
  .join(', ')} from keelsync.connectors`;

function fromRow(row: Connector): Connector {
  const parsed = connectorSchema.safeParse(row.config);
  if (parsed.success) return { ...row, config: parsed.data, mode: modeOf(parsed.data) };
  // Guessing at a setting of a later release could write the wrong documents.
  throw new KeelsyncError('transient', {
    code: 'CONFIG_TOO_NEW',
    message: `${row.name}: the applied config has settings that this release does not know`,
    remedy: 'Upgrade Keelsync here to the release that last ran apply.',
  });
}

/** True if the agent cannot go on until somebody acts. */
export function hasFailed(connector: Connector): boolean {
  const { problem, stalled } = connector;
  return !!problem?.lasting || (stalled && mayWrite({ ...connector, stalled: false }));
}

/** All, or those with these ids. */
export async function listConnectors(db: Db, ids?: string[]): Promise<Connector[]> {
  const sql = `${SELECT} where $1::text[] is null or id = any($1) order by name`;
  return (await db.query<Connector>(sql, [ids ?? null])).map(fromRow);
}

/** Changes whenever a connector comes or goes, or is renamed, reconfigured, halted or resumed. */
export async function connectorsDigest(db: Db): Promise<string> {
  const [row] = await db.query<{ digest: string }>(
    `select sum(hashtextextended(row(id, name, base_dir, config, desired, retire)::text, 0)) as digest
     from keelsync.connectors`,
  );
  return String(row?.digest);
}

/** With `lock`, other changes to the connector wait for the end of the transaction. */
export async function findConnector(
  db: Db,
  name: string,
  options: { lock?: boolean } = {},
): Promise<Connector | null> {
  const lock = options.lock ? 'for no key update' : '';
  const [row] = await db.query<Connector>(`${SELECT} where name = $1 ${lock}`, [name]);
  return row ? fromRow(row) : null;
}

export async function getConnector(
  db: Db,
  name: string,
  options: { lock?: boolean } = {},
): Promise<Connector> {
  const found = await findConnector(db, name, options);
  if (found) return found;
  throw new KeelsyncError('config', unknownConnector(name));
}

export type ConnectorChange = Partial<Omit<Connector, 'id' | 'mode' | 'problemAt' | 'noticeAt'>>;

export async function updateConnector(db: Db, id: string, change: ConnectorChange): Promise<void> {
  const entries = Object.entries(change) as [keyof ConnectorChange, unknown][];
  const sets = entries.map(([field], index) => `${COLUMNS[field]} = $${index + 2}`);
  if ('problem' in change) sets.push('problem_at = clock_timestamp()');
  if ('notice' in change) sets.push('notice_at = clock_timestamp()');
  await db.query(`update keelsync.connectors set ${sets.join(', ')} where id = $1`, [
    id,
    ...entries.map(([, value]) => value),
  ]);
}

/** Each connector, and whether its agent has met every request. */
export function listAgents(db: Db): Promise<{ name: string; settled: boolean }[]> {
  return db.query('select name, settled >= wanted as settled from keelsync.connectors');
}

/**
 * Records a new or changed config, inside a transaction; the agent must then be woken. It stops
 * all work under the old config, and never undoes a pause or drain.
 */
export async function saveConnector(
  tx: Db,
  next: Pick<Connector, 'id' | 'name' | 'config' | 'baseDir'>,
  previous: Pick<Connector, 'mode'> | null,
): Promise<void> {
  const switchesMode = previous !== null && previous.mode !== modeOf(next.config);
  await tx.query(
    `insert into keelsync.connectors as c (id, name, config, base_dir) values ($1, $2, $3, $4)
     on conflict (id) do update set name = $2, config = $3, base_dir = $4,
       revision = c.revision + 1, wanted = c.wanted + 1, drain_pending = c.drain_pending or $5,
       sync_due = c.sync_due or exists (
         select from keelsync.runs where connector_id = $1 and kind = 'sync' and ended_at is null),
       problem = case when c.stalled then c.problem end,
       settled = c.settled + (c.desired <> 'running' and c.settled >= c.wanted and not $5)::int`,
    [next.id, next.name, JSON.stringify(next.config), next.baseDir, switchesMode],
  );
  for (const table of ['stamps', 'totals']) {
    await tx.query(
      `insert into keelsync.${table} (connector_id) values ($1) on conflict do nothing`,
      [next.id],
    );
  }
  await revokeLeases(tx, next.id);
}

/** Removes all state of a connector, inside a transaction. */
export async function deleteConnector(tx: Db, id: string): Promise<void> {
  for (const table of ['ledger', 'queue', 'held', 'dead_letters', 'vectors', 'memory']) {
    await tx.query(`delete from keelsync.${table} where connector_id = $1`, [id]);
  }
  await tx.query('delete from keelsync.connectors where id = $1', [id]);
}
