import { gzipSync } from 'node:zlib';
import { webSource } from '../../../src/sources/web/config';
import { html, type Site, sitemap } from '../../support/site-server';
import { crawl, newSite, open, pathsAsked, problem, publish } from './harness';

let site: Site;
let other: Site;
beforeEach(async () => {
  [site, other] = [await newSite(), await newSite()];
  other.otherwise(({ path }) => ({ body: html(`Another host at ${path}`) }));
});

describe('links', () => {
  test('every spelling of a URL leads to one key', async () => {
    site.page('/a-b', 'One');
    site.page('/größe 1', 'Two');
    const spellings = [
      'a-b',
      '/a-b#top',
      './x/../a%2Db',
      '/a-b?utm_source=mail',
      '/a-b;jsessionid=1F',
      ' /a-b\n',
    ];
    const others = [
      '/größe 1',
      '/gr%c3%b6%c3%9fe%201',
      'mailto:a@example.com',
      'javascript:void(0)',
      'http://',
    ];
    site.page('/', 'Home', { links: [...spellings, ...others] });
    expect(await crawl(site)).toEqual(['/', '/a-b', '/gr%C3%B6%C3%9Fe%201']);
  });

  test('a query is part of the key, unless its parameters are ignored', async () => {
    site.page('/list', 'List');
    site.page('/', 'Home', { links: ['/list?page=1&amp;sort=up', '/list?page=2'] });
    expect(await crawl(site, { ignoreParams: ['sort'] })).toEqual([
      '/',
      '/list?page=1',
      '/list?page=2',
    ]);
    expect(await crawl(site, { ignoreParams: ['*'] })).toEqual(['/', '/list']);
  });

  test('a base element, a frame and a refresh are followed', async () => {
    publish(site, '/v2/a', '/v2/b', '/v2/c');
    const head = '<base href="/v2/"><meta http-equiv="refresh" content="0; url=c">';
    site.page('/', '<iframe src="b"></iframe>', { head, links: ['a'] });
    expect(await crawl(site)).toEqual(['/', '/v2/a', '/v2/b', '/v2/c']);
  });

  test('a server that answers any path does not make the crawl endless', async () => {
    site.otherwise(({ path }) => ({ body: html(`Again at ${path}`, { links: ['more/'] }) }));
    expect(await crawl(site)).toHaveLength(5);
  });

  test('include and exclude decide what is asked for, and a seed outside them is only read', async () => {
    publish(site, '/docs/', '/docs/a', '/docs/old/b', '/docs/logo.PNG', '/blog/c');
    const config = { include: ['/docs/**'], exclude: ['docs/old/**'] };
    expect(await crawl(site, config)).toEqual(['/docs/', '/docs/a']);
    expect(await (await open(site, config)).read('/blog/c')).toMatchObject({ status: 'gone' });
    expect(pathsAsked(site)).toEqual(['/', '/docs/', '/docs/a', '/robots.txt']);
  });

  test('without followLinks only the start URLs are indexed', async () => {
    publish(site, '/a');
    expect(await crawl(site, { followLinks: false })).toEqual(['/']);
  });
});

