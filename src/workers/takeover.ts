// Takes over the streams of workers that have died. Temporal Cloud bills every heartbeat, so a stream
// sends few, and its lease in the state store shows that it is alive. Ending the attempt of a living
// stream by mistake is harmless: the next attempt takes the lease, which stops the earlier one.

import { ApplicationFailure } from '@temporalio/common';
import { type Environment, heartbeatMsOf } from '../activities/environment';
import { agentId } from '../model/workflow-inputs';
import { listSilentStreams } from '../state/leases';

/** A living worker renews a lease each second. */
const LEAST_SILENCE_MS = 2500;
const DEADLINE_MS = 5000;
/** `PENDING_ACTIVITY_STATE_STARTED` of Temporal's API. */
const STARTED = 2;

/** What was last seen of a silent stream. */
interface Sighting {
  at: number;
  lease: number | null;
  attempt: string | null;
}

/** Returns the chore, which is meant to run about once a second. */
export function streamTakeover(env: Environment): () => Promise<void> {
  const { store, client, installation, log } = env;
  // Temporal itself would wait between half of the timeout and all of it.
  const silenceMs = Math.max(LEAST_SILENCE_MS, heartbeatMsOf(installation) / 2);
  let sightings = new Map<string, Sighting>();

  async function look(name: string, lease: number | null, last?: Sighting): Promise<Sighting> {
    const workflowId = agentId(installation.taskQueue, name);
    const { runId, raw } = await client.workflow.getHandle(workflowId).describe();
    const pending = raw.pendingActivities?.find(
      ({ activityType, state }) => activityType?.name === 'stream' && Number(state) === STARTED,
    );
    const attempt = pending ? `${runId} ${pending.activityId} ${pending.attempt}` : null;
    // An attempt without a lease was given to a worker that died before it could take one.
    const isDead = (lease !== null && lease !== last?.lease) || attempt === last?.attempt;
    if (pending?.activityId && isDead) {
      log.warn(
        { connector: name },
        'the worker of its stream has fallen silent, so it is taken over',
      );
      await client.activity.fail(
        { workflowId, runId, activityId: pending.activityId },
        ApplicationFailure.create({
          type: 'WORKER_SILENT',
          message: 'The worker has fallen silent. The next one goes on from the last checkpoint.',
          nextRetryDelay: 1,
        }),
      );
    }
    return { at: Date.now(), lease, attempt };
  }

  return async () => {
    const next = new Map<string, Sighting>();
    await Promise.allSettled(
      (await listSilentStreams(store, silenceMs)).map(async ({ name, lease }) => {
        const last = sightings.get(name);
        if (last) next.set(name, last);
        if (last?.lease === lease && Date.now() - last.at < silenceMs) return;
        const deadline = Date.now() + DEADLINE_MS;
        next.set(name, await client.withDeadline(deadline, () => look(name, lease, last)));
      }),
    );
    sightings = next;
  };
}
