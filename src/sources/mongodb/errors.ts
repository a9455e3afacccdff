// Sorts the driver's errors by who must act.

import { MongoServerError, MongoServerSelectionError } from 'mongodb';
import { type Blame, KeelsyncError, messageOf } from '../../model/errors';

export const UNAUTHORIZED = 13;
export const TIMED_OUT = 50;

/** The server's code behind an error, before or after `classify`; 0 if the server sent none. */
export function codeOf(error: unknown): number {
  const cause = error instanceof KeelsyncError ? error.cause : error;
  return cause instanceof MongoServerError ? Number(cause.code) : 0;
}

const QUERY_ERROR =
  /^(BadValue|FailedToParse|TypeMismatch|Overflow|ConversionFailure|InvalidPipelineOperator|NoQueryExecutionPlans|IndexNotFound|JSInterpreterFailure|QueryFeatureNotAllowed|BSONObjectTooLarge|Location\d+)$/;

/** What a wrong filter or projection causes, or a right one on a document that it cannot handle. */
export function isQueryError(error: unknown): boolean {
  const cause = error instanceof KeelsyncError ? error.cause : error;
  return cause instanceof MongoServerError && QUERY_ERROR.test(cause.codeName ?? '');
}

/** Who is logged in where, for messages. It holds no password. */
export interface Account {
  address: string;
  database: string;
  user?: { name: string; database: string };
}

export function grantStatement({ user }: Account, database: string): string {
  const [home, name, db] = [user?.database ?? 'admin', user?.name ?? 'keelsync', database].map(
    (value) => JSON.stringify(value),
  );
  return `db.getSiblingDB(${home}).grantRolesToUser(${name}, [{ role: "read", db: ${db} }])`;
}

function judge(error: unknown, account: Account): [Blame, code: string, remedy: string] {
  const code = codeOf(error);
  if (code === 18 || (code === UNAUTHORIZED && !account.user)) {
    return [
      'operator',
      'MONGODB_AUTH',
      'Correct the user and password in source.url. If the user belongs to another database, add ?authSource=admin or that name.',
    ];
  }
  if (code === UNAUTHORIZED)
    return ['operator', 'MONGODB_PRIVILEGE', `Run ${grantStatement(account, account.database)}`];
  if (code === TIMED_OUT) {
    return [
      'transient',
      'MONGODB_TIMEOUT',
      'Reads wait until a majority of the replica set has each write, so look at rs.status(). If the query is slow, raise source.timeout.',
    ];
  }
  if (code !== 0)
    return ['transient', 'MONGODB_ERROR', "If it persists, look in the server's log."];
  if (error instanceof MongoServerSelectionError && /certificate/i.test(error.message)) {
    return [
      'operator',
      'MONGODB_TLS',
      "Set source.tls.ca to the server's CA, and use a host name that its certificate carries.",
    ];
  }
  return [
    'transient',
    'MONGODB_UNREACHABLE',
    'Check that the server is running and has a primary, and the hosts, replicaSet and tls in source.url. ' +
      'If its members go by names that do not resolve here, add directConnection=true.',
  ];
}

export function classify(error: unknown, account: Account): KeelsyncError {
  if (error instanceof KeelsyncError) return error;
  const [blame, code, remedy] = judge(error, account);
  // A refusal goes on to quote the command, and with it the keys that were asked for.
  const message = `MongoDB at ${account.address}: ${messageOf(error).replace(/ \{[^]*/, '')}`;
  return new KeelsyncError(blame, { code, message, remedy }, { cause: error });
}

export function invalidUrl(message: string): KeelsyncError {
  return new KeelsyncError('config', {
    code: 'MONGODB_URL_INVALID',
    message,
    remedy:
      'Write it as mongodb://user:password@host:27017/database?replicaSet=rs0, with the password percent-encoded.',
  });
}
