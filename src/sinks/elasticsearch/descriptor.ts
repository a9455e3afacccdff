import type { SinkDescriptor } from '../../model/descriptor';
import { resolvedIfSet, serverOf } from '../../settings/addresses';
import { elasticsearchSink } from '../search/config';
import { indexInWords } from '../search/storage';

export const elasticsearch: SinkDescriptor<typeof elasticsearchSink> = {
  kind: 'elasticsearch',
  schema: elasticsearchSink,
  secrets: [],
  ownership: () => null,
  server: ({ url, cloudId = '' }) => (url === undefined ? resolvedIfSet(cloudId) : serverOf(url)),
  storage: indexInWords,
  open: async (config, context) =>
    (await import('./index.js')).openElasticsearchSink(config, context),
};
