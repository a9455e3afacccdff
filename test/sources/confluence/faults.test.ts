import { type Confluence, EDITIONS, type Item, LOGIN_PAGE } from '../../support/confluence-server';
import { type Answer, json, type Strike } from '../../support/site-server';
import { keysOf, newWiki, open, problem } from './harness';

const LISTING = /spaces\/\d+\/pages|content\/scan/;
const DOWNLOAD = /download/;
const failed = (reason: RegExp) => ({ status: 'failed', reason: expect.stringMatching(reason) });
const rewritten = (usual: Answer, change: (reply: any) => object) =>
  json(change(JSON.parse(String(usual.body))));

describe.each(EDITIONS)('on %s', (edition) => {
  let wiki: Confluence;
  let pages: Item[];
  beforeEach(async () => {
    wiki = await newWiki(edition);
    wiki.settings.cap = 2;
    pages = Array.from({ length: 20 }, () => wiki.add());
  });

  describe('paging', () => {
    test('replies capped at 50 whatever is asked still list and read everything', async () => {
      wiki.settings.cap = 50;
      for (let n = 0; n < 120; n++) {
        wiki.attach(wiki.add(), 'a.txt', 'x');
        wiki.add({ type: 'blogpost' });
      }
      const { indexed, statuses } = await open(wiki);
      expect(await indexed()).toEqual(keysOf(...wiki.items.values()));
      wiki.settings.cap = 7;
      expect(await statuses(...pages)).toEqual(Array(20).fill('found'));
    });

    test('an empty reply with a next link is not the end', async () => {
      wiki.fault(LISTING, (usual) => rewritten(usual, (reply) => ({ ...reply, results: [] })), {
        times: 1,
      });
      expect(await (await open(wiki)).indexed()).toEqual(keysOf(...pages.slice(2)));
    });

    test('a page removed during the listing makes it skip no other', async () => {
      wiki.fault(LISTING, (usual) => (wiki.items.delete(pages[0].id), usual), {
        skip: 2,
        times: 1,
      });
      expect(await (await open(wiki)).indexed()).toEqual(keysOf(...pages));
    });

    test('after a 429 it waits as told, and repeats that very request', async () => {
      wiki.fault(LISTING, { status: 429, headers: { 'retry-after': '1' } }, { skip: 3, times: 1 });
      expect(await (await open(wiki, { retries: 1 })).indexed()).toEqual(keysOf(...pages));
      const [refused, next] = wiki.requests.slice(
        wiki.requests.findIndex(({ status }) => status === 429),
      );
      expect(next.path).toBe(refused.path);
      expect(next.at - refused.at).toBeGreaterThan(990);
    });

    test('a next link to another host is not followed there', async () => {
      wiki.fault(LISTING, (usual) =>
        rewritten(usual, ({ results, _links: { next } }) => ({
          results,
          _links: { next: next && wiki.media.url + next },
        })),
      );
      expect(await (await open(wiki)).indexed()).toEqual(keysOf(...pages));
      expect(wiki.media.requests).toEqual([]);
    });

    test('a cache that keeps giving the first reply fails the listing', async () => {
      let first: Answer;
      wiki.fault(LISTING, (usual) => (first ??= usual));
      await expect((await open(wiki)).list()).rejects.toMatchObject(problem('HTTP_PAGING_LOOP'));
    });

    test.each<[string, Strike, string]>([
      ['is cut off in transit', (usual) => ({ ...usual, breaks: 'cut' }), 'HTTP_CUT_SHORT'],
      [
        'is half of its JSON',
        (usual) => ({ ...usual, body: usual.body!.slice(0, 99) }),
        'HTTP_CUT_SHORT',
      ],
      ['answers 500', { status: 500 }, 'HTTP_SERVER_ERROR'],
      ['answers 404', { status: 404 }, 'HTTP_NOT_FOUND'],
      ['is a login page', LOGIN_PAGE, 'HTTP_LOGIN_PAGE'],
      ['has no results', json({}), 'HTTP_UNEXPECTED_REPLY'],
    ])('a listing whose last tenth %s does not end as complete', async (_name, strike, code) => {
      wiki.fault(LISTING, strike, { skip: 9 });
      await expect((await open(wiki)).list()).rejects.toMatchObject(problem(code));
    });
  });

  describe('access', () => {
    const expire = () => void (wiki.settings.token = 'the-next-token');
    const allowAnonymous = () => {
      wiki.settings.anonymousAccess = wiki.spaces.get('ENG')!.anonymous = true;
      for (const page of pages.slice(10)) page.readers.groups = ['staff'];
    };

    test.each<[string, () => unknown, object]>([
      ['an expired token', expire, problem('HTTP_UNAUTHORIZED')],
      [
        'a wrong token served as anonymous',
        () => (allowAnonymous(), expire()),
        problem('CONFLUENCE_ANONYMOUS'),
      ],
      [
        'a space that does not exist',
        () => wiki.spaces.delete('ENG'),
        problem('CONFLUENCE_SPACE_MISSING', /"ENG"/),
      ],
      [
        'a space that the account lost',
        () => (wiki.spaces.get('ENG')!.members = false),
        problem('CONFLUENCE_SPACE_MISSING'),
      ],
      [
        'a login page in place of JSON',
        () => wiki.fault(/./, LOGIN_PAGE),
        problem('HTTP_LOGIN_PAGE'),
      ],
      [
        'a redirect to single sign-on',
        () => wiki.fault(/./, { status: 302, headers: { location: `${wiki.media.url}/sso` } }),
        problem('HTTP_OTHER_ORIGIN'),
      ],
      [
        'a proxy that answers 404 to everything',
        () => wiki.fault(/./, { status: 404 }),
        problem('HTTP_NOT_FOUND'),
      ],
    ])(
      '%s fails check, listing and read with the cause, also after a good start',
      async (_name, arrange, cause) => {
        const { source, list, read } = await open(wiki, { includeRestricted: true });
        await list();
        arrange();
        for (const step of [source.check, list, () => read(pages[19])]) {
          await expect(step()).rejects.toMatchObject(cause);
        }
        expect(wiki.media.requests).toEqual([]);
      },
    );

    test.each([
      ['the token starts to be served as anonymous', expire, 'CONFLUENCE_ANONYMOUS'],
      [
        'another account takes over',
        () => (wiki.settings.account = { name: 'guest', groups: [] }),
        'CONFLUENCE_ACCOUNT_CHANGED',
      ],
    ])('a listing during which %s is not complete', async (_name, change, code) => {
      allowAnonymous();
      wiki.fault(LISTING, (usual) => (change(), usual), { skip: 1, times: 1 });
      const { list } = await open(wiki, { includeRestricted: true });
      await expect(list()).rejects.toMatchObject(problem(code));
    });

    test('a public wiki is read without credentials', async () => {
      allowAnonymous();
      const { indexed } = await open(wiki, { auth: undefined, edition });
      expect(await indexed()).toEqual(keysOf(...pages.slice(0, 10)));
    });

    test('a wiki that is down for a while is listed when it is back', async () => {
      const { indexed } = await open(wiki);
      await wiki.stop();
      await expect(indexed()).rejects.toMatchObject({
        ...problem('HTTP_UNREACHABLE'),
        blame: 'transient',
      });
      await wiki.start();
      expect(await indexed()).toEqual(keysOf(...pages));
    });

    test.each(['/', '/spaces/ENG/overview', '/display/ENG/Home?src=sidebar'])(
      'a URL that ends in %s, as copied from a browser, leads to the wiki',
      async (end) => {
        expect(await (await open(wiki, { url: wiki.url + end })).indexed()).toEqual(
          keysOf(...pages),
        );
      },
    );
  });

  describe('one bad item', () => {
    test('a page over the size limit fails alone', async () => {
      pages[2].body = `<p>${'long '.repeat(10_000)}</p>`;
      const results = await (await open(wiki, { maxSize: '20kB' })).read(...pages.slice(0, 4));
      const good = { status: 'found' };
      expect(results).toMatchObject([good, good, failed(/larger than the limit/), good]);
    });

    test.each([
      ['cannot render', { status: 500 }, {}, /500/],
      ['takes too long for', 'hang' as const, { timeout: '1s' }, /did not answer/],
    ])('a page that the server %s fails alone', async (_name, strike, config, reason) => {
      wiki.fault(new RegExp(`${pages[0].id}.*body`), strike);
      const results = await (await open(wiki, config)).read(pages[0], pages[1]);
      expect(results).toMatchObject([failed(reason), { status: 'found' }]);
    });

    test('the key of a page is not read as an attachment, nor the reverse', async () => {
      const notes = wiki.attach(pages[0], 'notes.txt', 'x');
      const { statuses } = await open(wiki);
      const swapped = await statuses(
        { ...notes, type: 'page' },
        { ...pages[0], type: 'attachment' },
      );
      expect(swapped).toEqual(['gone', 'gone']);
    });

    test('an attachment over the size limit is refused without a download', async () => {
      const big = wiki.attach(pages[0], 'big.pdf', Buffer.alloc(30_000));
      const results = await (await open(wiki, { maxSize: '20kB' })).read(big);
      expect(results).toMatchObject([failed(/30000 bytes, more than source.maxSize/)]);
      expect(wiki.requests.filter(({ path }) => DOWNLOAD.test(path))).toEqual([]);
    });

    test.each<[string, Answer, RegExp]>([
      ['answers 404', { status: 404 }, /404/],
      ['answers 500', { status: 500 }, /500/],
      ['is cut off', { body: 'whole text', breaks: 'cut' }, /cut short/],
      [
        'is shorter than the file',
        { body: 'whole', headers: { 'content-type': 'text/plain' } },
        /5 of 10 bytes/,
      ],
    ])('a download that %s fails alone', async (_name, answer, reason) => {
      const notes = wiki.attach(pages[0], 'notes.txt', 'whole text');
      wiki.fault(DOWNLOAD, answer);
      expect(await (await open(wiki)).read(notes, pages[0])).toMatchObject([
        failed(reason),
        { status: 'found' },
      ]);
    });

    test('a login page is not indexed as an attachment', async () => {
      const notes = wiki.attach(pages[0], 'notes.html', '<p>Notes</p>');
      wiki.fault(DOWNLOAD, LOGIN_PAGE);
      await expect((await open(wiki)).read(notes)).rejects.toMatchObject(
        problem('HTTP_LOGIN_PAGE'),
      );
    });
  });
});
