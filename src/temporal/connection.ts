import { Client, Connection, type ConnectionOptions } from '@temporalio/client';
import { resolveReferences } from '../settings/references';
import type { TemporalConfig } from '../config/schema';
import type { TlsConfig } from '../settings/shapes';
import { loadTls } from '../settings/tls';
import { KeelsyncError, messageOf } from '../model/errors';
import { rememberSecret } from '../logging/secrets';

export interface TemporalSettings {
  address: string;
  namespace: string;
  taskQueue: string;
  apiKey: string | undefined;
  tls: ConnectionOptions['tls'];
  uiUrl: string | undefined;
}

function variable(...names: string[]): string | undefined {
  return names.map((name) => process.env[`TEMPORAL_${name}`]).find(Boolean);
}

function tlsFromVariables(): boolean | TlsConfig | undefined {
  const files = {
    ca: variable('TLS_SERVER_CA_CERT_DATA', 'TLS_SERVER_CA_CERT_PATH', 'TLS_CA'),
    cert: variable('TLS_CLIENT_CERT_DATA', 'TLS_CLIENT_CERT_PATH', 'TLS_CERT'),
    key: variable('TLS_CLIENT_KEY_DATA', 'TLS_CLIENT_KEY_PATH', 'TLS_KEY'),
  };
  if (Object.values(files).some(Boolean)) return files;
  const flag = variable('TLS');
  return flag === undefined ? undefined : /^(1|true)$/i.test(flag);
}

function tlsOptions(tls: boolean | TlsConfig | undefined, dir: string): ConnectionOptions['tls'] {
  if (typeof tls !== 'object') return tls;
  const { ca, cert, key } = loadTls(tls, dir);
  return {
    serverNameOverride: variable('TLS_SERVER_NAME'),
    serverRootCACertificate: ca === undefined ? undefined : Buffer.from(ca),
    clientCertPair: cert && key ? { crt: Buffer.from(cert), key: Buffer.from(key) } : undefined,
  };
}

/**
 * A config file overrides the TEMPORAL_* variables. The applied copy gives way to them, because
 * another machine may reach the same server by another address.
 */
export function temporalSettings(
  from: { temporal: TemporalConfig; baseDir: string; namespace?: string; taskQueue?: string },
  origin: 'file' | 'applied',
): TemporalSettings {
  const choose = <Key extends keyof TemporalConfig>(
    key: Key,
    fromVariable: TemporalConfig[Key] | undefined,
  ): TemporalConfig[Key] | undefined =>
    origin === 'applied' && fromVariable !== undefined
      ? fromVariable
      : (resolveReferences(from.temporal[key], ['temporal', key]) ?? fromVariable);
  const apiKey = choose('apiKey', variable('API_KEY'));
  if (apiKey) rememberSecret(apiKey);
  return {
    address: choose('address', variable('ADDRESS')) ?? 'localhost:7233',
    namespace: from.namespace ?? choose('namespace', variable('NAMESPACE')) ?? 'default',
    taskQueue: from.taskQueue ?? choose('taskQueue', variable('TASK_QUEUE')) ?? 'keelsync',
    apiKey,
    tls: tlsOptions(choose('tls', tlsFromVariables()), from.baseDir),
    uiUrl: choose('uiUrl', variable('UI_URL')),
  };
}

export function temporalUnreachable(settings: TemporalSettings, error: unknown): KeelsyncError {
  return new KeelsyncError('transient', {
    code: 'TEMPORAL_UNREACHABLE',
    message: `cannot reach Temporal at ${settings.address}: ${messageOf(error)}`,
    remedy: 'Start Temporal, or correct temporal.address or TEMPORAL_ADDRESS and the credentials.',
  });
}

/** Close it with `client.connection.close()`. */
export async function connectClient(settings: TemporalSettings): Promise<Client> {
  const { address, apiKey, tls, namespace } = settings;
  try {
    const connection = await Connection.connect({ address, apiKey, tls, connectTimeout: '5s' });
    return new Client({ connection, namespace });
  } catch (error) {
    throw temporalUnreachable(settings, error);
  }
}
