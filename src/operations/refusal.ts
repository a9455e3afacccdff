import { reported } from '../logging/secrets';
import { KeelsyncError, type Problem, problemOf } from '../model/errors';

/** A refusal is an answer to a valid request, unless the request names what does not exist. */
export function refused(connector: string, problem: Problem): KeelsyncError {
  const misnamed = problem.code === 'UNKNOWN_TARGET' || problem.code === 'UNKNOWN_CONNECTOR';
  return new KeelsyncError(misnamed ? 'config' : 'operator', reported(connector, problem));
}

/** Puts the connector's name into whatever `work` throws. */
export async function forConnector<T>(name: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof KeelsyncError)) throw error;
    throw new KeelsyncError(error.blame, reported(name, problemOf(error)), { cause: error });
  }
}
