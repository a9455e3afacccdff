import { useDestination } from '../../support/destinations';
import { startEmbedder } from '../../support/embedder-server';
import { useInstallation } from '../../support/installation';
import { html, sitemap, startSite, type Site } from '../../support/site-server';
import { bulksAt, expectNoDeletion, firstSync, keysIn, stats, useSinkProxy } from './fixtures';

const keelsync = useInstallation();
const destination = useDestination();
const proxy = useSinkProxy();

let site: Site;
beforeEach(async () => void (site = await startSite()));
afterEach(() => site.stop());

function crawler(settings: object = {}) {
  return {
    source: { kind: 'web', urls: [`${site.url}/`], rateLimit: 10_000, retries: 0, ...settings },
    sink: { ...destination.sink, url: proxy.url },
  };
}

const paths = async () => (await keysIn(destination)).map((url) => new URL(url).pathname);
const statusesOf = (path: string) =>
  site.requests.filter((request) => request.path === path).map(({ status }) => status);

/** The run that a Schedule starts, which alone passes over pages that are not due. */
function tick() {
  return keelsync.temporal.workflow.execute('syncConnector', {
    taskQueue: keelsync.taskQueue,
    workflowId: `${keelsync.taskQueue}/site/tick`,
    args: [{ connector: 'site', trigger: 'schedule' }],
  });
}

test('pages that answer 304 or are not yet due still lead to their children', async () => {
  site.page('/', 'home', { links: ['/guide'] });
  site.page('/guide', 'guide', { links: ['/leaf', '/soon', '/later'] });
  site.page('/leaf', 'leaf');
  expect((await firstSync(keelsync, { site: crawler({ recheck: { min: '1h' } }) })).stats).toEqual(
    stats({ added: 3 }),
  );

  site.page('/leaf', 'edited');
  site.page('/soon', 'soon');
  site.requests.length = 0;
  expect(await tick()).toMatchObject({ stats: stats({ added: 1 }), notDue: 3 });
  expect([...statusesOf('/guide'), ...statusesOf('/leaf')]).toEqual([]);

  site.page('/later', 'later');
  expect(await keelsync.ok('sync', 'site')).toMatchObject({
    stats: stats({ added: 1, modified: 1, unchanged: 3 }),
    work: { parsed: 2 },
  });
  expect(statusesOf('/guide')).toEqual([304]);

  // What stood is now due in two hours, and what changed in one.
  await keelsync.state.query(
    `update keelsync.ledger set next_check_at = next_check_at - interval '90 minutes'`,
  );
  site.requests.length = 0;
  expect(await tick()).toMatchObject({ stats: stats({ unchanged: 2 }), notDue: 3 });
  expect([statusesOf('/guide'), statusesOf('/leaf')]).toEqual([[], [304]]);
});

test('a changing nonce writes nothing, and a redirect, 404 or 410 removes a page, but no server error', async () => {
  const embedder = await startEmbedder();
  try {
    const others = ['/old', '/missing', '/gone', '/broken', '/stands'];
    for (const path of others) site.page(path, path);
    let requests = 0;
    site.set('/', () => ({
      body: html('home', { links: others, head: `<script nonce="${++requests}"></script>` }),
      headers: { 'last-modified': new Date(requests * 1000).toUTCString() },
    }));
    await firstSync(keelsync, { site: { ...crawler(), pipeline: { vectorize: embedder.config } } });
    const work = () => [bulksAt(proxy), embedder.requests.length];
    const before = work();
    expect((await keelsync.ok('sync', 'site')).stats).toEqual(stats({ unchanged: 6 }));
    expect(work()).toEqual(before);

    site.page('/new', 'new');
    site.redirect('/old', '/new');
    site.remove('/missing');
    site.set('/gone', { status: 410 });
    site.set('/broken', { status: 500 });
    expect((await keelsync.cli('sync', 'site')).json).toMatchObject({
      outcome: 'succeeded',
      stats: stats({ added: 1, deleted: 3, unchanged: 2, errors: 1 }),
    });
    expect(await paths()).toEqual(['/', '/broken', '/new', '/stands']);
  } finally {
    await embedder.close();
  }
});

