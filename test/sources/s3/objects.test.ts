import {
  CompleteMultipartUploadCommand,
  CreateMultipartUploadCommand,
  UploadPartCommand,
} from '@aws-sdk/client-s3';
import { gzipSync } from 'node:zlib';
import { judgeWith } from '../../../src/sources/s3/scope';
import { s3Source } from '../../../src/sources/s3/config';
import { found, listAll } from '../../conformance/source';
import { GET, LIST, textOf, useSources } from './harness';

const { bucket, proxy, open, putAll } = useSources();

test('the scope is that of a folder, and what no parser takes is counted', async () => {
  await putAll(
    ...[
      'a.md',
      'sub/B.PDF',
      'plan.dwg',
      'README',
      '.env',
      '.git/x.md',
      '.git/y.bin',
      '~$lock.docx',
    ].map((path) => `docs/${path}`),
    ...['docs/drafts/c.md', 'docs/Drafts/d.dwg', 'docs-internal/pay.md', 'top.md'],
  );
  await bucket.put('docs/empty.md/', '', { ContentLength: 0 });
  const { source, target, keys, read } = await open({ prefix: 'docs', exclude: ['drafts'] });

  expect(await keys()).toEqual(['a.md', 'sub/B.PDF']);
  const skipped = [];
  for await (const page of source.list(target, { versions: true })) skipped.push(...page.skipped!);
  expect(skipped.sort()).toEqual(['', 'dwg']);
  expect((await read('drafts/c.md', '.git/x.md', '../top.md')).map(textOf)).toEqual([
    'gone',
    'gone',
    'gone',
  ]);
  expect(await source.whyExcluded!(target, 'drafts/c.md')).toMatchObject({
    reason: expect.stringContaining('source.exclude'),
  });
  expect(await source.whyExcluded!(target, 'plan.dwg')).toMatchObject({
    reason: expect.stringContaining('format'),
  });
  expect(await source.whyExcluded!(target, 'drafts/none.md')).toBeNull();
  expect(await (await open({ prefix: 'docs/', include: ['sub/**'] })).keys()).toEqual([
    'sub/B.PDF',
  ]);
});

test('an exclusion holds however a key spells its path', () => {
  const judge = judgeWith(s3Source.parse({ kind: 's3', bucket: 'b', exclude: ['hr/**'] }));
  for (const path of [
    '/hr/a.md',
    'hr//a.md',
    './hr/a.md',
    'x/../hr/a.md',
    'hr/../a.md',
    'hr\\a.md',
    'HR/a\n.md',
  ])
    expect([path, judge(path)]).toEqual([path, 'excluded']);
  for (const path of ['/a.md', 'x//a.md', './a.md', 'x\\a.md']) expect(judge(path)).toBe('wanted');
});

test('keys with any character are listed and read as they are', async () => {
  const names = [
    'a b+c.txt',
    '100%25 & <x>=.txt',
    'q?#.txt',
    'tab\tline\n.txt',
    'bell\x07.txt',
    ' 東京 🚢/é.txt',
    'e\u0301.txt',
    '123.txt',
  ];
  await putAll(...names.map((name) => `a+b c/${name}`));
  const { keys, read } = await open({ prefix: 'a+b c/' });
  expect(await keys()).toEqual(names.toSorted());
  expect((await read(...names)).map(textOf)).toEqual(names.map((name) => `a+b c/${name}`));
  expect((await read(`${'x'.repeat(2000)}.txt`, `${'x'.repeat(300)}.txt`)).map(textOf)).toEqual([
    'gone',
    'gone',
  ]);
  // MinIO refuses to delete several at once if one has a control character.
  await Promise.all(names.map((name) => bucket.remove(`a+b c/${name}`)));
});

test('an untidy key is fetched as it is spelled, and only in the version that is listed for it', async () => {
  // MinIO stores no such key, so the proxy answers as AWS does.
  const body =
    '<ListBucketResult><IsTruncated>false</IsTruncated><Contents><Key>docs/x/../a.md</Key><Size>4</Size><ETag>"v1"</ETag></Contents></ListBucketResult>';
  proxy.fail(LIST, { status: 200, body, times: Infinity });
  const get = proxy.fail(GET, { status: 200, body: 'text', headers: { etag: '"v1"' } });
  const { keys, read } = await open({ prefix: 'docs/' });
  expect(await keys()).toEqual(['x/../a.md']);
  expect((await read('x/../a.md')).map(textOf)).toEqual(['text']);
  expect(await get.hit).toMatchObject({
    path: expect.stringContaining('/docs/x/../a.md?'),
    headers: { 'if-match': '"v1"' },
  });
});

