import type { SinkDescriptor } from '../../model/descriptor';
import { resolvedIfSet, serverOf } from '../../settings/addresses';
import { redisSink } from './config';

export const redis: SinkDescriptor<typeof redisSink> = {
  kind: 'redis',
  schema: redisSink,
  secrets: ['password', 'sentinel.password'],
  ownership: ({ ownership }) => ownership,
  server({ url, sentinel, cluster }) {
    if (url !== undefined) return serverOf(url);
    const nodes = (sentinel ?? cluster)?.nodes.map(resolvedIfSet).sort();
    return JSON.stringify([nodes, sentinel?.name, sentinel?.db]);
  },
  storage: ({ prefix }) => `the keyspace ${resolvedIfSet(prefix)}`,
  open: async (config, context) => (await import('./index.js')).openRedisSink(config, context),
};
