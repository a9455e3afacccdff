import type { SourceDescriptor } from '../../model/descriptor';
import { odataSource, entitySetsOf, odataTargets } from './config';

export const odata: SourceDescriptor<typeof odataSource> = {
  kind: 'odata',
  schema: odataSource,
  secrets: [],
  yields: 'records',
  discovers: false,
  streams: () => false,
  targets(config) {
    const sets = entitySetsOf(config);
    return odataTargets(config).map((target, at) => ({ ...target, settings: sets[at] }));
  },
  targetsKey: 'entitySets',
  open: async (config, context) => (await import('./index.js')).openOdataSource(config, context),
};
