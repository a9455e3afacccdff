import { z } from 'zod';
import { duration, text, tls } from '../../settings/shapes';
import { takeOver } from '../search/config';

const nodes = z.array(text).min(1);

export const redisSink = z
  .strictObject({
    kind: z.literal('redis'),
    url: text
      .optional()
      .describe('One server: redis://[user:password@]host:port[/db] or rediss://.'),
    sentinel: z
      .strictObject({
        nodes: nodes.describe('The sentinels, each as host:port.'),
        name: text.describe('The name of the monitored master.'),
        user: text.optional().describe('For the sentinels themselves.'),
        password: text.optional().describe('For the sentinels themselves.'),
        db: z.int().min(0).default(0).describe('The database number.'),
      })
      .optional()
      .describe('Find the master through Sentinel, in place of url.'),
    cluster: z
      .strictObject({ nodes: nodes.describe('Some of the nodes, each as host:port.') })
      .optional()
      .describe('A Redis Cluster, in place of url.'),
    user: text.optional().describe('The ACL user, unless url names one.'),
    password: text.optional().describe('The password, unless url holds one.'),
    tls: tls.optional().describe('Turns TLS on. Each is PEM text or the path of a PEM file.'),
    prefix: text
      .regex(/^(\$\{\w+\}|[^{}])+$/, 'a prefix cannot hold "{" or "}"')
      .describe('Keys are <prefix>:{<target>}:<document id>.'),
    ownership: z
      .enum(['shared', 'exclusive'])
      .default('shared')
      .describe('Only an exclusive keyspace may be cleared and rebuilt.'),
    takeOver: takeOver.optional(),
    timeout: duration.default('30s').describe('How long one command may take.'),
  })
  .refine((sink) => [sink.url, sink.sentinel, sink.cluster].filter(Boolean).length === 1, {
    error: 'set one of url, sentinel and cluster',
    path: ['url'],
  });

export type RedisSinkConfig = z.output<typeof redisSink>;
