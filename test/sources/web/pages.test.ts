import { found } from '../../conformance/source';
import { open as openPipeline } from '../../pipeline/harness';
import { type Answer, html, type Outcome, type Site } from '../../support/site-server';
import { crawl, documentOf, newSite, open, problem, publish } from './harness';

const LOGIN_FORM = '<form><input name="user"><input type="password"></form>';
const failed = (reason: RegExp) => ({ status: 'failed', reason: expect.stringMatching(reason) });
let site: Site;
beforeEach(async () => {
  site = await newSite();
  publish(site, '/a', '/b');
});

describe('gone or not', () => {
  test.each([404, 410])('%i is gone', async (status) => {
    site.set('/a', { status });
    expect(await (await open(site)).read('/a')).toMatchObject({ status: 'gone' });
  });

  test.each<[string, Outcome, RegExp]>([
    ['answers 500', { status: 500 }, /500/],
    ['answers 202, as a bot challenge does', { status: 202, body: html('Wait') }, /202/],
    ['answers 304 unasked', { status: 304 }, /304/],
    ['never answers', 'hang', /did not answer/],
    ['drops the connection', 'drop', /cannot reach/],
    ['is cut short', { body: html('Text'), breaks: 'cut' }, /cut short/],
    ['redirects to itself', { status: 302, headers: { location: '/a' } }, /loop/],
    [
      'has 300 MB',
      { headers: { 'content-length': '300000000' }, body: 'ab', breaks: 'stall' },
      /larger than the limit of 50000000 bytes.*maxSize/,
    ],
  ])('a page that %s fails alone', async (_name, outcome, reason) => {
    site.fault(/^\/a$/, outcome);
    const { source, target } = await open(site, outcome === 'hang' ? { timeout: '1s' } : {});
    const results = await source.read(target, [{ key: `${site.url}/a` }, { key: `${site.url}/b` }]);
    expect(results).toMatchObject([failed(reason), { status: 'found' }]);
  });

  test.each([
    ['answers 403', { status: 403 }, /403/],
    [
      'redirects to a login page',
      { status: 302, headers: { location: '/login?next=a' } },
      /login page/,
    ],
  ])('a page that %s has closed, if a second look agrees', async (_name, outcome, reason) => {
    const opened = await open(site);
    site.fault(/^\/a$/, outcome, { times: 1 });
    expect(await opened.read('/a')).toMatchObject({ status: 'found' });
    site.fault(/^\/a$/, outcome);
    expect(await opened.read('/a')).toMatchObject({
      status: 'gone',
      reason: expect.stringMatching(reason),
    });
  });

  test('a redirect to a sign-on service on another host closes the page, and is not followed', async () => {
    const other = await newSite();
    site.redirect('/a', `${other.url}/authorize?redirect_uri=back`, 302);
    expect(await (await open(site)).read('/a')).toMatchObject({
      status: 'gone',
      reason: expect.stringMatching(/login page/),
    });
    expect(other.requests).toEqual([]);
  });

  test.each<[string, Answer, string]>([
    ['answers 503', { status: 503 }, 'HTTP_SERVER_ERROR'],
    ['answers 401, as to an expired token', { status: 401 }, 'HTTP_UNAUTHORIZED'],
    ['answers 404, as after a bad deployment', { status: 404 }, 'HTTP_NOT_FOUND'],
    ['shows a login form', { body: html(LOGIN_FORM) }, 'HTTP_LOGIN_PAGE'],
  ])(
    'a site that %s everywhere fails listing and reading, and recovers',
    async (_name, answer, code) => {
      const { source, read, crawl } = await open(site, {
        auth: { type: 'bearer', token: 'expired' },
      });
      site.fault(/^(?!\/robots)/, answer);
      for (const step of [source.check, source.identity, crawl, () => read('/a')]) {
        await expect(step()).rejects.toMatchObject(problem(code));
      }
      site.heal();
      expect(await crawl()).toEqual(['/', '/a', '/b']);
    },
  );

  test('a site that is down for a while is crawled when it is back', async () => {
    const { crawl } = await open(site);
    await site.stop();
    await expect(crawl()).rejects.toMatchObject({
      ...problem('HTTP_UNREACHABLE'),
      blame: 'transient',
    });
    await site.start();
    expect(await crawl()).toEqual(['/', '/a', '/b']);
  });

  test('one of several seeds may be removed', async () => {
    expect(await crawl(site, { urls: [`${site.url}/removed`, `${site.url}/a`] })).toEqual(['/a']);
  });

  test('a page that answers 429 is asked again', async () => {
    const fault = site.fault(
      /^\/a$/,
      { status: 429, headers: { 'retry-after': '0' } },
      { times: 1 },
    );
    expect(await crawl(site, { retries: 1 })).toEqual(['/', '/a', '/b']);
    expect(fault.hits).toBe(1);
  });
});

