import type { SourceDescriptor } from '../../model/descriptor';
import { webSource } from './config';

export const web: SourceDescriptor<typeof webSource> = {
  kind: 'web',
  schema: webSource,
  secrets: [],
  yields: 'documents',
  discovers: false,
  streams: () => false,
  targets: (_config, connectorId) => [{ name: connectorId, prefix: connectorId }],
  open: async (config, context) => (await import('./index.js')).openWebSource(config, context),
};
