import { docx, pdf, pptx, word, xlsx } from './documents';
import { failure, file, open } from './harness';

const { run } = open();
const headings = (document: any) => [...new Set(document.chunks.map((it: any) => it.heading))];

describe('text and Markdown', () => {
  test('a text file becomes a whole document, named after the file', async () => {
    const content = file('notes/Tide tables.txt', 'High water at six.\n', {
      metadata: { path: 'notes/Tide tables.txt' },
    });
    expect(JSON.parse((await run(content)).json)).toEqual({
      title: 'Tide tables',
      url: content.url,
      text: 'High water at six.',
      labels: [],
      metadata: { format: 'text', path: 'notes/Tide tables.txt', size: 19 },
      chunks: [{ text: 'High water at six.', heading: null, headings: [], position: 0 }],
    });
  });

  test.each(['a.txt', 'a.md', 'a.html'])('an empty %s has no text and no chunks', async (path) => {
    expect(await run(file(path, ''))).toMatchObject({ status: 'finished', text: '', chunks: [] });
  });

  test("a terminal's colour codes do not stick to words", async () => {
    expect((await run(file('a.txt', '\x1b[32mPassed\x1b[0m all'))).text).toBe('Passed all');
  });

  test('Markdown headings open chunks, and a comment in code is no heading', async () => {
    const document = await run(
      file('a.md', '# The *dry* dock\n\nIntro.\n\nPumps\n-----\n\n```sh\n# start\n\npump on\n```'),
    );
    expect(document.title).toBe('The dry dock');
    expect(headings(document)).toEqual(['The dry dock', 'Pumps']);
    expect(document.text).toContain('```sh\n# start\n\npump on\n```');
  });

  test('front matter gives the title and is not text; prose between rules is text', async () => {
    expect(await run(file('a.md', '---\ntitle: 1984\ndraft: no\n---\nBody.'))).toMatchObject({
      title: '1984',
      text: 'Body.',
    });
    expect((await run(file('a.md', '---\nJust prose\n\n---\nBody.'))).text).toContain('Just prose');
  });

  test("the source's title and media type win over the bytes and the extension", async () => {
    const more = { title: 'Given', mediaType: 'text/html' };
    expect(await run(file('a.txt', '<title>Own</title><b>Bold</b>', more))).toMatchObject({
      title: 'Given',
      text: 'Bold',
      metadata: { format: 'html' },
    });
  });

  test('text too large for the main thread gives the same chunks', async () => {
    const text = '# Log\n\nThe first entry.\n\nThe second entry.';
    const padded = await run(file('a.md', text + '\n'.repeat(300_000)));
    expect(padded.contentHash).toBe((await run(file('a.md', text))).contentHash);
  });
});

describe('HTML', () => {
  const page = (nonce: string, main: string) =>
    `<!doctype html><html><head><title>Moorings &amp; fees</title><script nonce="${nonce}">go("${nonce}")</script>
     <style>p{}</style></head><body><header>Harbour</header><nav><a href="/">Home</a></nav>${main}
     <div class="cookie-banner">Accept</div><footer>Rendered ${nonce}</footer></body></html>`;
  const body = `<h1>Moorings</h1><p>Pay <b>before</b>\n noon.<p hidden>Secret<h2>Fees</h2>
     <table><tr><th>Length<th>Fee<tr><td>10 m<td>€ 20</table><ol><li>Call<li>Moor</ol><pre>a\n  b</pre>`;

  test.each([
    ['with', `<main>${body}</main><p>Advert</p>`],
    ['without', body],
  ])('%s a main element, only the content is kept', async (_, main) => {
    expect(await run(file('a.html', page('1', main)))).toMatchObject({
      title: 'Moorings & fees',
      text: 'Moorings\n\nPay before noon.\n\nFees\n\nLength | Fee\n10 m | € 20\n\n1. Call\n2. Moor\n\na\n  b',
    });
  });

  test('a new nonce or footer leaves the content hash; a new word moves it', async () => {
    const hash = async (html: string) => (await run(file('a.html', html))).contentHash;
    expect(await hash(page('2', body))).toBe(await hash(page('1', body)));
    expect(await hash(page('1', `${body}More`))).not.toBe(await hash(page('1', body)));
  });

  test('nothing is stripped from bare HTML, or from a page that is all navigation', async () => {
    const bare = file('a.html', '<nav>Map</nav><p>Text</p>', { bare: true });
    expect((await run(bare)).text).toBe('Map\n\nText');
    expect((await run(file('a.html', '<nav>Map</nav>'))).text).toBe('Map');
  });
});