describe('the configured hosts', () => {
  test('are never left by a link, redirect, canonical URL, sitemap or stored key', async () => {
    publish(site, '/moved', '/hop', '/copy', '/bare');
    site.page('/', 'Home', { links: ['/moved', '/hop', '/copy', '/bare', `${other.url}/linked`] });
    site.redirect('/moved', `${other.url}/moved`);
    site.redirect('/hop', '/moved', 307);
    site.redirect('/bare', `${other.url.replace('http:', '')}/bare`, 302);
    site.page('/copy', 'Copy', { head: `<link rel="canonical" href="${other.url}/original">` });
    site.set('/map.xml', sitemap([`${site.url}/copy`, `${other.url}/mapped`]));
    site.set('/index.xml', sitemap([`${other.url}/map.xml`], 'sitemapindex'));

    const { source, target, crawl } = await open(site, { sitemaps: [`${site.url}/map.xml`] });
    expect(await crawl()).toEqual(['/', '/copy']);
    expect(await source.read(target, [{ key: `${other.url}/old` }])).toMatchObject([
      { status: 'gone' },
    ]);
    const indexed = await open(site, { sitemaps: [`${site.url}/index.xml`] });
    await expect(indexed.crawl()).rejects.toThrow(/which source.hosts lacks/);
    expect(other.requests).toEqual([]);
  });

  test('a seed that redirects out of them fails the crawl', async () => {
    site.redirect('/', `${other.url}/`);
    await expect(crawl(site)).rejects.toMatchObject(problem('WEB_SEED_LEAVES'));
    expect(other.requests).toEqual([]);
  });

  test('a further host is crawled, and gets no credentials', async () => {
    site.page('/', 'Home', { links: [`${other.url}/a`] });
    const config = {
      hosts: [new URL(other.url).host],
      auth: { type: 'bearer', token: 'secret' },
      headers: { cookie: 'id=secret' },
    };
    expect(await crawl(site, config)).toEqual(['/', `${other.url}/a`]);
    expect(site.requests.map(({ headers }) => headers.authorization)).not.toContain(undefined);
    expect(JSON.stringify(other.requests)).not.toContain('secret');
  });

  test.each(['*.example.com', 'example.com/docs'])('%s is refused as a host', async (host) => {
    await expect(open(site, { hosts: [host] })).rejects.toMatchObject(problem('URL_INVALID'));
  });
});

describe('robots.txt', () => {
  const robots = (body: string) =>
    site.set('/robots.txt', { headers: { 'content-type': 'text/plain' }, body });

  test('the group for Keelsync wins, and a forbidden page is not asked for even by redirect', async () => {
    publish(site, '/a', '/private/b', '/private/open', '/hop', '/c.html?print=1');
    site.redirect('/hop', '/private/b');
    robots(
      '\ufeffUser-agent: keelsync\r\nDisallow: /private/\r\nAllow: /private/open\r\nDisallow: /*?print=\r\n\r\nUser-agent: *\r\nDisallow: /\r\n',
    );
    expect(await crawl(site)).toEqual(['/', '/a', '/private/open']);
    expect(pathsAsked(site)).toEqual(['/', '/a', '/hop', '/private/open', '/robots.txt']);
    expect(site.requests.filter(({ path }) => path === '/robots.txt')).toHaveLength(1);
  });

  test('a forbidden seed fails the crawl, unless robots is off', async () => {
    publish(site, '/a');
    robots('User-agent: *\nDisallow: /');
    await expect(crawl(site)).rejects.toMatchObject(problem('WEB_SEED_DISALLOWED'));
    expect(await crawl(site, { robots: false })).toEqual(['/', '/a']);
  });

  test('while it answers 503, nothing is fetched and nothing is gone', async () => {
    publish(site, '/a');
    site.fault(/robots/, { status: 503 });
    const { read } = await open(site);
    await expect(read('/a')).rejects.toMatchObject(problem('HTTP_SERVER_ERROR', /robots\.txt/));
    expect(pathsAsked(site)).toEqual(['/robots.txt']);
    site.heal();
    expect(await read('/a')).toMatchObject({ status: 'found' });
  });

  test('a rule as a file in UTF-8 has it matches the encoded URL', async () => {
    publish(site, '/büro/a', '/b');
    robots('User-agent: *\nDisallow: /büro/');
    expect(await crawl(site)).toEqual(['/', '/b']);
  });

  test('Crawl-delay spaces the requests', async () => {
    publish(site, '/a', '/b', '/c');
    robots('User-agent: *\nCrawl-delay: 0.2');
    const { read } = await open(site);
    const started = performance.now();
    await Promise.all(['/a', '/b', '/c'].map((path) => read(path)));
    expect(site.requests.at(-1)!.at - started).toBeGreaterThan(390);
  });

  test('noindex and nofollow are obeyed in pages, links and headers', async () => {
    const hidden = ['/behind-noindex', '/behind-nofollow', '/unendorsed'];
    publish(site, ...hidden);
    site.page('/', '<a rel="nofollow" href="/unendorsed">x</a>', {
      links: ['/noindex', '/nofollow', '/header', '/for-others'],
    });
    site.page('/noindex', 'x', {
      head: '<meta name="ROBOTS" content="NoIndex">',
      links: [hidden[0]],
    });
    site.page('/nofollow', 'x', {
      head: '<meta name="robots" content="index, nofollow">',
      links: [hidden[1]],
    });
    site.page('/header', 'x', { headers: { 'x-robots-tag': 'noarchive, noindex' } });
    site.page('/for-others', 'x', { headers: { 'x-robots-tag': 'otherbot: nofollow, noindex' } });
    expect(await crawl(site)).toEqual(['/', '/behind-noindex', '/for-others', '/nofollow']);
    expect(await crawl(site, { robots: false })).toHaveLength(8);
  });
});

