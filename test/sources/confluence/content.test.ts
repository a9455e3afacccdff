import { storageToHtml } from '../../../src/sources/confluence/storage-format';
import { file, open as openPipeline } from '../../pipeline/harness';
import { type Confluence, EDITIONS, type Item, keyOf } from '../../support/confluence-server';
import { keysOf, newWiki, open } from './harness';

describe.each(EDITIONS)('on %s', (edition) => {
  let wiki: Confluence;
  let home: Item, guide: Item, page: Item, notes: Item, post: Item;
  beforeEach(async () => {
    wiki = await newWiki(edition);
    home = wiki.add({ title: 'Home' });
    guide = wiki.add({ title: 'Guide', parent: home });
    page = wiki.add({ title: 'In/Out', parent: guide, labels: ['ops', 'my:favourite', 'draft'] });
    notes = wiki.attach(page, 'Größe #1 100%.TXT', 'Attached text', { labels: ['file'] });
    post = wiki.add({ type: 'blogpost', title: 'News' });
  });

  test('a page has its title, URL, space, ancestors and shared labels', async () => {
    const { document } = await open(wiki, { siteUrl: 'https://wiki.example.com/wiki/' });
    const place = edition === 'cloud' ? `spaces/ENG/pages/${page.id}` : 'display/ENG';
    expect(await document(page)).toMatchObject({
      title: 'In/Out',
      url: `https://wiki.example.com/wiki/${place}/In%2FOut`,
      path: 'ENG/Home/Guide/In-Out.html',
      labels: ['draft', 'ops'],
      metadata: { type: 'page', space: 'ENG', ancestors: ['Home', 'Guide'] },
    });
  });

  test('an attachment goes through the pipeline, and a media host gets no credentials', async () => {
    const document = await openPipeline().run(await (await open(wiki)).document(notes));
    expect(document).toMatchObject({
      title: notes.title,
      text: 'Attached text',
      labels: ['file'],
      metadata: { type: 'attachment', ancestors: ['Home', 'Guide', 'In/Out'] },
    });
    expect(wiki.media.requests.map(({ headers }) => headers.authorization)).toEqual(
      edition === 'cloud' ? [undefined] : [],
    );
  });

  test('only the chosen spaces, kinds and file types are listed or read', async () => {
    wiki.addSpace('~personal "space"');
    const foreign = wiki.add({ space: '~personal "space"' });
    const foreignFile = wiki.attach(foreign, 'a.txt', 'x');
    const picture = wiki.attach(page, 'photo.png', 'x');
    const all = await open(wiki);
    expect(await all.indexed()).toEqual(keysOf(home, guide, page, notes, post));
    const skipped: string[] = [];
    for await (const listed of all.source.list(all.target, { versions: true }))
      skipped.push(...(listed.skipped ?? []));
    expect(skipped).toEqual(['png']);
    expect(await all.statuses(foreign, foreignFile, picture)).toEqual(['gone', 'gone', 'gone']);

    const pagesOnly = await open(wiki, { blogPosts: false, attachments: false });
    expect(await pagesOnly.indexed()).toEqual(keysOf(home, guide, page));
    expect(await pagesOnly.statuses(post, notes)).toEqual(['gone', 'gone']);
    const personal = await open(wiki, { spaces: ['~personal "space"'] });
    expect(await personal.indexed()).toEqual(keysOf(foreign, foreignFile));
  });

  test.each<[string, () => unknown, () => Item[]]>([
    ['a new label', () => page.labels.push('new'), () => [page]],
    ['a new label on an attachment', () => notes.labels.push('new'), () => [notes]],
    ['a new parent', () => (page.parent = home), () => [page, notes]],
    ['a move of an ancestor', () => (guide.parent = undefined), () => [guide, page, notes]],
    ['a new title above it', () => (guide.title = 'Manual'), () => [guide, page, notes]],
    ['a new restriction', () => guide.readers.groups.push('staff'), () => [guide, page, notes]],
    ['an edit', () => wiki.edit(guide, '<p>New</p>'), () => [guide]],
    ['a personal label', () => page.labels.push('my:later'), () => []],
  ])('%s changes the version of exactly what it touches', async (_name, change, touched) => {
    const { list } = await open(wiki, { includeRestricted: true });
    const before = await list();
    change();
    const changed = [...(await list()).values()].filter(
      ({ key, version }) => version !== before.get(key)!.version,
    );
    expect(changed.map(({ key }) => key).sort()).toEqual(keysOf(...touched()));
  });

  test('a read gives every kind of item the version that the listing gave it', async () => {
    const { list, read } = await open(wiki);
    const listed = await list();
    const items = [home, page, notes, post];
    expect(await read(...items)).toMatchObject(
      items.map((item) => ({ version: listed.get(keyOf(item))!.version })),
    );
  });

  test.each(['archived', 'trashed', 'draft'] as const)(
    'a page that becomes %s with its version unchanged leaves, with its attachment',
    async (status) => {
      page.status = status;
      const { indexed, statuses } = await open(wiki);
      expect(await indexed()).toEqual(keysOf(home, guide, post));
      expect(await statuses(page, notes, guide)).toEqual(['gone', 'gone', 'found']);
    },
  );

  test('what the search index has not reached is complete, and never gone', async () => {
    const { list, indexed, document } = await open(wiki);
    const before = [(await list()).get(page.id), await document(page), await document(notes)];
    for (const item of wiki.items.values()) item.searchable = false;
    expect(await indexed()).toEqual(keysOf(home, guide, page, post));
    expect([(await list()).get(page.id), await document(page), await document(notes)]).toEqual(
      before,
    );
  });

  test('labels past the end of an expansion are fetched', async () => {
    page.labels = Array.from({ length: 230 }, (_, n) => `label-${n}`);
    expect((await (await open(wiki)).document(page)).labels).toHaveLength(230);
  });

  test('an archived space keeps its pages, with a warning', async () => {
    wiki.spaces.get('ENG')!.status = 'archived';
    const { source, indexed } = await open(wiki);
    expect(await source.check()).toMatchObject([
      { level: 'warning', code: 'CONFLUENCE_SPACE_ARCHIVED' },
    ]);
    expect(await indexed()).toEqual(keysOf(home, guide, page, post));
  });

  describe('read restrictions', () => {
    test.each(['users', 'groups'] as const)(
      'one to %s bars the page, all beneath it and their attachments, until it is lifted',
      async (kind) => {
        guide.readers[kind] = ['sync', 'staff'];
        const { indexed, excluded, statuses } = await open(wiki);
        expect(await indexed()).toEqual(keysOf(home, post));
        expect(await excluded()).toEqual(keysOf(guide, page, notes));
        expect(await statuses(page)).toEqual(['gone']);
        expect(await statuses(notes)).toEqual(['gone']);
        guide.readers[kind] = [];
        expect(await indexed()).toEqual(keysOf(home, guide, page, notes, post));
      },
    );

    test.each([true, false])(
      'one is inherited from a page listed later (searchable: %s)',
      async (searchable) => {
        wiki.settings.cap = 2;
        home.parent = wiki.add({ readers: { users: ['sync'], groups: [] }, searchable });
        expect(await (await open(wiki)).indexed()).toEqual(keysOf(post));
      },
    );

    test('a page restricted after it was listed is gone, whatever version is known', async () => {
      const { source, target, list } = await open(wiki);
      const knownVersion = (await list()).get(page.id)!.version;
      home.readers.groups = ['staff'];
      expect(await source.read(target, [{ key: page.id, knownVersion }])).toMatchObject([
        { status: 'gone' },
      ]);
    });

    test('a page that the account can no longer see is gone, even with the opt-in', async () => {
      guide.readers.groups = ['board'];
      const { indexed, statuses } = await open(wiki, { includeRestricted: true });
      expect(await indexed()).toEqual(keysOf(home, post));
      expect(await statuses(page, notes)).toEqual(['gone', 'gone']);
    });

    test('with the opt-in, restricted content is indexed and marked', async () => {
      guide.readers.groups = ['staff'];
      const { indexed, document } = await open(wiki, { includeRestricted: true });
      expect(await indexed()).toEqual(keysOf(home, guide, page, notes, post));
      const marks = await Promise.all([home, page, notes].map(document));
      expect(marks.map(({ metadata }) => metadata!.restricted)).toEqual(['false', 'true', 'true']);
    });

    test('a page beneath one whose restrictions cannot be read is neither indexed nor gone', async () => {
      guide.status = 'draft';
      expect(await (await open(wiki)).read(page, notes)).toMatchObject(
        Array(2).fill({ status: 'failed', reason: expect.stringContaining('may be restricted') }),
      );
    });

    test('a reply that leaves restrictions out does not pass for unrestricted', async () => {
      guide.readers.groups = ['staff'];
      wiki.fault(/restrictions\.read/, (usual) => ({
        ...usual,
        body: JSON.stringify(
          JSON.parse(String(usual.body), (key, value) =>
            key === 'restrictions' ? undefined : value,
          ),
        ),
      }));
      expect(await (await open(wiki)).excluded()).toEqual(keysOf(guide, page, notes));
    });
  });
});

