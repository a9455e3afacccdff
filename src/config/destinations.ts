import { resolveReferences } from '../settings/references';
import type { ConnectorConfig, SinkConfig } from './schema';
import { indexNameOf } from '../sinks/search/config';
import { neo4jTargets } from '../sources/neo4j/config';
import { odataTargets } from '../sources/odata/config';
import { postgresTargets } from '../sources/postgres/config';

export interface ConfiguredTarget {
  name: string;
  prefix: string;
  index?: string;
}

const DEFAULT_PORTS: Record<string, string> = { redis: '6379', rediss: '6379', postgres: '5432' };

/** The targets that a config names. A custom source's are known only once it is opened. */
export function configuredTargets(id: string, { source }: ConnectorConfig): ConfiguredTarget[] {
  switch (source.kind) {
    case 'postgres':
      return postgresTargets(source);
    case 'neo4j':
      return neo4jTargets(source);
    case 'odata':
      return odataTargets(source);
    case 'custom':
      return [];
    default:
      return [{ name: id, prefix: id }];
  }
}

/** For comparing settings. A reference that only workers can resolve is compared as written. */
export function resolvedIfSet(text: string): string {
  try {
    return resolveReferences(text, []);
  } catch {
    return text;
  }
}

export function isLoopback(hostname: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[?::1\]?)$/i.test(hostname);
}

/** One spelling for the URLs of one server and database, whoever logs in. */
export function serverOf(address: string): string {
  const url = URL.parse(resolvedIfSet(address));
  if (!url) return resolvedIfSet(address);
  const scheme = url.protocol.replace(/(ql)?:$/, '');
  const host = /^(localhost|127\.0\.0\.1|\[::1\])$/i.test(url.hostname) ? '' : url.hostname;
  const port = url.port || (DEFAULT_PORTS[scheme] ?? scheme);
  return `${host.toLowerCase()}:${port}${url.pathname.replace(/\/0?$/, '')}`;
}

export function sinkServerOf(sink: SinkConfig): string {
  if (sink.url !== undefined) return serverOf(sink.url);
  if (sink.kind === 'redis') {
    const { sentinel, cluster } = sink;
    const nodes = (sentinel ?? cluster)?.nodes.map(resolvedIfSet).sort();
    return JSON.stringify([nodes, sentinel?.name, sentinel?.db]);
  }
  return resolvedIfSet(('cloudId' in sink && sink.cloudId) || '');
}

/** The index or keyspace that a target is written to, in words. */
export function storageOf(sink: SinkConfig, target: ConfiguredTarget): string {
  if (sink.kind === 'redis') return `the keyspace ${resolvedIfSet(sink.prefix)}`;
  const index = resolvedIfSet(target.index ?? sink.index);
  return `the index ${indexNameOf({ index }, { name: target.name })}`;
}
