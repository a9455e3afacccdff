import { GET, LIST, refusal, setPolicy, useSources } from '../../sources/s3/harness';
import { useDestination } from '../../support/destinations';
import { useInstallation } from '../../support/installation';
import { describeLifecycle } from '../lifecycle';
import { NEVER } from '../source-fixtures';
import { byKey, expectNoDeletion, fileNames, firstSync, keysIn, stats } from './fixtures';

const keelsync = useInstallation();
const { bucket, proxy, putAll } = useSources();

describeLifecycle(keelsync, {
  'a bucket': async () => ({
    connector: { source: { ...bucket.source, prefix: 'docs/' }, schedule: NEVER },
    streams: false,
    put: (key, text) => bucket.put(`docs/${key}.txt`, text),
    remove: (key) => bucket.remove(`docs/${key}.txt`),
    close: async () => {},
  }),
});

describe('through a proxy', () => {
  const index = useDestination();
  const start = (settings: object = {}) =>
    firstSync(keelsync, {
      docs: { source: { ...bucket.source, endpoint: proxy.url, ...settings }, sink: index.sink },
    });
  const fetches = () =>
    proxy.requests.splice(0).filter(({ method, path }) => !LIST.test(`${method} ${path}`));

  test('an unchanged object is not asked for, even if it was uploaded again', async () => {
    await putAll('docs/a.md', 'docs/b/c.txt', 'docs/plan.dwg');
    await bucket.put('docs/large.txt', 'x'.repeat(2000));
    const first = await start({ prefix: 'docs/', maxSize: '1kB' });
    expect(first).toMatchObject({
      stats: stats({ added: 2, errors: 1 }),
      skipped: { count: 1, byExtension: { dwg: 1 } },
    });
    expect((await byKey(index, 'metadata'))['b/c.txt']).toMatchObject({
      path: 'b/c.txt',
      size: 12,
    });

    await putAll('docs/a.md');
    fetches();
    expect((await keelsync.cli('sync', 'docs')).json).toMatchObject({
      stats: { unchanged: 2 },
      work: { fetched: 0 },
    });
    expect(fetches()).toEqual([]);
  });

  test('a listing that breaks off deletes nothing', async () => {
    const names = fileNames('a', 1003);
    for (let at = 0; at < names.length; at += 50) await putAll(...names.slice(at, at + 50));
    await start();
    await bucket.remove('a0.txt');

    const fault = proxy.fail(/continuation-token/, refusal(500, 'InternalError'));
    expectNoDeletion(await keelsync.cli('sync', 'docs'), 'incomplete', /500 InternalError/);
    expect(await keysIn(index)).toHaveLength(1003);
    fault.release();
    expect((await keelsync.ok('sync', 'docs')).stats).toEqual(
      stats({ deleted: 1, unchanged: 1002 }),
    );
  });

  test('an object that closes to us leaves, and one that is archived keeps its text', async () => {
    await putAll('a.txt', 'b.txt', 'old.txt', 'pay.txt');
    await setPolicy(bucket, ['Allow', 'ListBucket'], ['Allow', 'GetObject', '*']);
    await start({ auth: { type: 'none' } });

    await setPolicy(
      bucket,
      ['Allow', 'ListBucket'],
      ['Allow', 'GetObject', '*'],
      ['Deny', 'GetObject', 'pay.txt'],
    );
    proxy.fail(
      ({ method, path }) => GET.test(`${method} ${path}`) && path.includes('old'),
      refusal(403, 'InvalidObjectState'),
    );
    await keelsync.cli('sync', 'docs', '--full');
    expect(await keysIn(index)).toEqual(['a.txt', 'b.txt', 'old.txt']);
    const letters = JSON.stringify(await keelsync.ok('errors', 'docs'));
    expect(letters).toContain('AccessDenied');
    expect(letters).toContain('archived');
  });
});