test('a site that is down, refuses its start URL or cuts its sitemap short loses no page', async () => {
  const pages = ['/', '/a', '/b'].map((path) => site.page(path, path));
  site.set('/map.xml', sitemap(pages));
  await firstSync(keelsync, { site: crawler({ sitemaps: [`${site.url}/map.xml`] }) });
  site.remove('/b');

  await site.stop();
  expectNoDeletion(await keelsync.cli('sync', 'site'), 'failed', /ECONNREFUSED|refused/);
  await site.start();
  site.fault(/^\/$/, { status: 403 });
  expectNoDeletion(await keelsync.cli('sync', 'site'), 'failed', /403/);
  site.heal();
  site.fault(/map\.xml/, (usual) => ({ ...usual, breaks: 'cut' }));
  expectNoDeletion(await keelsync.cli('sync', 'site'), 'incomplete', /map\.xml/);
  expect(await paths()).toEqual(['/', '/a', '/b']);
});

test('by default a scheduled sync asks every page, conditionally', async () => {
  site.page('/', 'home', { links: ['/a', '/b'] });
  for (const path of ['/a', '/b']) site.page(path, path);
  await firstSync(keelsync, { site: crawler() });
  site.page('/a', 'edited');
  expect((await tick()).stats).toEqual(stats({ modified: 1, unchanged: 2 }));
  expect(statusesOf('/b')).toEqual([200, 304]);
});

test('pages that no link leads to leave through the rail, and return with their link', async () => {
  const links = ['/a', '/b', '/c', '/d', '/e'];
  site.page('/', 'home', { links });
  for (const path of links) site.page(path, path);
  await firstSync(keelsync, { site: crawler() });
  site.page('/', 'home', { links: links.slice(1) });
  expect((await keelsync.ok('sync', 'site')).stats.deleted).toBe(1);

  site.page('/', 'home');
  expect((await keelsync.cli('sync', 'site')).json).toMatchObject({ outcome: 'held', held: 4 });
  site.page('/', 'home', { links: ['/a', '/b'] });
  expect((await keelsync.cli('sync', 'site')).json).toMatchObject({ held: 3 });
  await keelsync.ok('approve', 'site', '--yes');
  expect(await paths()).toEqual(['/', '/a', '/b']);
});

test('pages behind one that fails, or that has become a shell for scripts, stay', async () => {
  site.page('/', 'home', { links: ['/hub', '/a', '/b'] });
  site.page('/hub', 'hub', { links: ['/leaf'] });
  for (const path of ['/a', '/b', '/leaf']) site.page(path, path);
  await firstSync(keelsync, { site: crawler() });
  for (const answer of [
    { status: 500 },
    { body: '<div id=root></div><script src=a.js></script>' },
  ]) {
    site.set('/hub', answer);
    expect((await keelsync.cli('sync', 'site')).json.stats).toMatchObject({
      errors: 1,
      deleted: 0,
    });
  }
  site.page('/', 'home', { links: ['/moved', '/a', '/b'] });
  site.set('/moved', { status: 500 });
  expect((await keelsync.cli('sync', 'site')).json).toMatchObject({
    stats: { deleted: 0 },
    held: 0,
  });
});

test('a page keeps its URL when other spellings of it are linked later', async () => {
  site.page('/', 'home', { links: ['/a/index.html'] });
  for (const path of ['/a', '/a/', '/a/index.html']) site.page(path, 'the same');
  await firstSync(keelsync, { site: crawler() });
  site.page('/', 'home', { links: ['/a', '/a/'] });
  await keelsync.ok('sync', 'site');
  expect(await paths()).toEqual(['/', '/a/index.html']);
});