test.each([true, false])(
  'on cloud, a folder passes its restriction on (searchable: %s)',
  async (searchable) => {
    const wiki = await newWiki('cloud');
    const folder = wiki.add({ type: 'folder', title: 'Plans', searchable });
    const page = wiki.add({ parent: folder, searchable });
    const { document, excluded } = await open(wiki);
    expect((await document(page)).metadata).toMatchObject({ ancestors: ['Plans'] });
    folder.readers.groups = ['staff'];
    expect(await excluded()).toEqual(keysOf(page));
  },
);

describe('storage format', () => {
  const macro = (name: string, inside: string) =>
    `<ac:structured-macro ac:name="${name}">${inside}</ac:structured-macro>`;
  const parameter = (name: string, value: string) =>
    `<ac:parameter ac:name="${name}">${value}</ac:parameter>`;
  const code = (text: string) => `<ac:plain-text-body><![CDATA[${text}]]></ac:plain-text-body>`;

  test.each<[string, string, string | RegExp]>([
    ['entities', '<p>Gr&uuml;&szlig;e &amp; 1 &lt; 2</p>', 'Grüße & 1 < 2'],
    [
      'a table',
      '<table><tbody><tr><th><p>Part</p></th><th>Size</th></tr><tr><td>Bolt</td><td><p>M8</p></td></tr></tbody></table>',
      /^Part \| Size\n+Bolt \| M8$/,
    ],
    [
      'a code macro',
      macro(
        'code',
        parameter('language', 'html') + code('if (a < b && c) {\n  put("<b>&amp;</b>");\n}'),
      ),
      'if (a < b && c) {\n  put("<b>&amp;</b>");\n}',
    ],
    [
      'code that holds the end of a CDATA section',
      macro('code', code('a[b[0]]]]><![CDATA[> 1')),
      'a[b[0]]> 1',
    ],
    [
      'a panel',
      macro(
        'info',
        `${parameter('icon', 'false')}${parameter('title', 'Mind')}<ac:rich-text-body><p>The gap</p></ac:rich-text-body>`,
      ),
      'Mind\n\nThe gap',
    ],
    [
      'a status',
      `<p>Now ${macro('status', parameter('colour', 'Green') + parameter('title', 'DONE'))} here</p>`,
      'Now DONE here',
    ],
    [
      'links',
      '<p><ac:link><ri:page ri:content-title="Setup"/></ac:link> and <ac:link><ri:page ri:content-title="Other"/><ac:plain-text-link-body><![CDATA[this]]></ac:plain-text-link-body></ac:link></p>',
      'Setup and this',
    ],
    [
      'a task',
      '<ac:task-list><ac:task><ac:task-id>7</ac:task-id><ac:task-status>incomplete</ac:task-status><ac:task-body>Ship by <time datetime="2030-01-02"/></ac:task-body></ac:task></ac:task-list>',
      /^\W*Ship by 2030-01-02$/,
    ],
    [
      'a layout',
      '<ac:layout><ac:layout-section><ac:layout-cell>Left</ac:layout-cell><ac:layout-cell>Right</ac:layout-cell></ac:layout-section></ac:layout>',
      'Left\n\nRight',
    ],
    [
      'a macro that is computed on view',
      `${macro('toc', parameter('maxLevel', '2'))}<p>Text<ac:placeholder>Type here</ac:placeholder></p>`,
      'Text',
    ],
    ['an empty page', '', ''],
  ])('%s becomes clean text', async (_name, storage, expected) => {
    const { text } = await openPipeline().run(
      file('page.html', storageToHtml(storage), { bare: true }),
    );
    expect(text).toEqual(typeof expected === 'string' ? expected : expect.stringMatching(expected));
  });
});
