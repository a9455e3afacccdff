import { Context } from '@temporalio/activity';
import { ownershipOf } from '../config/traits';
import { KeelsyncError, type Problem } from '../model/errors';
import type { Mode } from '../model/lifecycle';
import type { Outcome, RunResult } from '../model/run';
import type { Placement, WorkflowName } from '../model/workflow-inputs';
import { getConnector } from '../state/connectors';
import { refusalOf, writesToSink } from '../sync/control/admission';
import { chosenHolds } from '../sync/control/commands';
import { endRun, type RunRequest, tryBeginRun } from '../sync/control/runs';
import { pause } from '../sync/job/job';
import { attempt } from './attempt';
import { type Environment, placementOf } from './environment';
import { closeOrphanedRuns, closeReplacedRuns } from './orphaned-runs';
import { sendReport } from './report';

const LOCK_POLL_MS = 200;
const POLLS_PER_ORPHAN_CHECK = 10;

export interface Begun {
  skipped: boolean;
  mode: Mode;
  keyspace: boolean;
  writes: boolean;
  placement: Placement;
}

export interface RunActivities {
  /** Waits for the connector's lock, or throws why the run is refused. */
  beginRun(input: Omit<RunRequest, 'workflowId' | 'workflowRunId'>): Promise<Begun>;
  endRun(input: {
    connector: string;
    runId: string;
    outcome: Exclude<Outcome, 'held'>;
    error: Problem | null;
  }): Promise<RunResult | null>;
  /** The open holds that an approval means: the one that it names, or all. */
  findHolds(input: { connector: string; hold?: string }): Promise<string[]>;
  /** For work that is no run. */
  admit(input: { connector: string; workflow: WorkflowName }): Promise<Placement>;
}

export function runActivities(env: Environment): RunActivities {
  const { store } = env;
  return {
    beginRun: (input) =>
      attempt(env, input.connector, async (signal) => {
        const { workflowId = '', runId: workflowRunId = '' } =
          Context.current().info.workflowExecution ?? {};
        for (let polls = 1; ; polls++) {
          await closeReplacedRuns(env, workflowId, input.runId);
          const begun = await tryBeginRun(store, { ...input, workflowId, workflowRunId });
          if (begun !== 'wait') {
            const { connector, skipped } = begun;
            if (input.trigger === 'agent') await sendReport(env, connector.name);
            const keyspace = ownershipOf(connector.config) !== null;
            const placement = await placementOf(env, connector);
            return {
              skipped,
              mode: connector.mode,
              keyspace,
              writes: writesToSink(input.workflow, input),
              placement,
            };
          }
          await pause({ signal }, LOCK_POLL_MS);
          if (polls % POLLS_PER_ORPHAN_CHECK > 0) continue;
          await closeOrphanedRuns(env, (await getConnector(store, input.connector)).id);
        }
      }),

    endRun: ({ connector, runId, ...ending }) =>
      attempt(env, connector, () => endRun(store, runId, ending)),

    findHolds: ({ connector, hold }) =>
      attempt(env, connector, async () => {
        const holds = await chosenHolds(store, (await getConnector(store, connector)).id, hold);
        return holds.map(({ id }) => id);
      }),

    admit: (input) =>
      attempt(env, input.connector, async () => {
        const connector = await getConnector(store, input.connector);
        const refusal = await refusalOf(store, connector, input.workflow, {});
        if (refusal) throw new KeelsyncError('operator', refusal);
        return placementOf(env, connector);
      }),
  };
}