describe('sitemaps', () => {
  const mapped = (...paths: string[]) => sitemap(paths.map((path) => site.url + path));
  const config = () => ({ urls: [], sitemaps: [`${site.url}/index.xml`] });
  beforeEach(() => {
    publish(site, '/a', '/b', '/c?x=1&y=2', '/d');
    const parts = ['/1.xml', '/2.xml.gz', '/3.txt', '/index.xml'];
    site.set(
      '/index.xml',
      sitemap(
        parts.map((path) => site.url + path),
        'sitemapindex',
      ),
    );
    site.set('/1.xml', mapped('/a', '/c?x=1&y=2', '/missing'));
    site.set('/2.xml.gz', {
      headers: { 'content-type': 'application/gzip' },
      body: gzipSync(mapped('/b').body!),
    });
    site.set('/3.txt', {
      headers: { 'content-type': 'text/plain' },
      body: `\ufeff${site.url}/d\r\n\r\n`,
    });
  });

  test('an index leads to sitemaps in XML, gzip and text, even if it names itself', async () => {
    expect(await crawl(site, config())).toEqual(['/a', '/b', '/c?x=1&y=2', '/d']);
  });

  test('an empty sitemap is complete', async () => {
    site.set('/1.xml', mapped());
    site.set('/3.txt', { headers: { 'content-type': 'text/xml' }, body: '<urlset/>' });
    expect(await crawl(site, config())).toEqual(['/b']);
  });

  test.each([
    [
      'lacks its last tenth',
      () => ({ body: String(mapped('/a').body).slice(0, -15) }),
      /cut short/,
    ],
    ['is cut off in transit', () => ({ ...mapped('/a'), breaks: 'cut' as const }), /cut short/],
    ['is a web page', () => ({ body: html('Welcome') }), /not a sitemap/],
    ['is missing', () => ({ status: 404 }), /404/],
    ['answers 500', () => ({ status: 500 }), /500/],
    ['unpacks past the limit', () => ({ body: gzipSync(Buffer.alloc(1e6)) }), /maxSize/],
    ['names only other hosts', () => sitemap([`${other.url}/a`]), /only other hosts/],
  ])(
    'one that %s is a gap and a warning, and the others are listed',
    async (_name, answer, cause) => {
      site.set('/1.xml', answer());
      const { source, target } = await open(site, { ...config(), maxSize: '100kB' });
      const pages = [];
      for await (const page of source.list(target, { versions: true })) pages.push(page);
      expect(pages.flatMap(({ gaps = [] }) => gaps)).toEqual([expect.stringMatching(cause)]);
      expect(pages.flatMap(({ items }) => items)).toEqual([
        { key: `${site.url}/b` },
        { key: `${site.url}/d` },
      ]);
      expect(await source.check()).toMatchObject([
        { level: 'warning', code: 'WEB_SITEMAP_UNUSABLE' },
      ]);
    },
  );

  test('one of 50,000 entries is listed in pages', async () => {
    site.set('/index.xml', sitemap(Array.from({ length: 50_000 }, (_, n) => `${site.url}/p/${n}`)));
    const { source, target } = await open(site, config());
    const sizes = [];
    for await (const { items } of source.list(target, { versions: true })) sizes.push(items.length);
    expect(sizes).toEqual(Array(25).fill(2000));
  });
});

test('the config needs a place to start, and bounds in order', () => {
  const messages = (config: object) =>
    webSource.safeParse({ kind: 'web', ...config }).error?.issues.map(({ message }) => message);
  expect(messages({})).toEqual(['a web source needs urls or sitemaps']);
  expect(messages({ urls: ['x'], recheck: { min: '8d' } })).toEqual(['min is longer than max']);
});
