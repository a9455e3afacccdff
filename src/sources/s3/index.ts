// The source for a bucket of S3, or of a service like it.

import type { AdapterContext } from '../../model/context';
import { hashOf } from '../../model/digest';
import type { Source } from '../../model/source';
import { serverOf } from '../../settings/addresses';
import { sizeBytes } from '../../settings/shapes';
import { whyOutOfScope } from '../paths/wording';
import { openBucket } from './bucket';
import { checkBucket } from './check';
import type { S3SourceConfig } from './config';
import { listObjects, type Objects } from './list';
import { readObjects } from './read';
import { judgeWith } from './scope';

export function openS3Source(config: S3SourceConfig, context: AdapterContext): Source {
  const { connectorId } = context;
  const { baseUrl } = config;
  const [judge, maxBytes] = [judgeWith(config), sizeBytes(config.maxSize)];
  const bucket = openBucket(config, context);
  const objects: Objects = { bucket, judge, maxBytes, baseUrl };

  return {
    yields: 'documents',
    batchSize: 200,

    check: () => checkBucket(objects),

    async targets() {
      // Each of these can be part of a document's URL.
      const fingerprint = hashOf(JSON.stringify([bucket.bucket, bucket.prefix, baseUrl]));
      return [
        { name: connectorId, ids: { prefix: connectorId, parts: 1 }, fingerprint, fields: {} },
      ];
    },

    async identity() {
      // HeadBucket is refused to a caller that may list only below a prefix.
      await bucket.page({ limit: 1 });
      return `bucket ${bucket.bucket} at ${bucket.endpoint ? serverOf(bucket.endpoint) : 'AWS'}`;
    },

    list: (_target, { after }) => listObjects(objects, after),

    read: (_target, requests) => readObjects(objects, requests),

    async whyExcluded(_target, key) {
      const verdict = judge(key);
      if (verdict === 'wanted' || !(await bucket.find(key))) return null;
      return whyOutOfScope(config, verdict === 'excluded');
    },

    close: () => bucket.close(),
  };
}
