import { symlinkSync } from 'node:fs';
import { useDestination } from '../../support/destinations';
import { useInstallation } from '../../support/installation';
import { NEVER } from '../source-fixtures';
import { byKey, createFolder, firstSync, keysIn, useSinkProxy } from './fixtures';

const keelsync = useInstallation();
const index = useDestination();
const proxy = useSinkProxy();
const NAMES = ['a.md', 'b.md', 'c.md', 'd.md'];

test('a state store that is restored under a scan is noticed', async () => {
  const folder = createFolder(keelsync, NAMES);
  await firstSync(keelsync, { docs: { source: folder.source, sink: index.sink } });
  const tables = ['ledger', 'targets'];
  for (const table of tables)
    await keelsync.state.query(`CREATE TABLE ${table}_dump AS TABLE keelsync.${table}`);
  folder.write('later.md');
  await keelsync.ok('sync', 'docs');

  for (const table of tables) {
    await keelsync.state.query(`DELETE FROM keelsync.${table};
      INSERT INTO keelsync.${table} TABLE ${table}_dump; DROP TABLE ${table}_dump`);
  }
  folder.remove('later.md');
  await keelsync.ok('sync', 'docs');
  await keelsync.ok('wait', 'docs');
  expect(await keysIn(index)).toEqual(NAMES);
});

test('a scan that starts over an index with its ids misses no item that goes meanwhile', async () => {
  const folder = createFolder(keelsync, [...NAMES, 'old.md', 'soon.md']);
  const docs = { source: folder.source, sink: { ...index.sink, url: proxy.url }, schedule: NEVER };
  await firstSync(keelsync, { docs });
  await keelsync.ok('remove', 'docs', '--yes');
  folder.remove('old.md');
  const reconciling = proxy.hold(
    ({ body }) => body.includes('old.md') && body.includes('"delete"'),
  );
  await keelsync.apply({ docs });
  await reconciling.hit;
  folder.remove('soon.md');
  reconciling.release();
  await keelsync.ok('wait', 'docs');
  expect(await keysIn(index)).toEqual(NAMES);
});

test('a link does not bring in an excluded file', async () => {
  const folder = createFolder(keelsync, ['open.md', 'hr/pay.md']);
  symlinkSync(folder.path('hr/pay.md'), folder.path('pay.md'));
  symlinkSync(folder.path('open.md'), folder.path('also.md'));
  await firstSync(keelsync, {
    docs: { source: { ...folder.source, exclude: ['hr'] }, sink: index.sink },
  });
  expect(Object.keys(await byKey(index)).sort()).toEqual(['also.md', 'open.md']);
});
