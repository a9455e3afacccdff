import type { SourceDescriptor } from '../../model/descriptor';
import { neo4jSource } from './config';

export const neo4j: SourceDescriptor<typeof neo4jSource> = {
  kind: 'neo4j',
  schema: neo4jSource,
  secrets: ['password'],
  yields: 'records',
  discovers: true,
  streams: (config) => config.changeCapture === true,
  targets: ({ projections }) =>
    projections.map((settings) => ({
      name: settings.name,
      prefix: settings.name,
      index: settings.index,
      settings,
    })),
  targetsKey: 'projections',
  open: async (config, context) => (await import('./index.js')).openNeo4jSource(config, context),
};
