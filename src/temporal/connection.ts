// Reaching Temporal as a client. This folder starts and signals agents and keeps Schedules;
// workflows are in `workflows`.

import { Client, Connection, type ConnectionOptions } from '@temporalio/client';
import { loadClientConfigProfile, toClientOptions } from '@temporalio/envconfig';
import type { TemporalConfig } from '../config/schema';
import { rememberSecret } from '../logging/secrets';
import { KeelsyncError, messageOf } from '../model/errors';
import { resolveReferences } from '../settings/references';
import type { TlsConfig } from '../settings/shapes';
import { loadTls } from '../settings/tls';

export interface TemporalSettings {
  address: string;
  namespace: string;
  taskQueue: string;
  apiKey: string | undefined;
  tls: ConnectionOptions['tls'];
  uiUrl: string | undefined;
}

function tlsOptions(
  tls: boolean | TlsConfig | undefined,
  dir: string,
  serverNameOverride?: string,
): ConnectionOptions['tls'] {
  if (typeof tls !== 'object') return tls;
  const { ca, cert, key } = loadTls(tls, dir);
  return {
    serverNameOverride,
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
  // An empty variable counts as none, as when Compose passes on one that is not set.
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([, value]) => value),
  ) as Record<string, string>;
  const profile = loadClientConfigProfile({ disableFile: true, overrideEnvVars: env });
  const configured = <Key extends keyof TemporalConfig>(key: Key): TemporalConfig[Key] =>
    resolveReferences(from.temporal[key], ['temporal', key]);
  const choose = <T>(inConfig: () => T | undefined, inEnv: T | undefined): T | undefined =>
    origin === 'applied' ? (inEnv ?? inConfig()) : (inConfig() ?? inEnv);

  const apiKey = choose(() => configured('apiKey'), profile.apiKey);
  if (apiKey) rememberSecret(apiKey);
  return {
    address: choose(() => configured('address'), profile.address) ?? 'localhost:7233',
    namespace:
      from.namespace ?? choose(() => configured('namespace'), profile.namespace) ?? 'default',
    taskQueue:
      from.taskQueue ??
      choose(() => configured('taskQueue'), env.TEMPORAL_TASK_QUEUE) ??
      'keelsync',
    apiKey,
    tls: choose(
      () => tlsOptions(configured('tls'), from.baseDir, profile.tls?.serverName),
      toClientOptions({ tls: profile.tls }).connectionOptions.tls,
    ),
    uiUrl: choose(() => configured('uiUrl'), env.TEMPORAL_UI_URL),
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
