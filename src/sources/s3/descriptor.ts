// What is known about the S3 source without loading AWS's SDK.

import type { SourceDescriptor } from '../../model/descriptor';
import { s3Source } from './config';

export const s3: SourceDescriptor<typeof s3Source> = {
  kind: 's3',
  schema: s3Source,
  secrets: [],
  yields: 'documents',
  discovers: false,
  streams: () => false,
  targets: (_config, connectorId) => [{ name: connectorId, prefix: connectorId }],
  open: async (config, context) => (await import('./index.js')).openS3Source(config, context),
};
