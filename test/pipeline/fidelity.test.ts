import { utils, write } from '@e965/xlsx';
import iconv from 'iconv-lite';
import { docxParts, word, zip } from './documents';
import { failure, file, open } from './harness';
import { workbook } from './old-documents';

const { run } = open();
const textOf = async (name: string, data: string | Uint8Array) =>
  (await run(file(name, data))).text;
const SCHEMAS = 'http://schemas.openxmlformats.org';

describe('Word', () => {
  test('list items have the numbers that Word shows, across other paragraphs and levels', async () => {
    const item = (text: string, level = 0, list = 1) =>
      `<w:p><w:pPr><w:numPr><w:ilvl w:val="${level}"/><w:numId w:val="${list}"/></w:numPr></w:pPr><w:r><w:t>${text}</w:t></w:r></w:p>`;
    const rule = (level: number, format: string, text: string) =>
      `<w:lvl w:ilvl="${level}"><w:start w:val="1"/><w:numFmt w:val="${format}"/><w:lvlText w:val="${text}"/></w:lvl>`;
    const bytes = zip({
      ...docxParts([
        item('Call'),
        word.paragraph('Wait.'),
        item('Moor'),
        item('Bow', 1),
        item('Stern', 1),
        item('Pay'),
        item('Anew', 0, 2),
      ]),
      'word/numbering.xml': `<w:numbering><w:abstractNum w:abstractNumId="0">${rule(0, 'decimal', '%1.')}${rule(1, 'lowerRoman', '%1(%2)')}</w:abstractNum>
        <w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>
        <w:num w:numId="2"><w:abstractNumId w:val="0"/><w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num></w:numbering>`,
    });
    expect((await textOf('a.docx', bytes)).split('\n\n')).toEqual([
      '1. Call',
      'Wait.',
      '2. Moor',
      '2(i) Bow',
      '2(ii) Stern',
      '3. Pay',
      '1. Anew',
    ]);
  });

  test.each([
    ['chunk.html', '<p>Merged &amp; found</p>'],
    ['chunk.rtf', '{\\rtf1 Merged & found}'],
  ])('an altChunk in %s is read in its place', async (name, content) => {
    const chunk = `<w:altChunk xmlns:r="${SCHEMAS}/officeDocument/2006/relationships" r:id="c"/>`;
    const bytes = zip({
      ...docxParts([word.paragraph('Before'), chunk, word.paragraph('After')]),
      'word/_rels/document.xml.rels': `<Relationships xmlns="${SCHEMAS}/package/2006/relationships"><Relationship Id="c" Type="aFChunk" Target="/word/${name}"/></Relationships>`,
      [`word/${name}`]: content,
    });
    expect(await textOf('a.docx', bytes)).toBe('Before\n\nMerged & found\n\nAfter');
  });
});

describe('Excel', () => {
  test.each(['xlsx', 'xls'] as const)('cells of an %s file are as shown', async (kind) => {
    const cells = [
      [1.5625, '[h]:mm'],
      [2134, '00000'],
      [0.15, '0%'],
    ].map(([v, z]) => ({ t: 'n', v, z }));
    expect(await textOf(`a.${kind}`, workbook(kind, [cells]))).toBe('Stock\n\n37:30 | 02134 | 15%');
  });

  test('one stray cell in the last corner is indexed with the rest', async () => {
    const { unzipSync, strFromU8 } = await import('fflate');
    const parts = unzipSync(
      write(utils.book_new(utils.aoa_to_sheet([['Rope', 'Tar'], ['Stray']]), 'Stock'), {
        type: 'buffer',
      }),
    );
    const sheet = strFromU8(parts['xl/worksheets/sheet1.xml'])
      .replace('r="2"', 'r="1048576"')
      .replace(/"A2"/, '"XFD1048576"')
      .replace(':B2', ':XFD1048576');
    expect(await textOf('a.xlsx', zip({ ...parts, 'xl/worksheets/sheet1.xml': sheet }))).toBe(
      'Stock\n\nRope | Tar\n |  | Stray',
    );
  });
});

