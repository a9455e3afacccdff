import { randomUUID } from 'node:crypto';
import { Context } from '@temporalio/activity';
import { listOpenRuns } from '../state/runs';
import { catchUp, isSteady } from '../sync/stream/catch-up';
import { discover, type Discovery } from '../sync/survey/discover';
import { until } from '../sync/job/job';
import { finishRebuild } from '../sync/rebuild/rebuild';
import { attempt } from './attempt';
import { withJob, type Environment } from './environment';
import { requestSurvey } from './request-survey';

const ATTEMPTS = 4;

/** Work outside any run, which takes no lock and which a paused connector allows. */
export interface ErrandActivities {
  awaitCurrent(input: { connector: string }): Promise<void>;
  readSchema(input: { connector: string }): Promise<Omit<Discovery, 'needsSurvey'>>;
  finishRebuild(input: { connector: string; runId: string }): Promise<void>;
}

export function errandActivities(env: Environment): ErrandActivities {
  const { store } = env;
  const briefly = async (): Promise<boolean> => Context.current().info.attempt < ATTEMPTS;

  return {
    awaitCurrent: ({ connector }) =>
      attempt(env, connector, async (signal) => {
        for (;;) {
          await until({ signal }, () => isSteady(store, connector));
          const claim = { connector, unit: `wait ${randomUUID()}`, writes: false };
          const outcome = await withJob(env, claim, signal, catchUp);
          if (outcome === 'current') return;
          if (outcome === 'moved') await requestSurvey(env, connector);
        }
      }),

    readSchema: ({ connector }) =>
      attempt(
        env,
        connector,
        async (signal) => {
          const claim = { connector, unit: 'discover', writes: false };
          const { needsSurvey, ...found } = await withJob(env, claim, signal, discover);
          if (needsSurvey) await requestSurvey(env, connector);
          return found;
        },
        briefly,
      ),

    finishRebuild: ({ connector, runId }) =>
      attempt(
        env,
        connector,
        (signal) =>
          withJob(
            env,
            { connector, unit: 'finish rebuild', writes: false },
            signal,
            async (job) => {
              // A later rebuild has cleaned up after this one, and what is on record now is its own.
              const open = await listOpenRuns(store, job.connector.id);
              if (!open.some((run) => run.kind === 'rebuild' && run.id !== runId))
                await finishRebuild(job);
            },
          ),
        briefly,
      ),
  };
}
