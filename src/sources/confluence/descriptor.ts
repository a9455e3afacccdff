import type { SourceDescriptor } from '../../model/descriptor';
import { confluenceSource } from './config';

export const confluence: SourceDescriptor<typeof confluenceSource> = {
  kind: 'confluence',
  schema: confluenceSource,
  secrets: [],
  yields: 'documents',
  discovers: false,
  permissions: true,
  streams: () => false,
  targets: (_config, connectorId) => [{ name: connectorId, prefix: connectorId }],
  open: async (config, context) =>
    (await import('./index.js')).openConfluenceSource(config, context),
};
