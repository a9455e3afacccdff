import { randomUUID } from 'node:crypto';
import { until } from '../sync/job/job';
import { catchUp, isSteady } from '../sync/stream/catch-up';
import { attempt } from './attempt';
import { type Environment, withJob } from './environment';
import { requestSurvey } from './request-survey';

/** Returns once all that a stream's source committed before the call is searchable. */
export function awaitCurrent(
  env: Environment,
  { connector }: { connector: string },
): Promise<void> {
  return attempt(env, connector, async (signal) => {
    for (;;) {
      await until({ signal }, () => isSteady(env.store, connector));
      const request = { connector, unit: `wait ${randomUUID()}`, writes: false };
      const outcome = await withJob(env, request, signal, catchUp);
      if (outcome === 'current') return;
      if (outcome === 'moved') await requestSurvey(env, connector);
    }
  });
}
