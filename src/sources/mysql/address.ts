// Reads a URL and the `tls` setting into what a connection needs.

import type { SslOptions } from 'mysql2';
import { rememberSecret } from '../../logging/secrets';
import type { TlsConfig } from '../../settings/shapes';
import { loadTls } from '../../settings/tls';
import { configError } from '../sql/errors';
import { databaseOf } from './config';

export interface Address {
  host: string;
  port: number;
  user: string;
  password: string;
  database: string;
  ssl: SslOptions | undefined;
  /** True if a server without TLS is accepted too. */
  mayBePlain: boolean;
  /** The key of the config that holds the URL. */
  key: string;
}

const SSL_MODES = ['DISABLED', 'PREFERRED', 'REQUIRED', 'VERIFY_CA', 'VERIFY_IDENTITY'];

export function addressOf(
  text: string,
  tls: TlsConfig | undefined,
  baseDir: string,
  key = 'url',
): Address {
  function refuse(
    cause: string,
    remedy = 'Write it as mysql://user:password@host:3306/database, percent-encoded.',
  ): never {
    throw configError('MYSQL_URL', `source.${key} ${cause}`, remedy);
  }
  function decoded(part: string): string {
    try {
      return decodeURIComponent(part);
    } catch {
      return refuse('has a % that encodes nothing');
    }
  }

  const url = /^(mysql|mariadb):\/\//.test(text) ? URL.parse(text) : null;
  if (!url) return refuse('is not a MySQL URL');
  const [user, password, database] = [
    decoded(url.username),
    decoded(url.password),
    databaseOf(text),
  ];
  rememberSecret(password);
  if (!url.hostname) refuse('names no host');
  if (!user) refuse('names no user');
  if (!database) refuse('names no database');

  let mode = tls ? 'VERIFY_IDENTITY' : 'PREFERRED';
  for (const [name, value] of url.searchParams) {
    // An option that was meant to protect the connection must not be dropped in silence.
    if (!/^ssl[-_]?mode$/i.test(name))
      refuse(
        `has the unknown option ${name}`,
        'Only ssl-mode is read. Certificates go in source.tls.',
      );
    mode = value.toUpperCase();
    if (!SSL_MODES.includes(mode))
      refuse('has an unknown ssl-mode', `Use one of ${SSL_MODES.join(', ')}.`);
  }
  if (tls && ['DISABLED', 'PREFERRED'].includes(mode))
    refuse(`has ssl-mode=${mode}, which would ignore source.tls`, 'Leave out one of the two.');
  const ssl = {
    ...(tls && loadTls(tls, baseDir)),
    rejectUnauthorized: mode.startsWith('VERIFY') || tls?.ca !== undefined,
    verifyIdentity: mode === 'VERIFY_IDENTITY',
  };
  return {
    host: url.hostname.replace(/^\[|\]$/g, ''),
    port: Number(url.port || 3306),
    user,
    password,
    database,
    ssl: mode === 'DISABLED' ? undefined : ssl,
    mayBePlain: mode === 'PREFERRED',
    key,
  };
}