test('a document has its path without the prefix, its URL and its time', async () => {
  await bucket.put('docs/a b/c#.md', 'x', { ContentType: 'text/plain' });
  await bucket.put('docs/3f2a', '<p>x', { ContentType: 'text/html' });
  const plain = await open({ prefix: 'docs/' });
  expect(found((await plain.read('a b/c#.md'))[0]).content).toMatchObject({
    url: `s3://${bucket.name}/docs/a b/c#.md`,
    metadata: { path: 'a b/c#.md' },
    modified: expect.stringMatching(/^20\d\d-.*Z$/),
    mediaType: undefined,
  });

  const linked = await open({ prefix: 'docs/', baseUrl: 'https://example.com/d', include: ['**'] });
  expect((await linked.read('a b/c#.md', '3f2a')).map((one) => found(one).content)).toMatchObject([
    { url: 'https://example.com/d/a%20b/c%23.md' },
    { mediaType: 'text/html' },
  ]);
  expect(linked.target.fingerprint).not.toBe(plain.target.fingerprint);
});

test('an object of several parts has one version in a listing and in a read', async () => {
  const object = { Bucket: bucket.name, Key: 'parts.txt' };
  const { UploadId } = await bucket.client.send(new CreateMultipartUploadCommand(object));
  const { ETag } = await bucket.client.send(
    new UploadPartCommand({ ...object, UploadId, PartNumber: 1, Body: 'part' }),
  );
  await bucket.client.send(
    new CompleteMultipartUploadCommand({
      ...object,
      UploadId,
      MultipartUpload: { Parts: [{ ETag, PartNumber: 1 }] },
    }),
  );

  const { source, target, read } = await open();
  const { version } = (await listAll(source, target)).get('parts.txt')!;
  expect(version).toMatch(/-1$/);
  expect(found((await read('parts.txt'))[0]).version).toBe(version);
  expect(await source.read(target, [{ key: 'parts.txt', knownVersion: version }])).toEqual([
    { key: 'parts.txt', status: 'unchanged' },
  ]);
});

test('a large object is refused, and not asked for when a listing gave its size', async () => {
  await bucket.put('large.txt', 'x'.repeat(2000));
  const { source, target, read } = await open({ maxSize: '1kB' });
  const refused = [{ status: 'failed', reason: expect.stringContaining('2000 bytes') }];
  expect(await source.read(target, [...(await listAll(source, target)).values()])).toMatchObject(
    refused,
  );
  expect(proxy.requests.filter(({ path }) => path.includes('large'))).toEqual([]);
  expect(await read('large.txt')).toMatchObject([{ status: 'failed' }]);
  const direct = await open({ endpoint: bucket.source.endpoint, maxSize: '1kB' });
  expect(await direct.read('large.txt')).toMatchObject(refused);
});

test('a compressed object is unpacked, within maxSize', async () => {
  const packed = { ContentEncoding: 'gzip' };
  await bucket.put('page.html', gzipSync('<p>words'), packed);
  await bucket.put('mislabelled.html', '<p>plain', packed);
  await bucket.put('huge.txt', gzipSync('x'.repeat(50_000)), packed);
  const { read } = await open({ endpoint: bucket.source.endpoint, maxSize: '1kB' });
  expect((await read('page.html', 'mislabelled.html', 'huge.txt')).map(textOf)).toEqual([
    '<p>words',
    '<p>plain',
    'failed',
  ]);
});

test('one read holds a bounded number of bytes, and postpones the rest', async () => {
  const keys = Array.from({ length: 12 }, (_, n) => `${n}.txt`);
  for (const key of keys) await bucket.put(key, Buffer.alloc(4_000_000, 'x'));
  const results = await (
    await open({ endpoint: bucket.source.endpoint, maxSize: '4MB' })
  ).read(...keys);
  const statuses = results.map(({ status }) => status);
  expect(new Set(statuses)).toEqual(new Set(['found', 'postponed']));
  expect(statuses[0]).toBe('found');
  expect(statuses.filter((status) => status === 'found').length).toBeLessThanOrEqual(6);
});
