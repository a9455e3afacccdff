import { deleteCheckpoints } from '../../state/checkpoints';
import { updateConnector } from '../../state/connectors';
import { findPosition } from '../../state/cursors';
import { beginStep } from '../../state/runs';
import { bootstrapScope, updateTarget } from '../../state/targets';
import { listWorkerGroups } from '../../state/workers';
import { fenced, fencedConnector, type RunJob } from '../job/job';
import { superseded } from '../job/lease';
import { bySink, commit, type Counter } from '../refresh/commit';
import { copyRange, openRanges, type RangeUnit } from '../refresh/ranges';
import { confine } from '../survey/faults';
import { workableTargets } from '../survey/surveyed';

/** Bounds what one round adds to a workflow's history. */
const MAX_UNITS = 500;
const LANES_PER_WORKER = 2;

export interface RangePlan {
  /** None once the work is done. */
  units: RangeUnit[];
  /** How many to copy at once. */
  lanes: number;
}

export async function planOf(job: RunJob, units: RangeUnit[]): Promise<RangePlan> {
  const { workerGroup } = job.connector.config;
  const groups = await listWorkerGroups(job.store);
  const workers = groups.filter(
    (group) => workerGroup === undefined || group === workerGroup,
  ).length;
  return { units: units.slice(0, MAX_UNITS), lanes: LANES_PER_WORKER * Math.max(1, workers) };
}

/** Closes the targets that are copied, and gives the ranges that are left. */
export async function planBootstrap(job: RunJob): Promise<RangePlan> {
  const { store, connector } = job;
  const pending = (await workableTargets(job)).filter(({ state }) => state.needsBootstrap);
  const ready = pending.every(
    ({ state }) => !state.needsReconcile && state.generation === connector.generation,
  );
  if (!ready || (await findPosition(store, connector.id)) === null) {
    throw superseded('the cursor and the reconcile must come first');
  }
  const units: RangeUnit[] = [];
  let rows = 0;
  for (const { target, state } of pending) {
    await confine(job, target, async (own) => {
      const open = await openRanges(own, target, bootstrapScope(state));
      units.push(...open.units);
      rows += open.rows;
      if (open.units.length > 0) return;
      await job.sink.flush([target]);
      await fenced(job, async (tx) => {
        await updateTarget(tx, connector.id, state, { needsBootstrap: false });
        await deleteCheckpoints(tx, connector.id, bootstrapScope(state));
      });
    });
  }
  await beginStep(store, job.runId, 'bootstrapping', rows);
  if (units.length === 0) {
    await fencedConnector(job, (tx) => updateConnector(tx, connector.id, { bootstrapped: true }));
  }
  return planOf(job, units);
}

/** Into an empty target every row is new, even one that an attempt before a crash had written. */
const asAddition: Counter = (settled) => (settled.status === 'updated' ? 'added' : bySink(settled));

export async function bootstrapRange(job: RunJob, unit: RangeUnit): Promise<void> {
  const [surveyed] = await workableTargets(job, [unit.target]);
  if (!surveyed || bootstrapScope(surveyed.state) !== unit.scope) return;
  const counter = surveyed.state.startedEmpty ? asAddition : bySink;
  await confine(job, surveyed.target, (own) =>
    copyRange(own, surveyed.target, unit, (refreshed, save) =>
      commit(own, [refreshed], counter, save),
    ),
  );
}
