import { z } from 'zod';
import { schedule } from '../../config/schema';
import { ownershipOf } from '../../config/traits';
import {
  type Condition,
  conditionShape,
  conditionsOf,
  levelOf,
  LIMITS,
  type Observed,
} from '../../health/conditions';
import { syncDueAfter } from '../../health/sync-due';
import { redact } from '../../logging/secrets';
import { type Connector, getConnector, listConnectors } from '../../state/connectors';
import { listLinks } from '../../state/links';
import { queueAges } from '../../state/queue';
import { listFacts } from '../../state/reports/facts';
import { listOpenRuns } from '../../state/runs';
import type { Db } from '../../state/store';
import { listTargetConditions } from '../../state/target-conditions';
import { listTargetNames } from '../../state/targets';
import { listWorkerGroups } from '../../state/workers';
import { runShape, runView } from './runs';
import { count, driftShape, statsShape, time, workShape } from './shapes';

/** A stream reports every few seconds, even when idle. */
const LONGEST_REPORT_GAP_SECONDS = 15;

export const statusShape = z.object({
  connector: z.string(),
  desired: z.enum(['running', 'paused', 'drained']),
  phase: z.enum([
    'starting',
    'reconciling',
    'bootstrapping',
    'streaming',
    'syncing',
    'idle',
    'pausing',
    'paused',
    'draining',
    'drained',
    'failed',
    'stopped',
  ]),
  health: z.enum(['ok', 'attention', 'failing']),
  reason: z.string().nullable(),
  remedy: z.string().nullable(),
  workers: count.describe('Live workers that may take its work.'),
  lagSeconds: z.number().nullable(),
  retainedWalBytes: count.nullable(),
  held: count.describe('Documents in open holds.'),
  deadLetters: count,
  conditions: z.array(conditionShape).describe('All that is worth knowing, worst first.'),
  targets: z.array(
    z.object({
      target: z.string(),
      health: z.enum(['ok', 'attention', 'failing']),
      reason: z.string().nullable(),
    }),
  ),
  awaitsResume: z.boolean().describe('It has failed, or has a notice that resume acknowledges.'),
  mode: z.enum(['stream', 'scan']),
  source: z.string(),
  sink: z.string(),
  sharedKeyspace: z.boolean().describe('A shared Redis keyspace refuses drain.'),
  schedule: schedule.nullable(),
  generation: count,
  createdAt: time,
  lastSuccessAt: time.nullable(),
  syncDueAt: time.nullable().describe('By when its schedule starts a scan after that success.'),
  stats: statsShape.describe('Since it was first applied.'),
  work: workShape,
  drift: driftShape.nullable().describe('As of the last verify.'),
  running: z.array(runShape).describe('Its open runs.'),
});

export type ConnectorStatus = z.output<typeof statusShape>;

/** The agent stays `idle` while a Schedule or an operator runs a scan. */
function phaseOf({ connector, openRuns, workers }: Observed): ConnectorStatus['phase'] {
  if (workers === 0 && connector.desired === 'running' && connector.phase !== 'failed')
    return 'stopped';
  if (connector.phase !== 'idle') return connector.phase;
  if (openRuns.some((run) => run.kind === 'sync')) return 'syncing';
  return openRuns.some((run) => run.kind === 'reconcile') ? 'reconciling' : 'idle';
}

/** A stream that has stopped reporting is at least as far behind as it has been silent. */
function lagOf({
  connector,
  facts: { now, lagSeconds, advancedAt },
  queueAge,
}: Observed): number | null {
  if (connector.mode !== 'stream' || lagSeconds === null || advancedAt === null) return null;
  const silence = (now.getTime() - advancedAt.getTime()) / 1000;
  return Math.max(
    queueAge,
    silence > LONGEST_REPORT_GAP_SECONDS ? lagSeconds + silence : lagSeconds,
  );
}

/** A target has its own faults, and is no better than a connector that does not run. */
function targetsOf(
  { targets }: Observed,
  names: string[],
  conditions: Condition[],
): ConnectorStatus['targets'] {
  const worst = conditions.find(
    ({ code }) => !targets.some(({ problem }) => problem.code === code),
  );
  return [...new Set([...names, ...targets.map(({ target }) => target)])].sort().map((target) => {
    const own = targets.find((condition) => condition.target === target);
    if (own) return { target, health: levelOf(own), reason: redact(own.problem.message) };
    if (worst?.level === 'failing') return { target, health: 'failing', reason: worst.message };
    return { target, health: 'ok', reason: null };
  });
}

