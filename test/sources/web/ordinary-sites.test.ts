import { html, type Site } from '../../support/site-server';
import { crawl, newSite, open, publish } from './harness';

let site: Site;
beforeEach(async () => void (site = await newSite()));

describe('one document for each page', () => {
  test.each(['PHPSESSID', 'sid', 'visit'])(
    'with a new session id named %s in every link',
    async (name) => {
      let sessions = 0;
      for (const path of ['/', '/a', '/b']) {
        site.set(path, () => ({
          body: html(`Text of ${path}`, {
            links: ['/', '/a', '/b'].map((to) => `${to}?${name}=9f3ac0de${++sessions}`),
          }),
        }));
      }
      expect(await crawl(site)).toEqual(['/', '/a', '/b']);
    },
  );

  test('but a long parameter that chooses the content stays', async () => {
    publish(site, '/item', '/item?id=9f3ac0de1', '/item?id=9f3ac0de2');
    expect(await crawl(site)).toHaveLength(4);
  });

  test('with three spellings of one path, unless they differ', async () => {
    const same = ['/a', '/a/', '/a/index.html'];
    publish(site, ...same, '/b', '/b/');
    site.page('/b/', 'A listing');
    for (const path of same) site.page(path, 'The same');
    const paths = await crawl(site);
    expect(paths.filter((path) => same.includes(path))).toHaveLength(1);
    expect(paths.filter((path) => !same.includes(path))).toEqual(['/', '/b', '/b/']);
  });

  test('when the spelling that was read first comes to name another, by way of a redirect', async () => {
    publish(site, '/guide/index.html');
    for (const path of ['/guide/index.html', '/guide/']) site.page(path, 'Guide');
    const { crawl } = await open(site);
    await crawl();
    site.redirect('/guide', '/guide/');
    site.page('/guide/index.html', 'Guide', { head: '<link rel="canonical" href="/guide">' });
    expect(await crawl()).toEqual(['/', '/guide/']);
  });

  test('and the links of a copy are followed', async () => {
    publish(site, '/files?version=2024.1.0', '/files');
    site.page('/files?version=2024.1.0', 'Text of /files', { links: ['/old'] });
    site.page('/old', 'An old release');
    expect(await crawl(site)).toEqual(['/', '/files', '/old']);
  });

  test('when every page names the home page as canonical', async () => {
    const head = '<link rel="canonical" href="/">';
    site.page('/', 'Home', { head, links: ['/a', '/b'] });
    for (const path of ['/a', '/b']) site.page(path, `Product ${path}`, { head });
    expect(await crawl(site)).toEqual(['/', '/a', '/b']);
  });
});

test.each(['text/html', 'application/octet-stream'])(
  'a PDF served as %s is taken, and other bytes are counted',
  async (type) => {
    publish(site, '/download', '/blob');
    site.set('/download', { headers: { 'content-type': type }, body: '%PDF-1.4\n' });
    site.set('/blob', {
      headers: {
        'content-type': 'application/octet-stream',
        'content-disposition': 'attachment; filename="a.dwg"',
      },
      body: 'AC10',
    });
    const { crawl, read } = await open(site);
    expect(await crawl()).toEqual(['/', '/download']);
    expect(await read('/blob')).toMatchObject({ status: 'gone', skipped: 'dwg' });
  },
);

test('a meta refresh is a redirect, unless it is for browsers without scripts or to the page itself', async () => {
  const refresh = (to: string) => `<meta http-equiv="Refresh" content="0; URL='${to}'">`;
  publish(site, '/old', '/live', '/app');
  site.page('/old', 'Redirecting', { head: refresh('/new') });
  site.page('/live', 'Scores', { head: refresh('/live') });
  site.page('/app', 'App', { head: `<noscript>${refresh('/new')}</noscript>` });
  site.page('/new', 'New');
  expect(await crawl(site)).toEqual(['/', '/app', '/live', '/new']);
});

test('a cookie that a redirect to itself sets is sent back, beside the configured one', async () => {
  publish(site, '/a');
  site.set('/a', ({ headers }) =>
    headers.cookie === 'own=1; seen=yes'
      ? { body: html('Behind the cookie') }
      : {
          status: 302,
          headers: {
            location: '/a',
            'set-cookie': 'seen=yes; Expires=Fri, 01 Jan 2100 00:00:00 GMT',
          },
        },
  );
  expect(await crawl(site, { headers: { cookie: 'own=1' } })).toEqual(['/', '/a']);
});

test.each([
  '<feed xmlns="http://www.w3.org/2005/Atom"><link href="/x"/><entry><link rel="edit" href="/x"/><link href="/a"/></entry></feed>',
  '<rss><channel><link>/x</link><item><link>/a</link></item></channel></rss>',
])('a feed serves as a sitemap: %s', async (body) => {
  for (const path of ['/a', '/x']) site.page(path, path);
  site.set('/feed', { headers: { 'content-type': 'application/xml' }, body });
  expect(await crawl(site, { urls: [], sitemaps: [`${site.url}/feed`] })).toEqual(['/a']);
});

describe('an error with status 200', () => {
  test.each([
    'Page not found',
    'Sorry, the page you are looking for does not exist.',
    '404',
    '<form>Sign in <input type=password></form>',
  ])('is gone: %s', async (text) => {
    publish(site, '/a');
    site.page('/a', text);
    expect(await crawl(site)).toEqual(['/']);
  });

  test('is known in any language by what the site says of a page that cannot exist', async () => {
    publish(site, '/a', '/b');
    site.remove('/a');
    site.otherwise(() => ({ body: html('Sivua ei löytynyt') }));
    expect(await crawl(site)).toEqual(['/', '/b']);
  });

  test('is not the home page that a site gives for whatever it lacks', async () => {
    site.redirect('/', '/en/');
    site.otherwise(() => ({ body: html('Welcome', { links: ['/a', '/lost'] }) }));
    site.page('/a', 'A page');
    expect(await crawl(site)).toEqual(['/a', '/en/']);
  });

  test('is not a page about errors, or one with a login box in its frame', async () => {
    publish(site, '/a', '/b');
    site.page('/a', 'If a file is not found, check its path.', { title: 'Fixing 404 errors' });
    site.set('/b', { body: '<header><input type=password></header><p>Opening hours</p>' });
    expect(await crawl(site)).toEqual(['/', '/a', '/b']);
  });
});

test('robots.txt is followed to another host, which gets no credentials', async () => {
  const other = await newSite();
  publish(site, '/a', '/private');
  site.redirect('/robots.txt', `${other.url}/rules.txt`);
  other.set('/rules.txt', { body: 'User-agent: *\nDisallow: /private' });
  expect(
    await crawl(site, {
      auth: { type: 'bearer', token: 'secret' },
      headers: { cookie: 'id=secret' },
    }),
  ).toEqual(['/', '/a']);
  expect(JSON.stringify(other.requests)).not.toContain('secret');
});
