import { CancellationScope, executeChild } from '@temporalio/workflow';
import type { AgentRequest, Plan } from '../activities/agent';
import type { Phase } from '../model/lifecycle';
import { agentRun, brief, childOptions, lasting } from './calls';
import { drainResume } from './drain-resume';
import { problemIn } from './failures';

/** `rested` means that nothing is left to do until the next signal. */
export type StepEnd = 'rested' | 'done';

type Enter = (phase: Phase) => void;

function restore(connector: string): Promise<void> {
  return executeChild(drainResume, {
    ...childOptions(connector, 'drainResume', 'New cursor, reconcile, bootstrap'),
    args: [{ connector }],
  });
}

async function stream(request: AgentRequest, { placement }: Plan, enter: Enter): Promise<void> {
  const { connector } = request;
  const survey = { ...request, createCursor: false, patient: true };
  const needs = await lasting('Check the slot, the tables and the sink', placement).survey(survey);
  if (needs.restarted) return;
  const restoring = needs.reconcile || needs.bootstrap;
  if (restoring && !needs.streamBeside) await restore(connector);

  async function repair(): Promise<void> {
    if (restoring && needs.streamBeside) await restore(connector);
    if (needs.verify)
      await agentRun('verify', 'Compare with the source, and repair', { connector, repair: true });
    enter('streaming');
  }
  // The stream's end stops the repair, and so does the repair's failure the stream.
  const scope = new CancellationScope();
  try {
    await scope.run(() => {
      const streaming = lasting('Stream changes', placement).stream(request);
      return Promise.race([streaming, repair().then(() => streaming)]);
    });
  } finally {
    scope.cancel();
  }
}

/** A scan that fails is a failed run, not a failed agent: the Schedule's next tick tries again. */
async function scan(request: AgentRequest, plan: Plan, enter: Enter): Promise<void> {
  const { connector } = request;
  const survey = { ...request, createCursor: false, patient: false };
  const needs = await lasting('Check the source and the sink', plan.placement)
    .survey(survey)
    .catch(problemIn);
  const surveyed = !('code' in needs);
  if (surveyed && (needs.reconcile || needs.bootstrap)) await restore(connector).catch(problemIn);
  else if (!surveyed || plan.syncDue) {
    enter('syncing');
    await agentRun('syncConnector', 'Sync', { connector }).catch(problemIn);
  }
  await brief('Report that it is idle').settleScan(request);
}

export async function takeStep(connector: string, plan: Plan, enter: Enter): Promise<StepEnd> {
  const request = { connector, wanted: plan.wanted };
  switch (plan.step) {
    case 'retire':
      await lasting('Drop the slot and the state', plan.placement).retire(request);
      return 'done';
    case 'drain':
      await lasting('Stop writing and drop the slot', plan.placement).dropCursor(request);
      return 'done';
    case 'rest':
      if (!plan.settled) await lasting('Wait until writing has stopped').comeToRest(request);
      enter(plan.desired === 'running' ? 'failed' : plan.desired);
      return 'rested';
    case 'stream':
      await stream(request, plan, enter);
      return 'done';
    case 'scan':
      if (!plan.settled) await scan(request, plan, enter);
      enter('idle');
      return 'rested';
  }
}