describe('redirects', () => {
  test.each([301, 302, 308])('when /old starts to answer %i, only /new remains', async (status) => {
    publish(site, '/old');
    const { read, crawl } = await open(site);
    const { version } = found(await read('/old'));
    // The same bytes have the same ETag, so a validator sent on would bring a 304.
    const moved = site.page('/new', 'Text of /old');
    site.redirect('/old', '/new', status);
    expect(await read('/old', version)).toMatchObject({ status: 'gone', links: [moved] });
    expect(await crawl()).toEqual(['/', '/new']);
  });

  test('a seed that redirects within the site leads on', async () => {
    site.redirect('/start', '/#top');
    expect(await crawl(site, { urls: [`${site.url}/start`] })).toEqual(['/', '/a', '/b']);
  });

  test('a Location in raw UTF-8 is read as browsers read it', async () => {
    site.page('/größe', 'Size');
    site.redirect('/a', Buffer.from('/größe').toString('latin1'));
    expect(await crawl(site)).toEqual(['/', '/b', '/gr%C3%B6%C3%9Fe']);
  });
});

describe('canonical URLs', () => {
  const copyOf = (path: string, original: string) =>
    site.page(path, 'Copy', { head: `<link rel="canonical" href="${original}">` });

  test('a copy gives way to its original, named in the page or in a header', async () => {
    site.page('/original', 'Copy', { head: '<link rel="canonical" href="/original">' });
    copyOf('/a', '/original');
    site.page('/b', 'Copy', { headers: { link: '</original>; rel="canonical"' } });
    expect(await crawl(site)).toEqual(['/', '/original']);
    expect(await crawl(site, { canonical: false })).toEqual(['/', '/a', '/b']);
  });

  test.each([
    ['is missing', () => site.remove('/b')],
    ['names it in turn', () => copyOf('/b', '/a')],
    ['redirects back', () => site.redirect('/b', '/a')],
    ['is noindex', () => site.page('/b', 'x', { headers: { 'x-robots-tag': 'noindex' } })],
  ])('a page stays if its canonical URL %s', async (_name, arrange) => {
    copyOf('/a', '/b');
    arrange();
    expect(await crawl(site)).toContain('/a');
  });

  test('a canonical link in the body, where visitors write, is ignored', async () => {
    site.page('/a', '<link rel="canonical" href="/b">');
    expect(await crawl(site)).toEqual(['/', '/a', '/b']);
  });
});

