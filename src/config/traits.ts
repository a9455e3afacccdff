// Answers questions about a connector from its descriptors, so that no caller compares a kind.
import type { ConfiguredTarget } from '../model/descriptor';
import type { Mode } from '../model/lifecycle';
import { sinkDescriptor } from '../sinks/registry';
import { sourceDescriptor } from '../sources/registry';
import type { ConnectorConfig, SinkConfig } from './schema';

export function canStream({ source }: ConnectorConfig): boolean {
  return sourceDescriptor(source).streams(source);
}

export function modeOf(config: ConnectorConfig): Mode {
  return canStream(config) && config.schedule === undefined ? 'stream' : 'scan';
}

export function isDatabase({ source }: ConnectorConfig): boolean {
  return sourceDescriptor(source).discovers;
}

/** Null for a sink of indexes, which is not a keyspace. */
export function ownershipOf({ sink }: ConnectorConfig): 'exclusive' | 'shared' | null {
  return sinkDescriptor(sink).ownership(sink);
}

/** The targets that a config names. A custom source's are known only once it is opened. */
export function configuredTargets(id: string, { source }: ConnectorConfig): ConfiguredTarget[] {
  return sourceDescriptor(source).targets(source, id);
}

export function sinkServerOf(sink: SinkConfig): string {
  return sinkDescriptor(sink).server(sink);
}

/** The index or keyspace that a target is written to, in words. */
export function storageOf(sink: SinkConfig, target: ConfiguredTarget): string {
  return sinkDescriptor(sink).storage(sink, target);
}

export function isWatched({ source }: ConnectorConfig): boolean {
  return sourceDescriptor(source).watches?.(source) ?? false;
}