/** The worst condition, and the notice too: a refused command must show whatever else is wrong. */
function headline(
  { notice }: Connector,
  conditions: Condition[],
): Pick<ConnectorStatus, 'reason' | 'remedy'> {
  const shown = conditions.filter(({ code }, index) => index === 0 || code === notice?.code);
  if (shown.length === 0) return { reason: null, remedy: null };
  return {
    reason: shown.map(({ message }) => message).join('; '),
    remedy: shown.map(({ remedy }) => remedy).join(' Also: '),
  };
}

function statusOf(seen: Observed, targetNames: string[]): ConnectorStatus {
  const { connector, facts } = seen;
  const conditions = conditionsOf(seen);
  const due = facts.lastSuccessAt && syncDueAfter(connector.config.schedule, facts.lastSuccessAt);
  const worst = conditions[0]?.level ?? 'info';
  return {
    connector: connector.name,
    desired: connector.desired,
    phase: phaseOf(seen),
    health: worst === 'info' ? 'ok' : worst,
    ...headline(connector, conditions),
    workers: seen.workers,
    lagSeconds: lagOf(seen),
    retainedWalBytes: facts.retainedBytes,
    held: facts.held,
    deadLetters: facts.deadLetters,
    conditions,
    targets: targetsOf(seen, targetNames, conditions),
    awaitsResume: connector.phase === 'failed' || connector.notice?.attention === true,
    mode: connector.mode,
    source: connector.config.source.kind,
    sink: connector.config.sink.kind,
    sharedKeyspace: ownershipOf(connector.config) === 'shared',
    schedule: connector.config.schedule ?? null,
    generation: connector.generation,
    createdAt: connector.createdAt.toISOString(),
    lastSuccessAt: facts.lastSuccessAt?.toISOString() ?? null,
    syncDueAt: due?.toISOString() ?? null,
    stats: statsShape.parse(facts),
    work: workShape.parse(facts),
    drift: facts.drift,
    running: seen.openRuns.map(runView),
  };
}

/** The same few statements, however many connectors there are. */
export async function statusesOf(db: Db, connectors: Connector[]): Promise<ConnectorStatus[]> {
  const connectorId = connectors.length === 1 ? connectors[0]?.id : undefined;
  const baselineAbove = LIMITS.deletionFactor * LIMITS.leastDeletionBaseline;
  const [allFacts, runs, groups, links, faults, ages, names] = await Promise.all([
    listFacts(db, { connectorId, baselineAbove }),
    listOpenRuns(db, connectorId),
    listWorkerGroups(db),
    listLinks(db, connectorId),
    listTargetConditions(db, connectorId),
    queueAges(db),
    listTargetNames(db, connectorId),
  ]);
  const factsById = new Map(allFacts.map((facts) => [facts.id, facts]));
  return connectors.flatMap((connector) => {
    const facts = factsById.get(connector.id);
    if (!facts) return []; // removed since it was listed
    const { workerGroup } = connector.config;
    const own = <T extends { connectorId: string }>(all: T[]): T[] =>
      all.filter((one) => one.connectorId === connector.id);
    const seen = {
      links: own(links),
      targets: own(faults),
      queueAge: ages.get(connector.id) ?? 0,
      connector,
      facts,
      openRuns: runs.filter((run) => run.connector_id === connector.id),
      workers: groups.filter((group) => (workerGroup ?? group) === group).length,
    };
    return statusOf(
      seen,
      own(names).map(({ target }) => target),
    );
  });
}

/** By name. */
export async function allStatuses(db: Db): Promise<ConnectorStatus[]> {
  return statusesOf(db, await listConnectors(db));
}

export async function connectorStatus(db: Db, name: string): Promise<ConnectorStatus> {
  const [status] = await statusesOf(db, [await getConnector(db, name)]);
  // It was removed between the two reads, which the next lookup reports.
  return status ?? connectorStatus(db, name);
}
