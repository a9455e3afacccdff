// Sorts the errors of MySQL and its driver by who must act, and by what they are about.

import { type Blame, KeelsyncError, messageOf } from '../../model/errors';
import { tableFault } from '../sql/errors';
import type { Address } from './address';

interface DriverError {
  code?: string;
  errno?: number;
  sqlState?: string;
}

function driverError(error: unknown): DriverError {
  return ((error instanceof KeelsyncError ? error.cause : error) ?? {}) as DriverError;
}

/** The server's number for an error, before or after `classify`; 0 if the server sent none. */
export function errnoOf(error: unknown): number {
  return Math.max(0, driverError(error).errno ?? 0);
}

const stateOf = (error: unknown): string => driverError(error).sqlState ?? '';

/** No privilege on a database, a table, a column, a routine, a view's tables or the server. */
export function isDenied(error: unknown): boolean {
  return [1044, 1142, 1143, 1227, 1345, 1370].includes(errnoOf(error));
}

export function isLockTimeout(error: unknown): boolean {
  return errnoOf(error) === 1205;
}

/** What one row can cause: a bad value, a function that signals, a sort or a pattern beyond a limit. */
export function isRowError(error: unknown): boolean {
  const errno = errnoOf(error);
  return (
    /^(21|22|2F|45|SR)/.test(stateOf(error)) ||
    [1038, 1139, 1210, 1300, 1525, 1644, 3854].includes(errno) ||
    (errno >= 3684 && errno <= 3700)
  );
}

/** A statement that does not fit the schema, which includes misused aggregates, collations and broken views. */
export function isStatementError(error: unknown): boolean {
  if (isDenied(error)) return false;
  return (
    stateOf(error).startsWith('42') ||
    [
      1052, 1111, 1193, 1241, 1267, 1270, 1271, 1353, 1356, 1449, 3593, 4002, 4015, 4078, 4079,
    ].includes(errnoOf(error))
  );
}

/** What SQL from the config can be refused with before any row is read. */
export function isUserSqlError(error: unknown): boolean {
  return isStatementError(error) || isRowError(error) || isDenied(error);
}

export function tableLocked(target: string, cause?: unknown): KeelsyncError {
  const problem = {
    code: 'TABLE_LOCKED',
    message: `${target}, or a table that it embeds, is locked by another session`,
    remedy: 'It catches up when that lock ends. SHOW PROCESSLIST shows who is waiting.',
  };
  return tableFault('transient', problem, cause);
}

export function cursorLost(reason: string): KeelsyncError {
  return new KeelsyncError('operator', {
    code: 'CURSOR_LOST',
    message: reason,
    remedy: 'The connector must be bootstrapped again.',
  });
}

function judge(error: unknown, key: string): [Blame, code: string, remedy: string] {
  const errno = errnoOf(error);
  if ([1045, 1130, 1251, 1524, 1698, 1820, 1862, 3118, 4151].includes(errno)) {
    const remedy = `Correct the user and password in source.${key}, and let that account connect from this host.`;
    return ['operator', 'MYSQL_AUTH', remedy];
  }
  if (errno === 1049)
    return ['operator', 'MYSQL_NO_DATABASE', `Correct the database name in source.${key}.`];
  if (isDenied(error))
    return ['operator', 'MYSQL_PRIVILEGE', 'Run `keelsync check` for the statement to run.'];
  if (errno === 3159)
    return ['operator', 'MYSQL_TLS', `Leave out ssl-mode=DISABLED in source.${key}.`];
  if (errno > 0) return ['transient', 'MYSQL_ERROR', "If it persists, look in the server's log."];
  const { code } = driverError(error);
  if (code === 'HANDSHAKE_NO_SSL_SUPPORT') {
    const remedy = `Turn on TLS in the server, or leave out source.tls and the ssl-mode in source.${key}.`;
    return ['operator', 'MYSQL_TLS', remedy];
  }
  if (code === 'HANDSHAKE_SSL_ERROR' && /cert|alert|ssl/i.test(messageOf(error))) {
    const remedy =
      "Set source.tls.ca to the server's CA, and use a host name that its certificate carries.";
    return ['operator', 'MYSQL_TLS', remedy];
  }
  const remedy = `Check that the server is running, and the host and port in source.${key}.`;
  return ['transient', 'MYSQL_UNREACHABLE', remedy];
}

/** For an error that came from the driver. */
export function classify(error: unknown, { host, port, key }: Address): KeelsyncError {
  if (error instanceof KeelsyncError) return error;
  const [blame, code, remedy] = judge(error, key);
  const message = `MySQL at ${host}:${port}: ${messageOf(error)}`;
  return new KeelsyncError(blame, { code, message, remedy }, { cause: error });
}
