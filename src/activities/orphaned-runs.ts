import { WorkflowNotFoundError } from '@temporalio/client';
import { closeRun, listOpenRuns } from '../state/runs';
import type { Environment } from './environment';

/** A text that changes with every event of a workflow, or null if it is not running. */
export async function runningAt(
  { client }: Environment,
  workflowId: string,
): Promise<string | null> {
  try {
    const { status, runId, historyLength } = await client.workflow.getHandle(workflowId).describe();
    return status.name === 'RUNNING' ? `${runId} ${historyLength}` : null;
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return null;
    throw error;
  }
}

/** A workflow that was terminated cannot end its run, which would keep the connector's lock. */
export async function closeOrphanedRuns(env: Environment, connectorId?: string): Promise<void> {
  for (const run of await listOpenRuns(env.store, connectorId)) {
    if (await runningAt(env, run.workflow_id)) continue;
    await env.store.transaction((tx) => closeRun(tx, run, 'cancelled', null));
  }
}

/** A workflow id has one execution at a time. An earlier one, as before a Reset, cannot end its run. */
export async function closeReplacedRuns(
  env: Environment,
  workflowId: string,
  runId: string,
): Promise<void> {
  for (const run of await listOpenRuns(env.store)) {
    if (run.workflow_id !== workflowId || run.id === runId) continue;
    await env.store.transaction((tx) => closeRun(tx, run, 'cancelled', null));
  }
}
