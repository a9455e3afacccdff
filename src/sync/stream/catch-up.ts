import { KeelsyncError } from '../../model/errors';
import { haltedRefusal, mayWrite } from '../../model/lifecycle';
import { getConnector, type Connector } from '../../state/connectors';
import { findPosition } from '../../state/cursors';
import { queueBounds } from '../../state/queue';
import type { Store } from '../../state/store';
import { listTargets } from '../../state/targets';
import { hasWorkLeft } from '../control/agent';
import { changesOf, until, type Job } from '../job/job';
import { superseded } from '../job/lease';
import { hasMoved } from './stream';
import { surveyedTargets } from '../survey/survey';

/** The connector, unless it has stopped or failed and so will not catch up by itself. */
async function requireRunning(store: Store, name: string): Promise<Connector> {
  const connector = await getConnector(store, name);
  if (connector.mode !== 'stream') throw superseded('it no longer streams');
  if (connector.phase === 'failed' && connector.problem) {
    throw new KeelsyncError('operator', connector.problem);
  }
  const rebootstrapping = connector.desired === 'running' && connector.drainPending;
  if (mayWrite(connector) || rebootstrapping) return connector;
  throw new KeelsyncError('operator', haltedRefusal(connector));
}

export async function isSteady(store: Store, name: string): Promise<boolean> {
  const { id, phase, settled, wanted } = await requireRunning(store, name);
  return phase === 'streaming' && settled >= wanted && !(await hasWorkLeft(store, id));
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
  const changes = changesOf(job);
  const mark = await changes.mark();
  await streamUntil(async () => {
    const position = await findPosition(store, connector.id);
    return position !== null && changes.compare(position, mark) >= 0;
  });
  const { last } = await queueBounds(store, connector.id);
  if (last === null) return;
  await streamUntil(
    async () => ((await queueBounds(store, connector.id)).first ?? Infinity) > last,
  );
}

/** Makes all that was committed before the call searchable, unless the agent has work to do first. */
export async function catchUp(job: Job): Promise<'current' | 'moved' | 'unsteady'> {
  if (await hasMoved(job)) return 'moved';
  await awaitStream(job);
  if (!(await isSteady(job.store, job.connector.name))) return 'unsteady';
  await job.sink.flush((await surveyedTargets(job)).map(({ target }) => target));
  return 'current';
}
