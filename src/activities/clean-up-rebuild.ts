import { listOpenRuns } from '../state/runs';
import type { Job } from '../sync/job/job';
import { finishRebuild } from '../sync/rebuild/rebuild';
import { attempt, fewAttempts } from './attempt';
import { type Environment, withJob } from './environment';

/** Needs no open run, since it also follows a rebuild that a pause has ended. */
export function cleanUpRebuild(
  env: Environment,
  { connector, runId }: { connector: string; runId: string },
): Promise<void> {
  async function cleanUp(job: Job): Promise<void> {
    // A later rebuild has cleaned up after this one, and what is on record now is its own.
    const open = await listOpenRuns(env.store, job.connector.id);
    if (!open.some((run) => run.kind === 'rebuild' && run.id !== runId)) await finishRebuild(job);
  }
  const request = { connector, unit: 'finish rebuild', writes: false };
  return attempt(env, connector, (signal) => withJob(env, request, signal, cleanUp), fewAttempts);
}
