import type { Confluence, Item } from '../../support/confluence-server';
import { newWiki, open } from './harness';

/** 5,000 labelled pages in 50 sections, one of them restricted. */
function fill(wiki: Confluence): Item[] {
  const pages = Array.from({ length: 5000 }, (_, n) => wiki.add({ labels: [`team-${n % 7}`] }));
  pages.forEach((page, n) => (page.parent = n % 100 === 0 ? undefined : pages[n - (n % 100)]));
  pages[100].readers.groups = ['staff'];
  return pages;
}

async function costOf(wiki: Confluence, work: () => Promise<unknown>) {
  wiki.requests.length = 0;
  await work();
  return wiki.requests.length;
}

// The figures in docs/sources/confluence.md.
describe.each([
  { edition: 'cloud', pages: 53, reordered: 77, attachments: 5, capped: 203, bodies: 3, files: 54 },
  {
    edition: 'datacenter',
    pages: 28,
    reordered: 52,
    attachments: 5,
    capped: 103,
    bodies: 2,
    files: 53,
  },
] as const)('on $edition', ({ edition, ...cost }) => {
  const pagesOnly = { blogPosts: false, attachments: false };

  test(`an unchanged space of 5,000 pages is listed in ${cost.pages} requests, with no body`, async () => {
    const wiki = await newWiki(edition);
    fill(wiki);
    const { list } = await open(wiki, pagesOnly);
    const before = await list();
    expect(before.size).toBe(5000);
    expect(await costOf(wiki, async () => expect(await list()).toEqual(before))).toBe(cost.pages);
    expect(wiki.bodiesSent).toEqual([]);
  });

  test('parents that are listed after their children keep it under 100 requests', async () => {
    const wiki = await newWiki(edition);
    const pages = fill(wiki);
    // Each reply but the last names a parent that no reply has held yet.
    pages.forEach(
      (page, n) => (page.parent = n < 4800 ? pages[4800 + Math.floor(n / 200)] : undefined),
    );
    expect(await costOf(wiki, (await open(wiki, pagesOnly)).list)).toBe(cost.reordered);
  });

  test('attachments cost one request for each 200, and no download', async () => {
    const wiki = await newWiki(edition);
    for (const page of fill(wiki).slice(0, 1000))
      wiki.attach(page, 'a.pdf', 'x', { labels: ['l'] });
    const { list } = await open(wiki, { blogPosts: false });
    expect(await costOf(wiki, async () => expect((await list()).size).toBe(6000))).toBe(
      cost.pages + cost.attachments,
    );
    expect(wiki.bodiesSent).toEqual([]);
  });

  test('a server that caps replies at 50 takes four times the requests', async () => {
    const wiki = await newWiki(edition);
    fill(wiki);
    wiki.settings.cap = 50;
    expect(await costOf(wiki, (await open(wiki, pagesOnly)).list)).toBe(cost.capped);
  });

  test('changed pages are read in bulk, and an attachment adds only its download', async () => {
    const wiki = await newWiki(edition);
    const home = wiki.add();
    const pages = Array.from({ length: 50 }, () => wiki.add({ parent: home }));
    const files = pages.map((page) => wiki.attach(page, 'a.txt', 'x'));
    const { read } = await open(wiki);
    await read(home);
    wiki.bodiesSent.length = 0;
    expect(await costOf(wiki, () => read(...pages))).toBe(cost.bodies);
    expect(wiki.bodiesSent).toEqual(pages.map(({ id }) => id));
    expect(await costOf(wiki, () => read(...files))).toBe(cost.files);
  });
});