describe('conditional requests', () => {
  test('an ETag that stands costs one 304', async () => {
    const { read } = await open(site);
    const { version } = found(await read('/a'));
    site.requests.length = 0;
    expect(await read('/a', version)).toMatchObject({ status: 'unchanged' });
    expect(site.requests).toMatchObject([{ path: '/a', status: 304 }]);
  });

  test('Last-Modified serves where there is no ETag', async () => {
    const dated = (text: string, year: number) =>
      site.set('/a', {
        body: html(text),
        headers: { 'last-modified': new Date(year, 0).toUTCString() },
      });
    dated('First', 2001);
    const { read } = await open(site);
    const { version } = found(await read('/a'));
    expect(await read('/a', version)).toMatchObject({ status: 'unchanged' });
    dated('Second', 2002);
    expect(await read('/a', version)).toMatchObject({ status: 'found' });
  });

  test('a page replaced by one with an older date is read, though the server says 304', async () => {
    const dated = (text: string, year: number) =>
      site.set('/a', {
        body: html(text),
        headers: { 'last-modified': new Date(year, 0).toUTCString() },
      });
    dated('First', 2020);
    const { read } = await open(site);
    const { version } = found(await read('/a'));
    dated('Restored', 2001);
    expect(Buffer.from(documentOf(await read('/a', version)).bytes).toString()).toContain(
      'Restored',
    );
  });

  test('a change of scope reads a page again, since its stored links no longer hold', async () => {
    const { version } = found(await (await open(site, { exclude: ['/b'] })).read('/'));
    expect(found(await (await open(site)).read('/', version)).links).toContain(`${site.url}/b`);
  });

  test('a date and a nonce that change on every request leave the content hash alone', async () => {
    site.set('/a', () => ({
      headers: { 'last-modified': new Date().toUTCString() },
      body: html('Steady', { head: `<script nonce="${site.requests.length}">go()</script>` }),
    }));
    const { read } = await open(site);
    const [first, second] = [await read('/a'), await read('/a')];
    expect(documentOf(first).bytes).not.toEqual(documentOf(second).bytes);
    const [one, two] = await openPipeline().runAll([first, second].map(documentOf));
    expect(one.text).toBe('Steady');
    expect(two.contentHash).toBe(one.contentHash);
  });
});

describe('content', () => {
  const page = (head = '') => html('Grüße', { head, links: ['/größe'] });

  test.each<[string, string, Buffer]>([
    ['in the header', 'text/html; charset=ISO-8859-1', Buffer.from(page(), 'latin1')],
    [
      'in a meta element',
      'text/html',
      Buffer.from(page('<meta charset="windows-1252">'), 'latin1'),
    ],
    [
      'in the header, against the meta element',
      'text/html; charset=utf-8',
      Buffer.from(page('<meta charset="latin1">')),
    ],
    [
      'by a byte-order mark, against the header',
      'text/html; charset=latin1',
      Buffer.from(`\ufeff${page()}`, 'utf16le'),
    ],
    ['nowhere, in UTF-8', 'text/html', Buffer.from(page())],
    ['nowhere, in Windows-1252', 'text/html', Buffer.from(page(), 'latin1')],
  ])('a charset declared %s gives the right text and links', async (_name, type, body) => {
    site.set('/a', { headers: { 'content-type': type }, body });
    const result = await (await open(site)).read('/a');
    expect(result.links).toEqual([`${site.url}/gr%C3%B6%C3%9Fe`]);
    expect((await openPipeline().run(documentOf(result))).text).toBe('Grüße');
  });

  test('a page that becomes empty is found, and empty', async () => {
    site.set('/a', { body: '' });
    expect(documentOf(await (await open(site)).read('/a')).bytes).toHaveLength(0);
  });

  test('documents are known by type or else by name, and nothing else is downloaded', async () => {
    const types = {
      '/report': 'application/pdf',
      '/Report.PDF': 'application/octet-stream',
      '/notes.md': undefined,
      '/table': 'text/csv',
      '/feed': 'application/json',
      '/video.txt': 'video/mp4',
    };
    site.page('/', 'Home', { links: Object.keys(types) });
    for (const [path, type] of Object.entries(types)) {
      const breaks = ['/feed', '/video.txt'].includes(path) ? 'stall' : undefined;
      site.set(path, { headers: { 'content-type': type }, body: 'bytes', breaks });
    }
    expect(await crawl(site)).toEqual(['/', '/Report.PDF', '/notes.md', '/report', '/table']);
  });
});
