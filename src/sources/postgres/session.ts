import { escapeLiteral, type ClientConfig, type CustomTypesConfig } from 'pg';
import { parse, toClientConfig } from 'pg-connection-string';
import type { TlsConfig } from '../../settings/shapes';
import { loadTls } from '../../settings/tls';
import { messageOf } from '../../model/errors';
import { rememberSecret } from '../../logging/secrets';
import { configError } from './errors';

export const APPLICATION_NAME = 'keelsync';

const SETTINGS = {
  // Keys and documents must be spelled alike on every connection, whatever the role's defaults.
  TimeZone: 'UTC',
  DateStyle: 'ISO, YMD',
  IntervalStyle: 'iso_8601',
  extra_float_digits: '1',
  bytea_output: 'hex',
  lc_monetary: 'C',
  standard_conforming_strings: 'on',
  array_nulls: 'on',
  // A policy that hides rows must be an error: hidden rows would pass for deleted ones.
  row_security: 'off',
  // An older snapshot sees a table that ALTER TABLE has rewritten as empty.
  default_transaction_isolation: 'read committed',
  default_transaction_read_only: 'on',
  // A mark must be flushed to be streamed, and must not wait for a standby.
  synchronous_commit: 'local',
  // Compiling takes longer than any page takes to read.
  jit: 'off',
  cursor_tuple_fraction: '1',
};

/**
 * Extension schemas join the search path, or a citext key would be compared as text but sorted as
 * citext. The connection check, which not every platform has, ends a query that we abandoned.
 */
export const SESSION_SETUP = `
  SELECT ${Object.entries(SETTINGS)
    .map(([name, value]) => `set_config('${name}', ${escapeLiteral(value)}, false)`)
    .join(', ')},
    set_config('search_path', concat_ws(', ', nullif(current_setting('search_path'), ''),
      (SELECT string_agg(DISTINCT extnamespace::regnamespace::text, ', ') FROM pg_extension
       WHERE extnamespace <> 'pg_catalog'::regnamespace)), false),
    CASE WHEN version() LIKE '%linux%' THEN
      (SELECT set_config(name, '1000', false) FROM pg_settings
       WHERE name = 'client_connection_check_interval') END`;

const PARSERS: Record<number, (text: string) => unknown> = {
  16: (text) => text === 't', // boolean
  23: Number, // integer
  114: JSON.parse, // json
  701: Number, // double precision
};

/** Independent of the driver's global parsers. Whatever is not listed above stays text. */
const types = { getTypeParser: (oid: number) => PARSERS[oid] ?? String } as CustomTypesConfig;

const URL_REMEDY = 'Write it as postgres://user:password@host:5432/database, percent-encoded.';

function parseUrl(url: string): ClientConfig {
  if (!/^postgres(ql)?:\/\//.test(url)) {
    throw configError('POSTGRES_URL', 'source.url is not a Postgres URL', URL_REMEDY);
  }
  try {
    return toClientConfig(parse(url, { useLibpqCompat: true }));
  } catch (error) {
    throw configError('POSTGRES_URL', `source.url is unusable: ${messageOf(error)}`, URL_REMEDY);
  }
}

export function clientConfig(
  url: string,
  tls: TlsConfig | undefined,
  baseDir: string,
): ClientConfig {
  const parsed = parseUrl(url);
  if (typeof parsed.password === 'string') rememberSecret(parsed.password);
  return {
    ...parsed,
    // Node checks the certificate against `host`, which the driver passes on only for a name.
    ...(tls && { ssl: { host: parsed.host, ...loadTls(tls, baseDir) } }),
    application_name: APPLICATION_NAME,
    connectionTimeoutMillis: 10_000,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
    types,
  };
}
