// Every kind of sink. A new kind is a folder with a descriptor, and one entry in the list below.
import type { AdapterContext } from '../model/context';
import type { SinkDescriptor } from '../model/descriptor';
import type { Sink } from '../model/sink';
import { elasticsearch } from './elasticsearch/descriptor';
import { opensearch } from './opensearch/descriptor';
import { redis } from './redis/descriptor';

export const SINKS = [opensearch, elasticsearch, redis];

/** `config` has passed the schema, so its kind is registered. */
export function sinkDescriptor(config: { kind: string }): SinkDescriptor {
  return SINKS.find(({ kind }) => kind === config.kind) as SinkDescriptor;
}

/** `config` has its references resolved. */
export function openSink<Config extends { kind: string }>(
  config: Config,
  context: AdapterContext,
): Promise<Sink> {
  return sinkDescriptor(config).open(config, context);
}
