import type { Plan } from '../activities/agent';
import { type Agent, show } from './agent-status';
import { lasting } from './calls';
import { MODES } from './modes';

/** `rested` means that nothing is left to do until the next signal. */
export type StepEnd = 'rested' | 'done';

export async function takeStep(agent: Agent, plan: Plan): Promise<StepEnd> {
  const request = { connector: agent.connector, wanted: plan.wanted };
  switch (plan.step) {
    case 'retire':
      await lasting('Drop the cursor and the state', plan.placement).retire(request);
      return 'done';
    case 'drain':
      await lasting('Stop writing and drop the cursor', plan.placement).dropCursor(request);
      return 'done';
    case 'rest':
      if (!plan.settled)
        show(agent, await lasting('Wait until writing has stopped').comeToRest(request));
      return 'rested';
    default:
      return MODES[plan.step].run(agent, plan);
  }
}