describe('binary formats', () => {
  test('a PDF gives its title, headings and paragraphs, page by page', async () => {
    const bytes = await pdf(
      [
        ['# Engines', 'Check the oil\nevery morning.', 'Café closes at five.'],
        ['# Sails', 'Reef early.'],
      ],
      { title: 'Boat manual' },
    );
    const document = await run(file('MANUAL.PDF', bytes));
    expect(document).toMatchObject({
      title: 'Boat manual',
      text: 'Engines\n\nCheck the oil every morning.\n\nCafé closes at five.\n\nSails\n\nReef early.',
    });
    expect(headings(document)).toEqual(['Engines', 'Sails']);
  });

  test('a PDF with a stock title is named after its file, and one without text is refused', async () => {
    expect(
      await run(file('Scan 7.pdf', await pdf([['Text.']], { title: 'untitled' }))),
    ).toMatchObject({
      title: 'Scan 7',
    });
    expect(await run(file('a.pdf', await pdf([[]])))).toMatchObject(failure(/no text/));
  });

  test('a docx gives its headings, paragraphs and tables', async () => {
    const body = [
      word.paragraph('Crew', 'Heading1'),
      word.paragraph('Zoë &amp; 李 stand watch &lt;b&gt;.'),
      word.table([
        ['Watch', 'Hours'],
        ['First', '4'],
      ]),
    ];
    expect(await run(file('a.docx', docx(body)))).toMatchObject({
      title: 'Crew',
      text: 'Crew\n\nZoë & 李 stand watch <b>.\n\nWatch | Hours\nFirst | 4',
    });
    expect((await run(file('a.docx', docx(body, 'Roster')))).title).toBe('Roster');
  });

  test('an xlsx gives each sheet, with dates, results of formulas and empty cells', async () => {
    const bytes = xlsx({
      Stock: [
        ['Part', 'Count', 'Checked'],
        ['Rope', null, { serial: 45_292 }],
        ['Tar', { type: 'n', xml: '<f>0.1+0.2</f><v>0.30000000000000004</v>' }],
      ],
      Blank: [],
      Trend: 'chart',
      Notes: [[{ type: 'inlineStr', xml: '<is><t>Order more</t></is>' }, 4006381333931]],
    });
    expect(await run(file('Stores.xlsx', bytes))).toMatchObject({
      title: 'Stores',
      text: 'Stock\n\nPart | Count | Checked\nRope |  | 2024-01-01\nTar | 0.3\n\nNotes\n\nOrder more | 4006381333931',
    });
  });

  test('a pptx gives its slides as shown, with notes and without slide numbers', async () => {
    const bytes = pptx([
      { title: 'Refit', body: ['New mast', 'New keel'], notes: 'Mention the budget.' },
      { title: 'Dates', body: ['May'] },
    ]);
    expect(await run(file('a.pptx', bytes))).toMatchObject({
      title: 'Refit',
      text: 'Refit\n\nNew mast\nNew keel\n\nMention the budget.\n\nDates\n\nMay',
    });
  });
});

describe('files as people save them', () => {
  const samples = {
    'a.txt': 'Crème brûlée\nfor two.\n\nServe cold.\n',
    'a.md': '---\ntitle: Crème\n---\n# Brûlée\n\nFor two.\n\n- cream\n- sugar\n',
    'a.html': '<meta charset="utf-8">\n<title>Crème</title>\n<pre>Brûlée\nfor two.</pre>\n',
  };
  const savings: Record<string, (text: string) => string | Buffer> = {
    'a byte-order mark': (text) => `\uFEFF${text}`,
    CRLF: (text) => text.replaceAll('\n', '\r\n'),
    CR: (text) => text.replaceAll('\n', '\r'),
    'UTF-16LE': (text) => Buffer.from(`\uFEFF${text}`, 'utf16le'),
    'UTF-16BE': (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16(),
    'decomposed accents': (text) => text.normalize('NFD'),
    'trailing spaces': (text) => text.replaceAll('\n', ' \n'),
    'blank lines around it': (text) => `\n\n${text}\n\n`,
    'no last line break': (text) => text.trimEnd(),
  };

  test.each(Object.entries(savings))(
    'with %s, a file indexes like a clean one',
    async (_, save) => {
      for (const [path, text] of Object.entries(samples)) {
        const clean = await run(file(path, text));
        expect(clean.text).toMatch(/brûlée/i);
        expect((await run(file(path, save(text)))).contentHash).toBe(clean.contentHash);
      }
    },
  );

  test('a declared charset is honoured, the header before the page', async () => {
    const privet = Buffer.from('cff0e8e2e5f2', 'hex');
    const page = (charset: string) =>
      Buffer.concat([Buffer.from(`<meta charset="${charset}"><p>`), privet]);
    const header = { mediaType: 'text/html; charset="windows-1251"' };
    expect((await run(file('a.html', page('windows-1251')))).text).toBe('Привет');
    expect((await run(file('a', page('iso-8859-1'), header))).text).toBe('Привет');
  });

  test('a named encoding decides for text that is not UTF-8', async () => {
    const legacy = file('a.txt', Buffer.from('43728f6d65', 'hex'));
    const named = open({ parse: { encoding: 'macintosh' } });
    expect((await named.run(legacy)).text).toBe('Crème');
    expect((await named.run(file('a.txt', 'Crème'))).text).toBe('Crème');
    await expect(open({ parse: { encoding: 'ansi' } }).pipeline.describe()).rejects.toThrow(
      /unknown encoding, "ansi"/,
    );
  });
});
