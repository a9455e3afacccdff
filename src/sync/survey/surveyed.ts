// Gives a step the targets that the last survey recorded.

import { errorOf, type Fault } from '../../model/errors';
import type { Target } from '../../model/target';
import {
  listTargetConditions,
  saveTargetCondition,
  setsAside,
} from '../../state/target-conditions';
import { listTargets, type TargetState } from '../../state/targets';
import { resolveTargets } from '../job/adapters';
import { fenced, type Job, keyOf } from '../job/job';

export interface Surveyed {
  target: Target;
  state: TargetState;
}

async function lookUp(
  job: Job,
  names?: string[],
): Promise<{ workable: Surveyed[]; faults: Fault[]; fresh: Target[] }> {
  const { store, connector } = job;
  const states = new Map(
    (await listTargets(store, connector.id, names)).map((state) => [state.name, state]),
  );
  const conditions = (await listTargetConditions(store, connector.id)).filter(setsAside);
  const found = { workable: [] as Surveyed[], faults: [] as Fault[], fresh: [] as Target[] };
  for (const target of await resolveTargets(job, names)) {
    if (names && !names.includes(target.name)) continue;
    const state = states.get(target.name);
    const known = conditions.find((condition) => condition.target === target.name);
    const fault = known ?? target.fault;
    if (fault) found.faults.push(fault);
    else if (state && !state.retired) found.workable.push({ target, state });
    if (fault && !known) found.fresh.push(target);
  }
  return found;
}

/** The surveyed targets, all or the named ones, as the source describes them now. */
export async function surveyedTargets(job: Job, names?: string[]): Promise<Surveyed[]> {
  const { workable, faults } = await lookUp(job, names);
  if (faults[0]) throw errorOf(faults[0]);
  return workable;
}

/** The same, for work that passes over the targets that are at fault. None is passed over unrecorded. */
export async function workableTargets(job: Job, names?: string[]): Promise<Surveyed[]> {
  const { workable, fresh } = await lookUp(job, names);
  for (const { name, fault } of fresh) {
    await fenced(job, (tx) =>
      saveTargetCondition(tx, keyOf(job, { name }), 'fault', fault as Fault),
    );
  }
  return workable;
}
