import { blameOf, type Fault, faultOf, isConfined } from '../../model/errors';
import type { Target } from '../../model/target';
import type { Db, Store } from '../../state/store';
import {
  endTargetCondition,
  listTargetConditions,
  saveTargetCondition,
  setsAside,
} from '../../state/target-conditions';
import { listTargets, needsWork, type TargetState, updateTarget } from '../../state/targets';
import { resolveTargets } from '../job/adapters';
import { changesOf, fenced, type Job, keyOf } from '../job/job';
import type { Offer } from './sight';

// Sets a target aside while it is at fault, so that the others go on, and takes it back.

/** How long a target that could not be read rests before it is tried again. */
const REST_SECONDS = { passing: 5, lasting: 30 };

/** The targets that are neither retired nor set aside. */
export async function activeTargets(db: Db, connectorId: string): Promise<TargetState[]> {
  const conditions = await listTargetConditions(db, connectorId);
  const aside = new Set(conditions.filter(setsAside).map(({ target }) => target));
  return (await listTargets(db, connectorId)).filter(
    ({ name, retired }) => !retired && !aside.has(name),
  );
}

/** The job, for work whose failure is not to abort the rest of it. */
export function apart<J extends Job>(job: J): J {
  const own = new AbortController();
  const signal = AbortSignal.any([job.signal, own.signal]);
  return { ...job, signal, abort: (reason) => own.abort(reason) };
}

/** Rows whose readers can no longer be followed leave the readers' filters, even if the whole connector fails. */
export async function noteUnfollowed(
  job: Job,
  target: Target,
  kind: 'fault' | 'unread',
  fault: Fault,
): Promise<void> {
  if (target.access?.rows && fault.lasting)
    await fenced(job, (tx) => saveTargetCondition(tx, keyOf(job, target), kind, fault));
}

/** Does one target's work. If that target alone is at fault and others remain, it is set aside. */
export async function confine<J extends Job>(
  job: J,
  target: Target,
  work: (job: J) => Promise<unknown>,
): Promise<void> {
  try {
    await work(apart(job));
  } catch (error) {
    if (!isConfined(error)) throw error;
    const active = await activeTargets(job.store, job.connector.id);
    const fault = faultOf(error);
    if (active.every(({ name }) => name === target.name)) {
      await noteUnfollowed(job, target, 'unread', fault);
      throw error;
    }
    await fenced(job, (tx) => saveTargetCondition(tx, keyOf(job, target), 'unread', fault));
    job.log.warn({ target: target.name, cause: fault.problem.message }, 'a target is set aside');
  }
}

/** Records the faults that a survey found, and takes every other target back. */
export async function recordFaults(job: Job, { targets, faults }: Offer): Promise<void> {
  const { id } = job.connector;
  const { keptConditions, owedOnReturn } = job.books.survey;
  await fenced(job, async (tx) => {
    const states = await listTargets(tx, id);
    for (const condition of await listTargetConditions(tx, id)) {
      const offered = targets.some(({ name }) => name === condition.target);
      const stands = offered
        ? keptConditions.includes(condition.kind)
        : condition.kind === 'fault' && faults.has(condition.target);
      if (stands) continue;
      await endTargetCondition(tx, condition, condition.kind);
      const state = states.find(({ name }) => name === condition.target);
      if (state && offered && owedOnReturn) await updateTarget(tx, id, state, owedOnReturn);
    }
    for (const [name, fault] of faults)
      await saveTargetCondition(tx, keyOf(job, { name }), 'fault', fault);
  });
}

async function isReadable(job: Job, name: string): Promise<boolean> {
  const target = (await resolveTargets(job)).find((one) => one.name === name && !one.fault);
  try {
    if (target) await job.source.ranges?.read(target, { after: null, until: null }, 1);
    return true;
  } catch (error) {
    if (isConfined(error)) return false;
    throw error;
  }
}

/** Tries to mend a stream's targets that are set aside. True if a survey should take one back. */
export async function hasRecovered(job: Job): Promise<boolean> {
  const conditions = await listTargetConditions(job.store, job.connector.id);
  if (conditions.some(({ kind }) => kind === 'fault')) {
    await changesOf(job)
      .publish()
      .catch((error: unknown) => {
        // The survey that follows reports it.
        if (blameOf(error) === 'transient') throw error;
      });
  }
  for (const { kind, target, lasting, age } of conditions) {
    const rested = age >= REST_SECONDS[lasting ? 'lasting' : 'passing'];
    if (kind === 'unread' && rested && (await isReadable(job, target))) return true;
  }
  return false;
}

export async function hasWorkLeft(store: Store, connectorId: string): Promise<boolean> {
  return (await activeTargets(store, connectorId)).some(needsWork);
}
