// Activities: each takes a lease, opens the adapters and calls the engine, with heartbeats and
// errors in Temporal's terms. Their names are in the histories of running workflows, so they never
// change.

import { agentActivities, type AgentActivities } from './agent';
import { awaitCurrent } from './await-current';
import { cleanUpRebuild } from './clean-up-rebuild';
import type { Environment } from './environment';
import { readSchema } from './read-schema';
import { runActivities, type RunActivities } from './runs';
import { stepActivities, type StepActivities } from './steps';

type Bound<F> = F extends (env: Environment, input: infer Input) => infer Result
  ? (input: Input) => Result
  : never;

export interface Activities extends AgentActivities, RunActivities, StepActivities {
  awaitCurrent: Bound<typeof awaitCurrent>;
  readSchema: Bound<typeof readSchema>;
  finishRebuild: Bound<typeof cleanUpRebuild>;
}

export function createActivities(env: Environment): Activities {
  return {
    ...agentActivities(env),
    ...runActivities(env),
    ...stepActivities(env),
    awaitCurrent: (input) => awaitCurrent(env, input),
    readSchema: (input) => readSchema(env, input),
    finishRebuild: (input) => cleanUpRebuild(env, input),
  };
}