test.each([
  ['a.txt', 'windows-1252', 'Crème'],
  ['a.txt', 'windows-1252', 'Größe, “naïve” café: 5 €'],
  ['a.csv', 'windows-1252', 'Name;Ort\nMüller;Köln\nPeña;São Paulo'],
  [
    'a.txt',
    'windows-1251',
    'Порт закрывается, когда ветер становится слишком сильным для небольших судов.',
  ],
  ['a.txt', 'shift_jis', '風が強いときは、港を閉鎖します。小さな船は朝まで待ってください。'],
])('%s saved as %s is read with no setting: %s', async (name, encoding, text) => {
  expect(await textOf(name, iconv.encode(text, encoding))).toBe(text);
});

test('TOML front matter gives properties, and is not text', async () => {
  expect(
    await run(
      file('a.md', '+++\ntitle = "Tides"\ndate = 2024-01-02T03:04:05Z\ndraft = false\n+++\nBody.'),
    ),
  ).toMatchObject({
    title: 'Tides',
    text: 'Body.',
    metadata: { created: '2024-01-02T03:04:05.000Z' },
  });
});

describe('HTML', () => {
  test('cells that span rows and columns leave the others under their headers', async () => {
    const html =
      '<table><tr><th>Port<th>Berth<th>Fee<tr><td rowspan=2>Oban<td>A<td>5<tr><td>B<td>6<tr><td colspan=2>All<td>11</table>';
    expect(await textOf('a.html', html)).toBe(
      'Port | Berth | Fee\nOban | A | 5\nOban | B | 6\nAll |  | 11',
    );
  });

  test.each([
    [
      'streamed by React',
      '<main><!--$?--><template id="B:0"></template><p>Loading</p><!--/$--></main><div hidden id="S:0"><p>Why?</p><p>Because.</p></div><script>$RC("B:0","S:0")</script>',
    ],
    [
      'that shows only on wide screens',
      '<style>.hidden{display:none}.flex{display:flex}@media(min-width:9em){.md\\:block{display:block}}</style><p>Why?<p class="hidden md:block">Because.<p class="hidden flex">covert',
    ],
    ['in an inactive tab', '<div role=tabpanel>Why?</div><div role=tabpanel hidden>Because.</div>'],
    [
      'in an accordion',
      '<button aria-controls=a aria-expanded=false>Why?</button><div id=a hidden>Because.</div><button>Copy</button>',
    ],
    [
      'in an accordion without roles',
      '<h3><button>Why?</button></h3><div style="display:none">Because.</div>',
    ],
  ])('content %s is indexed', async (_, html) => {
    expect(await textOf('a.html', html)).toBe('Why?\n\nBecause.');
  });

  test.each([
    '<noscript>You need to enable JavaScript to run this app.</noscript><div id=root></div>',
    '<nav>Home</nav><div id=app></div>',
    '<div>Loading…</div>',
  ])('a shell for scripts is refused with that cause: %s', async (body) => {
    expect(
      await run(file('a.html', `<title>App</title>${body}<script src=a.js></script>`)),
    ).toEqual(failure(/until JavaScript runs/));
  });

  test('headings that follow each other keep their own anchors', async () => {
    const { chunks } = await run(file('a.html', '<h2 id=a>First</h2><h2 id=b>Second</h2>'));
    expect(chunks.map(({ anchor }: any) => anchor)).toEqual(['a', 'b']);
  });

  test('a chunk has its path of headings and its anchor', async () => {
    const html =
      '<html lang=de><h1>Port</h1><p>a<h2 id=fees>Fees</h2><p>b<h3><a name=day></a>Day</h3><p>c<section id=map><h2>Map</h2><p>d</section>';
    const { chunks, metadata } = await run(file('a.html', html));
    expect(metadata.language).toBe('de');
    expect(chunks.map(({ headings, anchor }: any) => [headings.join('/'), anchor])).toEqual([
      ['Port', undefined],
      ['Port/Fees', 'fees'],
      ['Port/Fees/Day', 'day'],
      ['Port/Map', 'map'],
    ]);
  });
});
