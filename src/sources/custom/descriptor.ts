import type { SourceDescriptor } from '../../model/descriptor';
import { customSource } from './config';

export const custom: SourceDescriptor<typeof customSource> = {
  kind: 'custom',
  schema: customSource,
  secrets: [],
  yields: 'either',
  discovers: false,
  streams: () => false,
  targets: () => [],
  open: async (config, context) => (await import('./index.js')).openCustomSource(config, context),
};
