import { discover, type Discovery } from '../sync/survey/discover';
import { attempt, fewAttempts } from './attempt';
import { type Environment, withJob } from './environment';
import { requestSurvey } from './request-survey';

/** Records a database's schema. It takes no lock, and a paused connector allows it. */
export function readSchema(
  env: Environment,
  { connector }: { connector: string },
): Promise<Omit<Discovery, 'needsSurvey'>> {
  async function read(signal: AbortSignal): Promise<Omit<Discovery, 'needsSurvey'>> {
    const request = { connector, unit: 'discover', writes: false };
    const { needsSurvey, ...found } = await withJob(env, request, signal, discover);
    if (needsSurvey) await requestSurvey(env, connector);
    return found;
  }
  return attempt(env, connector, read, fewAttempts);
}
