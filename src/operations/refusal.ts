import { KeelsyncError, type Problem } from '../model/errors';
import { reported } from '../logging/secrets';

/** A refusal is an answer to a valid request, unless the request names what does not exist. */
export function refused(connector: string, problem: Problem): KeelsyncError {
  const misnamed = problem.code === 'UNKNOWN_TARGET' || problem.code === 'UNKNOWN_CONNECTOR';
  return new KeelsyncError(misnamed ? 'config' : 'operator', reported(connector, problem));
}
