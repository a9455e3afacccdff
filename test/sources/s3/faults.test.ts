import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { GET, LIST, refusal, setPolicy, textOf, useSources } from './harness';

const { bucket, proxy, open, putAll } = useSources();
const anonymous = { auth: { type: 'none' } };

test.each<[string, (body: string) => string]>([
  ['ends between two objects', (body) => body.slice(0, body.lastIndexOf('<Contents>'))],
  ['ends within an object', (body) => body.slice(0, body.lastIndexOf('<Size>'))],
  ['lacks an object that it counts', (body) => body.replace(/<Contents>.*?<\/Contents>/, '')],
  ['has more, but no token', (body) => body.replace('<IsTruncated>false', '<IsTruncated>true')],
  ['is empty', () => ''],
  ['is a login page', () => '<!doctype html><html><body>Sign in</body></html>'],
])('a listing that %s is not taken for complete', async (_name, change) => {
  await putAll('a.txt', 'b.txt');
  proxy.rewrite(LIST, ({ body }) => ({ body: change(body) }), { times: Infinity });
  await expect((await open()).keys()).rejects.toMatchObject({
    blame: 'transient',
    code: expect.stringMatching(/^S3_/),
  });
});

test('a listing that repeats its page ends with an error', async () => {
  const body =
    '<ListBucketResult><IsTruncated>true</IsTruncated><NextContinuationToken>t</NextContinuationToken></ListBucketResult>';
  proxy.fail(LIST, { status: 200, body, times: Infinity });
  await expect((await open()).keys()).rejects.toMatchObject({ code: 'HTTP_PAGING_LOOP' });
});

test('a bucket that is missing is not an empty one', async () => {
  const { source, keys, read } = await open({ bucket: `${bucket.name}-none` });
  const missing = {
    code: 'S3_BUCKET_MISSING',
    message: expect.stringContaining(`${bucket.name}-none`),
  };
  await expect(keys()).rejects.toMatchObject(missing);
  await expect(read('a.txt')).rejects.toMatchObject(missing);
  expect(await source.check()).toMatchObject([{ level: 'error', ...missing }]);
});

test('an object that is closed to us is gone with a reason, unless the whole account is shut out', async () => {
  await putAll('docs/open.txt', 'docs/hr/pay.txt');
  await setPolicy(
    bucket,
    ['Allow', 'ListBucket', '', { StringLike: { 's3:prefix': ['docs/*'] } }],
    ['Allow', 'GetObject', 'docs/*'],
    ['Deny', 'GetObject', 'docs/hr/*'],
  );
  const { source, read } = await open({ ...anonymous, prefix: 'docs/' });
  expect(await source.check()).toEqual([]);
  expect(await source.identity()).toContain(bucket.name);
  expect(await read('open.txt', 'hr/pay.txt', 'hr/none.txt')).toEqual([
    expect.objectContaining({ status: 'found' }),
    { key: 'hr/pay.txt', status: 'gone', reason: expect.stringContaining('AccessDenied') },
    { key: 'hr/none.txt', status: 'gone' },
  ]);

  await setPolicy(bucket, ['Allow', 'GetObject', 'other/*']);
  await expect(read('open.txt')).rejects.toMatchObject({ code: 'S3_FORBIDDEN' });
});

test('check names the right that is missing, and a prefix that holds nothing', async () => {
  await putAll('docs/a.txt');
  await setPolicy(bucket, ['Allow', 'ListBucket']);
  expect(await (await open({ ...anonymous, prefix: 'docs/' })).source.check()).toMatchObject([
    {
      level: 'error',
      remedy: expect.stringContaining(`s3:GetObject on arn:aws:s3:::${bucket.name}/docs/*`),
    },
  ]);
  expect(await (await open({ prefix: 'doc' })).source.check()).toMatchObject([
    { level: 'warning', code: 'NO_FILES' },
  ]);
});

test.each([
  ['archived', refusal(403, 'InvalidObjectState'), 'failed', 'archived'],
  ['failing on the server', refusal(500, 'InternalError'), 'failed', '500'],
  [
    "encrypted with its owner's key",
    refusal(400, 'InvalidRequest', 'The object uses Server Side Encryption.'),
    'gone',
    'Encryption',
  ],
  ['encrypted with a disabled key', refusal(400, 'KMS.DisabledException'), 'gone', 'KMS'],
  [
    'answered by a 404 that is not from S3',
    { status: 404, body: 'Not here', times: Infinity },
    'failed',
    '404',
  ],
])('an object that is %s stops no other', async (_name, fault, status, cause) => {
  await putAll('bad.txt', 'good.txt');
  proxy.fail(/^GET [^?]*bad\.txt/, fault);
  expect(await (await open()).read('bad.txt', 'good.txt')).toMatchObject([
    { status, reason: expect.stringContaining(cause) },
    { status: 'found' },
  ]);
});

test.each([
  [refusal(503, 'SlowDown'), 'S3_THROTTLED'],
  [refusal(400, 'ExpiredToken'), 'S3_UNAUTHORIZED'],
  [refusal(403, 'SignatureDoesNotMatch'), 'S3_UNAUTHORIZED'],
])('a fault of the account or the service is not blamed on an object (%#)', async (fault, code) => {
  await putAll('a.txt');
  proxy.fail(GET, fault);
  await expect((await open()).read('a.txt')).rejects.toMatchObject({ code });
});

test('a body that breaks off or stalls is asked for again, and never indexed in part', async () => {
  const endings = ['cut', 'whole', 'stall', 'stall'];
  const server = createServer((request, reply) => {
    if (request.url!.includes('list-type')) {
      return void reply.end(
        '<ListBucketResult><IsTruncated>false</IsTruncated><Contents><Key>a.txt</Key><Size>9</Size></Contents></ListBucketResult>',
      );
    }
    const ending = endings.shift();
    reply.writeHead(200, { 'content-length': 9 }).write('some', () => {
      if (ending === 'whole') reply.end(' text');
      if (ending === 'cut') reply.destroy();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const { read } = await open({ endpoint, timeout: '1s' });
    expect((await read('a.txt')).map(textOf)).toEqual(['some text']);
    expect((await read('a.txt')).map(textOf)).toEqual(['failed']);
  } finally {
    server.closeAllConnections();
    server.close();
  }
});
