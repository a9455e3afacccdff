import type { Problem } from '../../model/errors';
import { type AgentStep, mayWrite } from '../../model/lifecycle';
import {
  type Connector,
  type ConnectorChange,
  getConnector,
  updateConnector,
} from '../../state/connectors';
import { findPosition } from '../../state/cursors';
import { hasLingeringWriter, revokeUnit } from '../../state/leases';
import { closeRun, listOpenRuns } from '../../state/runs';
import type { Store } from '../../state/store';
import { needsWork } from '../../state/targets';
import { type Job, until } from '../job/job';
import { abandonCursor, ensureCursor, findGap } from '../survey/cursor';
import { activeTargets } from '../survey/faults';
import { survey } from '../survey/survey';

export function nextStep(connector: Connector): AgentStep {
  if (connector.retire) return 'retire';
  if (connector.drainPending) return 'drain';
  return mayWrite(connector) ? connector.mode : 'rest';
}

/** Changes a connector only if no newer request has come, whose own step reports on it. */
export function reportOn(
  store: Store,
  request: { connector: string; wanted: number },
  change: (connector: Connector) => ConnectorChange | null,
): Promise<void> {
  return store.transaction(async (tx) => {
    const connector = await getConnector(tx, request.connector, { lock: true });
    const changed = connector.wanted === request.wanted ? change(connector) : null;
    if (changed) await updateConnector(tx, connector.id, changed);
  });
}

/** Trouble that heals by itself leaves the phase alone, so that those who wait go on waiting. */
export function reportProblem(
  store: Store,
  request: { connector: string; wanted: number },
  problem: Problem,
  lasting: boolean,
): Promise<void> {
  return reportOn(store, request, () => (lasting ? { problem, phase: 'failed' } : { problem }));
}

/** Returns once no live worker can still write, and ends the runs that were stopped. */
export async function awaitStandstill(
  store: Store,
  name: string,
  signal: AbortSignal,
): Promise<void> {
  const { id } = await getConnector(store, name);
  await until({ signal }, async () => !(await hasLingeringWriter(store, id)));
  await store.transaction(async (tx) => {
    if (mayWrite(await getConnector(tx, name, { lock: true }))) return;
    for (const run of await listOpenRuns(tx, id)) {
      const onlyReads = run.kind === 'verify' || run.details.action === 'dry-run';
      if (!onlyReads) await closeRun(tx, run, 'cancelled', null);
    }
  });
}

export function settleAtRest(
  store: Store,
  request: { connector: string; wanted: number },
): Promise<void> {
  return reportOn(store, request, ({ desired, stalled, wanted }) =>
    desired === 'running'
      ? { settled: wanted }
      : { settled: wanted, phase: desired, ...(!stalled && { problem: null }) },
  );
}

/** Makes an agent that has settled survey again. It must then be woken. */
export function askForSurvey(store: Store, name: string): Promise<void> {
  return store.transaction(async (tx) => {
    const connector = await getConnector(tx, name, { lock: true });
    const { id, wanted, settled, mode } = connector;
    if (!mayWrite(connector) || settled < wanted) return;
    await updateConnector(tx, id, {
      wanted: wanted + 1,
      phase: 'starting',
      syncDue: mode === 'scan',
    });
    await revokeUnit(tx, id, 'stream');
  });
}

/** What a survey found to do. */
export interface Needs {
  /** The cursor was lost, and the agent must plan again. */
  restarted: boolean;
  reconcile: boolean;
  bootstrap: boolean;
  verify: boolean;
  /** The stream may run beside that work. */
  streamBeside: boolean;
}

/**
 * Finds out what stands between a connector and its steady state. A missing cursor is made only
 * with `createCursor`; it comes first, or a row deleted before it would stay for ever.
 */
export async function assess(job: Job, createCursor: boolean): Promise<Needs> {
  const { store, connector } = job;
  const nothing = {
    restarted: false,
    reconcile: false,
    bootstrap: false,
    verify: false,
    streamBeside: false,
  };
  if (connector.mode === 'stream') {
    const gap = await findGap(job);
    if (gap) {
      await abandonCursor(job, gap);
      return { ...nothing, restarted: true };
    }
    const hasCursor = (await findPosition(store, connector.id)) !== null;
    if (!hasCursor && !createCursor) return { ...nothing, bootstrap: true };
    await ensureCursor(job);
  }
  const states = await survey(job);
  return {
    restarted: false,
    reconcile: states.some((state) => state.needsReconcile),
    bootstrap:
      states.some((state) => state.needsBootstrap) ||
      (connector.mode === 'stream' && !connector.bootstrapped),
    verify: states.some((state) => state.needsVerify),
    streamBeside: connector.bootstrapped && job.sink.versioned,
  };
}

export async function hasWorkLeft(store: Store, connectorId: string): Promise<boolean> {
  return (await activeTargets(store, connectorId)).some(needsWork);
}
