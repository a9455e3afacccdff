import type { SourceDescriptor } from '../../model/descriptor';
import { filesSource } from './config';

export const files: SourceDescriptor<typeof filesSource> = {
  kind: 'files',
  schema: filesSource,
  secrets: [],
  yields: 'documents',
  discovers: false,
  permissions: true,
  streams: () => false,
  watches: (config) => config.watch,
  targets: (_config, connectorId) => [{ name: connectorId, prefix: connectorId }],
  starter: {
    accepts: (url) => url === undefined,
    read: async () => ({
      name: 'documents',
      lines: ['path: .', 'include: ["**/*.md"]', 'exclude: ["**/node_modules/**"]'],
      indexSuffix: '',
      schedule: '15m',
      content: 'the Markdown files beside it',
      facts: { tables: [], withoutKey: [] },
      notes: [],
    }),
  },
  open: async (config, context) => (await import('./index.js')).openFilesSource(config, context),
};
