// Waits until a stream has written everything that its source has committed.

import { errorOf, KeelsyncError } from '../../model/errors';
import { haltedRefusal, mayWrite } from '../../model/lifecycle';
import { type Connector, getConnector, hasFailed } from '../../state/connectors';
import { findPosition } from '../../state/cursors';
import { watchQueue } from '../../state/queue';
import type { Store } from '../../state/store';
import {
  listTargetConditions,
  setsAside,
  type TargetCondition,
} from '../../state/target-conditions';
import { listTargets } from '../../state/targets';
import { changesOf, type Job, until } from '../job/job';
import { superseded } from '../job/lease';
import { hasWorkLeft } from '../survey/faults';
import { workableTargets } from '../survey/surveyed';
import { needsSurvey } from './stream';

/** The connector, unless it has stopped or failed and so will not catch up by itself. */
async function requireRunning(store: Store, name: string): Promise<Connector> {
  const connector = await getConnector(store, name);
  if (connector.mode !== 'stream') throw superseded('it no longer streams');
  if (hasFailed(connector) && connector.problem) {
    throw new KeelsyncError('operator', connector.problem);
  }
  const rebootstrapping = connector.desired === 'running' && connector.drainPending;
  if (mayWrite(connector) || rebootstrapping) return connector;
  throw new KeelsyncError('operator', haltedRefusal(connector));
}

/** A fault that needs an operator ends a wait, once it was seen again after the wait began. */
function throwIfStuck(conditions: TargetCondition[], began: number): void {
  const stuck = conditions.find(({ lasting, age }) => lasting && age * 1000 < Date.now() - began);
  if (stuck) throw errorOf(stuck);
}

export async function isSteady(store: Store, name: string): Promise<boolean> {
  const { id, bootstrapped, drainPending, settled, wanted } = await requireRunning(store, name);
  return bootstrapped && !drainPending && settled >= wanted && !(await hasWorkLeft(store, id));
}

/** Returns once the stream has written all that the source committed before the call. */
export async function awaitStream(job: Job): Promise<void> {
  const { store, connector } = job;
  async function streamUntil(reached: () => Promise<boolean>): Promise<void> {
    await until(job, async () => {
      await requireRunning(store, connector.name);
      // A keyspace's stream waits for its bootstrap, which waits for the lock that a run holds.
      const blocked = job.runId !== null && !job.sink.versioned;
      if (
        blocked &&
        (await listTargets(store, connector.id)).some(
          (state) => state.needsBootstrap && !state.retired,
        )
      ) {
        throw superseded('one of its targets had to be written anew');
      }
      return reached();
    });
  }
  const began = Date.now();
  const changes = changesOf(job);
  const mark = await changes.mark();
  await streamUntil(async () => {
    const position = await findPosition(store, connector.id);
    return position !== null && changes.compare(position, mark) >= 0;
  });
  const isDone = await watchQueue(store, connector.id);
  await streamUntil(async () => {
    const stalls = (await listTargetConditions(store, connector.id)).filter(
      ({ kind }) => kind === 'stall',
    );
    throwIfStuck(stalls, began);
    return isDone();
  });
}

/** Makes all that was committed before the call searchable, unless the agent has work to do first. */
export async function catchUp(job: Job): Promise<'current' | 'moved' | 'unsteady'> {
  if (await needsSurvey(job)) return 'moved';
  await awaitStream(job);
  if (!(await isSteady(job.store, job.connector.name))) return 'unsteady';
  await job.sink.flush((await workableTargets(job)).map(({ target }) => target));
  const aside = (await listTargetConditions(job.store, job.connector.id)).filter(setsAside);
  const lasting = aside.find((condition) => condition.lasting);
  if (lasting) throw errorOf(lasting);
  if (aside.length > 0) return 'unsteady';
  return 'current';
}
