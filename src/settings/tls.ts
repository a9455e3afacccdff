import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { KeelsyncError, messageOf } from '../model/errors';
import type { TlsConfig } from './shapes';

/** The PEM texts behind a `tls` setting, as Node's TLS options take them. */
export function loadTls(config: TlsConfig, baseDir: string): TlsConfig {
  const loaded: TlsConfig = {};
  for (const part of ['ca', 'cert', 'key'] as const) {
    const value = config[part];
    if (value === undefined) continue;
    try {
      loaded[part] = value.includes('-----BEGIN')
        ? value
        : readFileSync(resolve(baseDir, value), 'utf8');
    } catch (error) {
      throw new KeelsyncError('config', {
        code: 'TLS_FILE_UNREADABLE',
        message: `cannot read tls.${part}: ${messageOf(error)}`,
        remedy: `Set tls.${part} to PEM text, or to a PEM file that every worker can read.`,
      });
    }
  }
  return loaded;
}
