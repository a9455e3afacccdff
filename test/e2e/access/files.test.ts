import { chmodSync, chownSync, mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { useDestination } from '../../support/destinations';
import { startEmbedder } from '../../support/embedder-server';
import { eventually } from '../../support/eventually';
import { useInstallation } from '../../support/installation';
import { createFolder, firstSync, keysIn, stats } from '../scan/fixtures';
import { NEVER } from '../source-fixtures';
import { requireRoot } from './kernel';
import { keysMatching, readersOf } from './readers';

beforeAll(requireRoot);
const keelsync = useInstallation();
const index = useDestination();
const { finds, filter } = readersOf(keelsync, 'docs', index);

const STAFF = ['user:61001', 'group:62001'];
const GUEST = ['user:61002'];
const HR = ['hr/a.txt', 'hr/b.txt', 'hr/c.txt'];
const ALL = [...HR, 'open.txt'];
const NO_DRIFT = { missing: 0, stale: 0, orphaned: 0 };
const sync = () => keelsync.ok('sync', 'docs');

async function share(source: object = {}, more: object = {}) {
  const folder = createFolder(keelsync, ALL);
  chownSync(folder.path('hr'), 0, 62001);
  const apply = (changed: object) =>
    firstSync(keelsync, {
      docs: {
        source: { ...folder.source, access: true, ...source, ...changed },
        sink: index.sink,
        ...more,
      },
    });
  await apply({});
  return {
    ...folder,
    apply,
    chmod: (name: string, mode: number) => chmodSync(folder.path(name), mode),
  };
}

test('a change of permissions alone parses and embeds nothing, and verify covers it', async () => {
  const embedder = await startEmbedder();
  try {
    const folder = await share({}, { pipeline: { vectorize: embedder.config } });
    const before = await index.documents();
    const earlier = await filter(...GUEST);
    embedder.reset();
    folder.chmod('hr', 0o750);
    folder.chmod('open.txt', 0o600);
    expect((await keelsync.cli('verify', 'docs', '--deep')).json.drift).toEqual({
      ...NO_DRIFT,
      stale: 4,
    });
    expect(await sync()).toMatchObject({
      stats: stats({ modified: 4 }),
      work: { parsed: 0, embedded: 0, touched: 0 },
    });
    expect(embedder.requests).toEqual([]);
    expect([
      await finds(...STAFF),
      await finds(...GUEST),
      await keysMatching(index, earlier),
    ]).toEqual([HR, [], []]);
    for (const [id, document] of Object.entries(await index.documents()))
      expect(document).toEqual({ ...before[id], _keelsync_rule: expect.anything() });
    expect((await keelsync.ok('verify', 'docs', '--deep')).drift).toEqual(NO_DRIFT);

    // Who may write is no part of a rule.
    folder.chmod('hr', 0o770);
    expect(await sync()).toMatchObject({ stats: stats({ unchanged: 4 }), work: { fetched: 0 } });
  } finally {
    await embedder.close();
  }
});

test('a rule that was edited in the index is found, and a lost document is made anew for its new rule', async () => {
  const folder = await share();
  folder.chmod('hr', 0o750);
  await sync();
  const path = (key: string) =>
    `${index.name}/_doc/${encodeURIComponent(`docs:["${key}"]`)}?refresh`;
  const { _source } = await index.rest('GET', path('hr/a.txt'));
  await index.rest('PUT', path('hr/a.txt'), {
    ..._source,
    _keelsync_rule: { ..._source._keelsync_rule, allow0: ['*'] },
  });
  expect(await finds(...GUEST)).toEqual(['hr/a.txt', 'open.txt']);
  expect((await keelsync.ok('verify', 'docs', '--deep', '--repair')).drift.stale).toBe(1);
  expect(await finds(...GUEST)).toEqual(['open.txt']);

  await index.rest('DELETE', path('hr/b.txt'));
  folder.chmod('hr', 0o755);
  expect((await sync()).work.parsed).toBe(1);
  expect(await finds(...GUEST)).toEqual(ALL);
});

test('a dead letter keeps its earlier text only for those who could read it then and can now', async () => {
  const folder = await share({ maxSize: '1kB' });
  folder.chmod('open.txt', 0o600);
  await sync();
  for (const name of ['hr/a.txt', 'open.txt']) folder.write(name, 'x'.repeat(2000));
  folder.chmod('hr', 0o750);
  folder.chmod('open.txt', 0o644);
  expect((await keelsync.cli('sync', 'docs')).json.stats.errors).toBe(2);
  const expectNarrowed = async () => {
    expect([await keysIn(index), await finds(...STAFF), await finds(...GUEST)]).toEqual([
      ALL,
      HR,
      [],
    ]);
    expect((await keelsync.ok('verify', 'docs', '--deep')).drift).toEqual(NO_DRIFT);
  };
  await expectNarrowed();
  await keelsync.ok('rebuild', 'docs');
  await expectNarrowed();

  folder.write('open.txt');
  await keelsync.cli('sync', 'docs');
  expect(await finds(...GUEST)).toEqual(['open.txt']);
});

test('a held document matches nobody, also after a rejection and a rebuild, until its file is back', async () => {
  const folder = await share();
  renameSync(folder.path('hr'), folder.path('.away'));
  expect((await keelsync.cli('sync', 'docs')).json).toMatchObject({
    held: 3,
    stats: { deleted: 0 },
  });
  expect([await keysIn(index), await finds('user:0')]).toEqual([ALL, ['open.txt']]);
  await keelsync.ok('reject', 'docs');
  await keelsync.ok('rebuild', 'docs');
  expect([await keysIn(index), await finds('user:0')]).toEqual([ALL, ['open.txt']]);

  renameSync(folder.path('.away'), folder.path('hr'));
  expect((await sync()).work.parsed).toBe(0);
  expect(await finds(...GUEST)).toEqual(ALL);
  expect((await keelsync.ok('verify', 'docs', '--deep')).drift).toEqual(NO_DRIFT);
});

test('what a listing could not reach is hidden, and comes back without being read', async () => {
  const folder = await share();
  // Root can list anything but a folder whose name is not UTF-8.
  const unlistable = Buffer.concat([Buffer.from(folder.path('hr')), Buffer.from([0xff])]);
  renameSync(folder.path('hr'), unlistable);
  expect((await keelsync.cli('sync', 'docs')).json.outcome).toBe('incomplete');
  expect([await keysIn(index), await finds(...GUEST)]).toEqual([ALL, ['open.txt']]);
  renameSync(unlistable, folder.path('hr'));

  renameSync(folder.path(), `${folder.path()}.away`);
  expect((await keelsync.cli('sync', 'docs')).json.outcome).toBe('failed');
  expect([await keysIn(index), await finds(...GUEST)]).toEqual([ALL, []]);
  renameSync(`${folder.path()}.away`, folder.path());
  expect((await sync()).work).toMatchObject({ fetched: 0, parsed: 0 });
  expect(await finds(...GUEST)).toEqual(ALL);
});

test('turning access on hides each document until it has its rule, and turning it off takes the rules away', async () => {
  const folder = await share({ access: undefined });
  folder.chmod('hr', 0o750);
  expect((await keelsync.cli('search', 'docs', 'a', '--as', 'user:1')).json.error.code).toBe(
    'NO_PERMISSIONS',
  );
  const applyPaused = async (access: unknown) => {
    await keelsync.ok('pause', 'docs');
    await keelsync.apply({
      docs: { source: { ...folder.source, access }, sink: index.sink, schedule: '300d' },
    });
  };
  const resume = async () => {
    await keelsync.ok('resume', 'docs');
    await keelsync.ok('wait', 'docs');
    await sync();
  };
  const parsed = async () => (await keelsync.ok('status', 'docs')).work.parsed;
  const searched = async (...flags: string[]) =>
    (await keelsync.ok('search', 'docs', 'open.txt', ...flags)).hits.length;

  await applyPaused(true);
  expect((await keelsync.cli('search', 'docs', 'open.txt')).json.error.code).toBe('READER_NEEDED');
  expect([
    await finds('user:0'),
    await searched('--as', 'user:0'),
    await searched('--unfiltered'),
  ]).toEqual([[], 0, 1]);
  await resume();
  expect([await finds(...STAFF), await finds(...GUEST), await parsed()]).toEqual([
    ALL,
    ['open.txt'],
    4,
  ]);

  await applyPaused(['group:62001', 'user:a "b" *']);
  expect(await finds(...GUEST)).toEqual([]);
  await resume();
  expect([
    await finds(...STAFF),
    await finds('user:a "b" *'),
    await finds('user:*'),
    await parsed(),
  ]).toEqual([ALL, ALL, [], 4]);

  await applyPaused(false);
  expect(await searched()).toBe(0);
  await resume();
  expect(await searched()).toBe(1);
  expect(JSON.stringify(await index.documents())).not.toContain('_keelsync_rule');
});

test("a watch carries a folder's chmod without a scheduled sync", async () => {
  const folder = await share({ watch: true });
  await eventually(async () => {
    folder.write('seen.txt');
    return (await keysIn(index)).includes('seen.txt');
  });
  folder.chmod('hr', 0o750);
  await eventually(async () => expect(await finds(...GUEST)).toEqual(['open.txt', 'seen.txt']));
  folder.chmod('', 0o700);
  await eventually(async () => expect(await finds(...STAFF)).toEqual([]));
});

test('a rule of many clauses is exact up to the limit, and a dead letter beyond it', async () => {
  const folder = createFolder(keelsync);
  const groups = Array.from({ length: 33 }, (_, level) => 63_000 + level);
  const keys = groups.map((gid, level) => {
    const path = 'd/'.repeat(level + 1);
    mkdirSync(folder.path(path), 0o750);
    chownSync(folder.path(path), 0, gid);
    folder.write(`${path}f.txt`);
    return `${path}f.txt`;
  });
  await keelsync.apply({ docs: { source: { ...folder.source, access: true }, sink: index.sink } });
  await keelsync.cli('wait', 'docs');
  const all = groups.map((gid) => `group:${gid}`);
  expect(await finds(...all)).toEqual(keys.slice(0, 32).sort());
  expect(await finds(...all.toSpliced(20, 1))).toEqual(keys.slice(0, 20).sort());
  expect(await keelsync.ok('errors', 'docs')).toMatchObject([
    { key: keys[32], reason: expect.stringContaining('33 separate') },
  ]);
});

test("a watch carries a file's chmod to the links that lead to it", async () => {
  const folder = await share();
  symlinkSync('hr/a.txt', folder.path('link.txt'));
  await folder.apply({ watch: true });
  await sync();
  expect(await finds(...GUEST)).toContain('link.txt');
  folder.chmod('hr/a.txt', 0o600);
  await eventually(async () => !(await finds(...GUEST)).includes('link.txt'));
});

test('a document that was held while access was off is hidden when it is turned on again', async () => {
  const folder = await share();
  for (const name of HR) rmSync(folder.path(name));
  const { source } = folder;
  for (const access of [undefined, true]) {
    await keelsync.apply({
      docs: { source: { ...source, access }, sink: index.sink, schedule: NEVER },
    });
    await keelsync.cli('wait', 'docs');
    await keelsync.cli('sync', 'docs');
  }
  expect([await keysIn(index), await finds(...STAFF)]).toEqual([ALL, ['open.txt']]);
});
