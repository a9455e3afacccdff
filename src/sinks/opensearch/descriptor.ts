import type { SinkDescriptor } from '../../model/descriptor';
import { serverOf } from '../../settings/addresses';
import { opensearchSink } from '../search/config';
import { indexInWords } from '../search/storage';

export const opensearch: SinkDescriptor<typeof opensearchSink> = {
  kind: 'opensearch',
  schema: opensearchSink,
  secrets: [],
  ownership: () => null,
  server: ({ url }) => serverOf(url),
  storage: indexInWords,
  open: async (config, context) => (await import('./index.js')).openOpensearchSink(config, context),
};
