import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  auth,
  clientCertificateProviders,
  driver as createDriver,
  type Config,
  type Driver,
} from 'neo4j-driver';
import type { TlsConfig } from '../../settings/shapes';
import type { Neo4jSourceConfig } from './config';
import { loadTls } from '../../settings/tls';
import { borrow } from '../../connections';
import type { AdapterContext, Loan, Opened } from '../../model/context';
import { KeelsyncError } from '../../model/errors';

const SCHEME = /^(bolt|neo4j)(\+s|\+ssc)?:$/;

function invalid(message: string, remedy: string): KeelsyncError {
  return new KeelsyncError('config', { code: 'NEO4J_CONFIG_INVALID', message, remedy });
}

function addressOf(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : null;
  if (url === null || !SCHEME.test(url.protocol) || url.hostname === '') {
    throw invalid(
      'source.url is not a Bolt URL',
      'Write it like bolt://localhost:7687, or neo4j+s://host for a cluster with TLS.',
    );
  }
  if (url.username !== '' || url.password !== '' || url.pathname.length > 1) {
    throw invalid(
      'source.url holds credentials or a database name, which the driver would ignore',
      'Move them to source.user, source.password and source.database.',
    );
  }
  if (url.search !== '' && url.protocol.startsWith('bolt')) {
    throw invalid(
      'source.url has parameters, which only a neo4j:// URL takes',
      'Remove them, or use the neo4j scheme.',
    );
  }
  return url;
}

/** The driver takes PEM files only, and a `tls` setting may be PEM text. */
function tlsSettings(pems: TlsConfig, folder: string): Config {
  const file = (part: keyof TlsConfig): string => {
    const path = join(folder, `${part}.pem`);
    writeFileSync(path, pems[part] ?? '', { mode: 0o600 });
    return path;
  };
  return {
    encrypted: true,
    ...(pems.ca === undefined
      ? { trust: 'TRUST_SYSTEM_CA_SIGNED_CERTIFICATES' }
      : { trust: 'TRUST_CUSTOM_CA_SIGNED_CERTIFICATES', trustedCertificates: [file('ca')] }),
    // The driver wraps a bare certificate in a provider only when the URL's scheme asks for TLS.
    ...(pems.cert === undefined
      ? {}
      : {
          clientCertificate: clientCertificateProviders.rotating({
            initialCertificate: { certfile: file('cert'), keyfile: file('key') },
          }),
        }),
  };
}

function openDriver(config: Neo4jSourceConfig, pems: TlsConfig | undefined): Opened<Driver> {
  const url = addressOf(config.url);
  const token =
    config.password === undefined ? undefined : auth.basic(config.user, config.password);
  const settings: Config = { useBigInt: true, telemetryDisabled: true, connectionTimeout: 10_000 };
  if (pems === undefined) {
    const driver = createDriver(url.href, token, settings);
    return { value: driver, close: () => driver.close() };
  }

  if ((pems.cert === undefined) !== (pems.key === undefined)) {
    throw invalid('source.tls has only one of cert and key', 'Give both, or neither.');
  }
  const folder = mkdtempSync(join(tmpdir(), 'keelsync-neo4j-'));
  // The driver refuses TLS settings beside a scheme that asks for TLS.
  const plain = url.href.replace(/\+ss?c?:/, ':');
  const driver = createDriver(plain, token, { ...settings, ...tlsSettings(pems, folder) });
  return {
    value: driver,
    close: () => driver.close().finally(() => rmSync(folder, { recursive: true, force: true })),
  };
}

export function borrowDriver(config: Neo4jSourceConfig, context: AdapterContext): Loan<Driver> {
  const pems = config.tls && loadTls(config.tls, context.baseDir);
  const settings = ['neo4j', config.url, config.user, config.password, pems];
  return borrow(context, settings, () => openDriver(config, pems));
}
