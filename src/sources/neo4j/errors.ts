import { Neo4jError } from 'neo4j-driver';
import { errorOf, faultOf, hasCode, KeelsyncError, messageOf } from '../../model/errors';

const BAD_CREDENTIALS = /^Neo\.ClientError\.Security\.(Unauthorized|CredentialsExpired|Authent)/;
/** Client errors that a concurrent change or a busy server causes. */
const PASSING = /\.(EntityNotFound|AuthorizationExpired|Terminated|LockClientStopped)$/;

export function writingProjection(projection: string): KeelsyncError {
  return new KeelsyncError('config', {
    code: 'NEO4J_PROJECTION_WRITES',
    message: `the Cypher of projection ${projection} writes to the graph`,
    remedy: 'Remove CREATE, MERGE, SET, REMOVE and DELETE from it: Keelsync only reads.',
  });
}

/** True if a projection's Cypher failed on some node's values, as in a division by zero. */
export function isFaultOfData(error: unknown): boolean {
  const { cause } = error as Error;
  return (
    cause instanceof Neo4jError &&
    /\.(ArithmeticError|TypeError|ArgumentError|ProcedureCallFailed)$/.test(cause.code)
  );
}

/** The same error, marked as concerning one projection if it does, so that a stream's others go on. */
export function confined(error: unknown): unknown {
  if (!hasCode(error, 'NEO4J_CYPHER_INVALID', 'NEO4J_PROJECTION_WRITES')) return error;
  return errorOf(faultOf(error));
}

/** Sorts a driver's error by who must act. `projection` names whose Cypher was running. */
export function explain(error: unknown, projection?: string): KeelsyncError {
  if (error instanceof KeelsyncError) return error;
  const status = error instanceof Neo4jError ? error.code : '';
  const cause = messageOf(error);
  const problem = (
    blame: KeelsyncError['blame'],
    code: string,
    message: string,
    remedy: string,
  ): KeelsyncError => new KeelsyncError(blame, { code, message, remedy }, { cause: error });

  if (BAD_CREDENTIALS.test(status)) {
    return problem(
      'operator',
      'NEO4J_AUTH_FAILED',
      `Neo4j refused the credentials: ${cause}`,
      'Correct source.user and source.password.',
    );
  }
  if (status === 'Neo.ClientError.Security.Forbidden') {
    return problem(
      'operator',
      'NEO4J_FORBIDDEN',
      `the Neo4j user lacks a privilege: ${cause}`,
      'Give the user the reader role: GRANT ROLE reader TO <user>.',
    );
  }
  if (status === 'Neo.ClientError.Database.DatabaseNotFound') {
    return problem(
      'config',
      'NEO4J_DATABASE_MISSING',
      `Neo4j has no such database: ${cause}`,
      'Set source.database to a name from SHOW DATABASES, or leave it out.',
    );
  }
  if (status.startsWith('Neo.ClientError.Transaction.TransactionTimedOut')) {
    return problem(
      'transient',
      'NEO4J_TIMEOUT',
      `a Neo4j query ran out of time: ${cause}`,
      'Raise source.timeout, which must cover a whole listing.',
    );
  }
  if (projection !== undefined && !PASSING.test(status)) {
    if (status === 'Neo.ClientError.Statement.AccessMode') return writingProjection(projection);
    if (/^Neo\.ClientError\.(Statement|Procedure)\./.test(status)) {
      return problem(
        'config',
        'NEO4J_CYPHER_INVALID',
        `the Cypher of projection ${projection} failed: ${cause}`,
        'Correct its cypher or where. The node is `n`, and cypher ends in `RETURN <map> AS doc`.',
      );
    }
  }
  if (status.startsWith('Neo.')) {
    return problem(
      'transient',
      'NEO4J_QUERY_FAILED',
      `Neo4j answered ${status}: ${cause}`,
      "If it persists, look for the cause in the server's log. Keelsync needs Neo4j 5 or later.",
    );
  }
  return problem(
    'transient',
    'NEO4J_UNREACHABLE',
    `cannot reach Neo4j: ${cause}`,
    'Check that the server runs, and that source.url has its Bolt port and the right scheme (+s for TLS). For a private authority, set source.tls.ca.',
  );
}
