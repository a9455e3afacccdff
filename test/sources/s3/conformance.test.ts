import { s3Source } from '../../../src/sources/s3/config';
import { openS3Source } from '../../../src/sources/s3/index';
import { describeSource } from '../../conformance/source';
import { adapterContext } from '../../support/adapter-context';
import { createBucket, useS3 } from '../../support/s3';
import { startTcpProxy } from '../../support/tcp-proxy';

const server = useS3();

describeSource(
  'the S3 source',
  async () => {
    const bucket = await createBucket(server.url);
    const proxy = await startTcpProxy(bucket.source.endpoint);
    const config = s3Source.parse({ ...bucket.source, endpoint: proxy.url, prefix: 'docs/' });
    const keyOf = (n: number) => `part ${n % 3}/café+"${n}".txt`;
    await bucket.put('outside.txt');
    return {
      open: (signal) => openS3Source(config, adapterContext({ signal })),
      put: (n, text) => bucket.put(`docs/${keyOf(n)}`, text).then(() => keyOf(n)),
      remove: (n) => bucket.remove(`docs/${keyOf(n)}`),
      cutOff: async () => proxy.refuse(),
      close: () => proxy.close().then(bucket.close),
    };
  },
  { many: 1010 },
);
