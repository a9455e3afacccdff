// Control: what operators ask of a connector, and what its agent does about it. This file decides
// the agent's next step.

import { type AgentStep, mayWrite } from '../../model/lifecycle';
import type { Needs } from '../../model/needs';
import { type Connector, getConnector, updateConnector } from '../../state/connectors';
import { hasLingeringWriter, revokeUnit } from '../../state/leases';
import { closeRun, listOpenRuns } from '../../state/runs';
import type { Store } from '../../state/store';
import { type Job, until } from '../job/job';
import { reportOn } from '../job/report';
import { survey } from '../survey/survey';

export function nextStep(connector: Connector): AgentStep {
  if (connector.retire) return 'retire';
  if (connector.drainPending) return 'drain';
  return mayWrite(connector) ? connector.mode : 'rest';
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
      : { settled: wanted, ...(!stalled && { problem: null }) },
  );
}

/** Makes an agent that has settled survey again. It must then be woken. */
export function askForSurvey(store: Store, name: string): Promise<void> {
  return store.transaction(async (tx) => {
    const connector = await getConnector(tx, name, { lock: true });
    const { id, wanted, settled } = connector;
    if (!mayWrite(connector) || settled < wanted) return;
    await updateConnector(tx, id, {
      wanted: wanted + 1,
      syncDue: true,
    });
    await revokeUnit(tx, id, 'stream');
  });
}

/**
 * Finds out what stands between a connector and its steady state. A missing cursor is made only
 * with `createCursor`.
 */
export async function assess(job: Job, createCursor: boolean): Promise<Needs> {
  const { connector } = job;
  const nothing = {
    surveyed: false,
    restarted: false,
    reconcile: false,
    bootstrap: false,
    verify: false,
    streamBeside: false,
  };
  const { control } = job.books;
  const readiness = await control.prepare(job, createCursor);
  if (readiness === 'restarted') return { ...nothing, restarted: true };
  if (readiness === 'noCursor') return { ...nothing, bootstrap: true };
  const states = await survey(job);
  return {
    surveyed: true,
    restarted: false,
    reconcile: states.some((state) => state.needsReconcile),
    bootstrap:
      states.some((state) => state.needsBootstrap) || control.owesBootstrap(connector, states),
    verify: states.some((state) => state.needsVerify),
    streamBeside: connector.bootstrapped && job.sink.versioned,
  };
}
