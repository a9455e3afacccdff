import type { SourceDescriptor } from '../../model/descriptor';
import { postgresSource, postgresTables, postgresTargets } from './config';

export const postgres: SourceDescriptor<typeof postgresSource> = {
  kind: 'postgres',
  schema: postgresSource,
  secrets: [],
  yields: 'records',
  discovers: true,
  streams: () => true,
  targets(config) {
    const tables = postgresTables(config);
    return postgresTargets(config).map((target, at) => ({ ...target, settings: tables[at] }));
  },
  targetsKey: 'tables',
  cursor: ({ slot, url }) => ({ key: 'slot', name: slot, url }),
  starter: {
    accepts: (url) => /^postgres(ql)?:\/\//.test(url ?? ''),
    read: async (url) => (await import('./starter.js')).readStarter(url),
  },
  open: async (config, context) => (await import('./index.js')).openPostgresSource(config, context),
};
