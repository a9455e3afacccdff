import { docxParts, pptx, word, xlsx, zip } from './documents';
import { file, open } from './harness';

const { pipeline, run } = open();
afterAll(() => pipeline.close());

const W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"';
const runWith = (properties: string, text: string) =>
  `<w:r><w:rPr>${properties}</w:rPr><w:t>${text}</w:t></w:r>`;

const hiddenInWord = zip({
  ...docxParts([
    `<w:p>${runWith('<w:vanish/>', 'covert')}${runWith('<w:vanish w:val="0"/>', 'plain')}</w:p>`,
    `<w:p>${runWith('<w:rStyle w:val="Aside"/>', 'covert')}</w:p>`,
    word.paragraph('covert', 'Note'),
    word.paragraph('second &amp; last'),
  ]),
  'word/styles.xml': `<w:styles ${W}>
    <w:style w:type="character" w:styleId="Aside"><w:name w:val="Aside"/><w:rPr><w:vanish/></w:rPr></w:style>
    <w:style w:type="paragraph" w:styleId="Note"><w:name w:val="Note"/><w:basedOn w:val="Aside"/></w:style></w:styles>`,
});

test.each([
  [
    'a.html',
    '<p>plain</p><div style="color:red; DISPLAY : none">covert</div><p style="visibility:hidden">covert</p><p>second</p>',
  ],
  [
    'b.html',
    '<style>.x,#y{display:none} .tab{display:none} .tab.on{display:block}</style><p class="a x">covert</p><p id=y>covert</p><p>plain</p><p class=tab>second</p>',
  ],
  [
    'c.html',
    '<body style="display:none"><p>plain</p><div role=tabpanel style="display:none">second</div>',
  ],
  [
    'a.md',
    '# T <!-- covert -->\n\nplain\n\n<!--\ncovert\n\n```\ncovert\n```\n-->\n\n[//]: # (covert)\n\n```\n<!-- second -->\n```',
  ],
  ['b.md', 'plain `<!-- second -->`\n\n<!-- covert, and never closed'],
  ['a.docx', hiddenInWord],
  [
    'a.xlsx',
    xlsx(
      { A: [['plain', 'second']], B: [['covert']], C: [['covert']] },
      { B: 'hidden', C: 'veryHidden' },
    ),
  ],
  [
    'a.pptx',
    pptx([
      { title: 'plain', body: ['second'] },
      { title: 'covert', body: ['covert'], notes: 'covert', hidden: true },
    ]),
  ],
])('what %s hides is left out, and what it shows is kept', async (name, content) => {
  const { json } = await run(file(name, content));
  expect(json).toMatch(/plain.*second/);
  expect(json).not.toContain('covert');
});
