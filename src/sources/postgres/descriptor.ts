import type { SourceDescriptor } from '../../model/descriptor';
import { sqlTargets } from '../sql/config';
import { postgresSource } from './config';

export const postgres: SourceDescriptor<typeof postgresSource> = {
  kind: 'postgres',
  schema: postgresSource,
  secrets: [],
  yields: 'records',
  discovers: true,
  streams: () => true,
  targets: sqlTargets,
  targetsKey: 'tables',
  cursor: ({ slot, url }) => ({ key: 'slot', name: slot, url }),
  starter: {
    accepts: (url) => /^postgres(ql)?:\/\//.test(url ?? ''),
    read: async (url) => (await import('./starter.js')).readStarter(url),
    fromPgsync: async (...given) => (await import('./pgsync/convert.js')).importPgsync(...given),
  },
  open: async (config, context) => (await import('./index.js')).openPostgresSource(config, context),
};
