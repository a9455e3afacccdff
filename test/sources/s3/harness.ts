import { PutBucketPolicyCommand } from '@aws-sdk/client-s3';
import type { ReadResult, Source } from '../../../src/model/source';
import { s3Source } from '../../../src/sources/s3/config';
import { openS3Source } from '../../../src/sources/s3/index';
import { listAll } from '../../conformance/source';
import { adapterContext } from '../../support/adapter-context';
import { type HttpProxy, startHttpProxy } from '../../support/fault-proxy';
import { type TestBucket, useBucket } from '../../support/s3';

export const LIST = /^GET .*list-type=2/;
export const GET = /^GET .*x-id=GetObject/;

export function refusal(status: number, code: string, message = 'Injected by the test.') {
  const body = `<Error><Code>${code}</Code><Message>${message}</Message></Error>`;
  return { status, body, headers: { 'content-type': 'application/xml' }, times: Infinity };
}

export function textOf(result: ReadResult): string {
  if (result.status !== 'found' || result.content.type !== 'document') return result.status;
  return Buffer.from(result.content.bytes).toString();
}

/** Gives callers without credentials these rights, so that the server itself does the refusing. */
export async function setPolicy(
  bucket: TestBucket,
  ...statements: [effect: 'Allow' | 'Deny', action: string, keys?: string, condition?: object][]
) {
  const Statement = statements.map(([Effect, action, keys, Condition]) => ({
    Effect,
    Principal: { AWS: ['*'] },
    Action: [`s3:${action}`],
    Resource: [`arn:aws:s3:::${bucket.name}${keys ? `/${keys}` : ''}`],
    Condition,
  }));
  const Policy = JSON.stringify({ Version: '2012-10-17', Statement });
  await bucket.client.send(new PutBucketPolicyCommand({ Bucket: bucket.name, Policy }));
}

/** Gives each test a bucket, a proxy in front of it for text, and sources that close with the test. */
export function useSources() {
  const bucket = useBucket();
  const proxy = {} as HttpProxy;
  const opened: Source[] = [];
  beforeEach(async () => void Object.assign(proxy, await startHttpProxy(bucket.source.endpoint)));
  afterEach(async () => {
    await Promise.all(opened.splice(0).map((source) => source.close()));
    await proxy.close();
  });

  async function open(settings: object = {}) {
    const config = s3Source.parse({ ...bucket.source, endpoint: proxy.url, ...settings });
    const source = openS3Source(config, adapterContext());
    opened.push(source);
    const [target] = await source.targets();
    return {
      source,
      target,
      keys: async () => [...(await listAll(source, target)).keys()].sort(),
      read: (...keys: string[]) =>
        source.read(
          target,
          keys.map((key) => ({ key })),
        ),
    };
  }

  const putAll = (...keys: string[]) => Promise.all(keys.map((key) => bucket.put(key)));
  return { bucket, proxy, open, putAll };
}
