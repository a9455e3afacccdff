import type { SourceDescriptor } from '../../model/descriptor';
import { resolvedIfSet } from '../../settings/addresses';
import { collectionConfigs, databaseOf, mongodbSource, URL_START } from './config';

export const mongodb: SourceDescriptor<typeof mongodbSource> = {
  kind: 'mongodb',
  schema: mongodbSource,
  secrets: [],
  yields: 'records',
  discovers: true,
  streams: () => true,
  targets(config) {
    const [url, database] = [config.url, config.database].map((key) => key && resolvedIfSet(key));
    // A reference that only workers can resolve stands for its database.
    const named = databaseOf({ url: url as string, database }) ?? /\$\{\w+\}/.exec(config.url)?.[0];
    return collectionConfigs(config, named ?? 'database').map((collection) => {
      const { target, idPrefix = target, index, ids } = collection;
      const settings = { ...collection, place: undefined };
      return { name: target, prefix: idPrefix, index, plain: ids === 'plain', settings };
    });
  },
  targetsKey: 'collections',
  starter: {
    accepts: (url) => URL_START.test(url ?? ''),
    read: async (url) => (await import('./starter.js')).readStarter(url),
  },
  open: async (config, context) => (await import('./index.js')).openMongodbSource(config, context),
};
