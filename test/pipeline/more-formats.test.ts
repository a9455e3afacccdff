import { docx, word, zip } from './documents';
import { failure, file, open } from './harness';
import { doc, eml, msg, ppt, workbook } from './old-documents';

const { run, runAll } = open();

const odf = (kind: string, body: string, styles = '') =>
  zip({
    mimetype: `application/vnd.oasis.opendocument.${kind}`,
    'content.xml': `<office:document-content>${styles}<office:body><office:${kind}>${body}</office:${kind}></office:body></office:document-content>`,
  });
const rows = [
  ['Crème', 'Rope'],
  ['Tar', 4],
];
const table = 'Stock\n\nCrème | Rope\nTar | 4';

const SAMPLES: [name: string, format: string, bytes: string | Buffer, text: string][] = [
  [
    'a.doc',
    'doc',
    doc([
      ['Crème '],
      ['covert', 0x083c],
      ['covert', 0x0800],
      ['\x13 covert \x14for\x15 two.\rCold.\r'],
    ]),
    'Crème for two.\n\nCold.',
  ],
  [
    'a.ppt',
    'ppt',
    ppt(
      [
        { title: 'covert', body: 'covert', hidden: true },
        { title: 'Refit', body: 'Mast\rKeel' },
      ],
      'covert',
    ),
    'Refit\n\nMast\nKeel',
  ],
  ['a.xls', 'xls', workbook('xls', rows), table],
  ['a.xlsm', 'xlsx', workbook('xlsm', rows), table],
  ['a.ods', 'ods', workbook('ods', rows), table],
  [
    'a.odt',
    'odt',
    odf(
      'text',
      '<text:h>Crew</text:h><text:p>One<text:s/>two<text:span text:style-name="T">covert</text:span><office:annotation><text:p>covert</text:p></office:annotation></text:p>',
      '<style:style style:name="T"><style:text-properties text:display="none"/></style:style>',
    ),
    'Crew\n\nOne two',
  ],
  [
    'a.odp',
    'odp',
    odf(
      'presentation',
      '<draw:page><draw:frame presentation:class="title"><text:p>Refit</text:p></draw:frame></draw:page>',
    ),
    'Refit',
  ],
  [
    'a.rtf',
    'rtf',
    String.raw`{\rtf1\ansi{\fonttbl{\f1\fcharset204 Arial;}}{\header covert}Cr\'e8me {\v covert}{\f1\'e4\'e0} \u26446?\par\intbl A\cell B\cell\row\pard End}`,
    'Crème да 李\n\nA | B\n\nEnd',
  ],
  [
    'a.epub',
    'epub',
    zip({
      'META-INF/container.xml': '<container><rootfile full-path="b/c.opf"/></container>',
      'b/c.opf':
        '<package><item id="x" href="x%20y.html"/><item id="z" href="z.html"/><itemref idref="z"/><itemref idref="x"/></package>',
      'b/x y.html': '<p>Second</p>',
      'b/z.html': '<h1>First</h1>',
    }),
    'First\n\nSecond',
  ],
  [
    'a.asciidoc',
    'asciidoc',
    '= Crew\n:ship: Tern\n\n// covert\nOn the {ship}.\n\n////\ncovert\n////\n',
    'Crew\n\nOn the Tern.',
  ],
  [
    'a.xml',
    'xml',
    '<?xml version="1.0"?><!-- covert --><a><b><name>Tern</name><p>A <i>fast</i> boat.</p></b></a>',
    'name: Tern\n\nA fast boat.',
  ],
  [
    'a.json',
    'json',
    '{"id": 12345678901234567890, "crew": [{"name": "Cr\\u00e8me"}]}',
    'id: 12345678901234567890\n\ncrew\nname: Crème',
  ],
  [
    'a.msg',
    'msg',
    msg('Fees', 'See below.', ['f.docx', docx([word.paragraph('Pay 20.')])]),
    'Fees\n\nFrom: Office@example.com\n\nSee below.\n\nf.docx\n\nPay 20.',
  ],
  [
    'a.eml',
    'eml',
    eml('=?utf-8?Q?Cr=C3=A8me?=', 'See below.', { 'f.docx': docx([word.paragraph('Pay 20.')]) }),
    'Crème\n\nFrom: Harbour Office <Office@example.com>\nTo: crew@example.com\n\nSee below.\n\nf.docx\n\nPay 20.',
  ],
];

test.each(SAMPLES)('%s gives what a reader sees', async (name, format, bytes, text) => {
  expect(await run(file(name, bytes))).toMatchObject({ text, metadata: { format } });
});

test.each(SAMPLES.filter(([, format]) => !['asciidoc', 'json'].includes(format)))(
  '%s is known by its bytes under the name of another format',
  async (_, format, bytes, text) => {
    expect(await run(file('export.doc', bytes))).toMatchObject({ text, metadata: { format } });
  },
);

test.each(
  SAMPLES.filter(([, , bytes]) => typeof bytes === 'string').filter(
    ([, format]) => format !== 'rtf',
  ),
)('%s reads the same with a byte-order mark and CRLF', async (name, _, bytes, text) => {
  expect((await run(file(name, `\uFEFF${String(bytes).replaceAll('\n', '\r\n')}`))).text).toBe(
    text,
  );
});

test('a mail has its people and date, without Bcc, and names an attachment that was not read', async () => {
  const mail = file('a.eml', eml('Plan', 'Attached.', { 'plan.dwg': Buffer.from('AC10\0') }));
  const { metadata, json } = await run(mail);
  expect(metadata).toMatchObject({
    from: 'office@example.com',
    to: ['crew@example.com'],
    author: 'Harbour Office',
    date: '2024-01-02T09:00:00.000Z',
    unread: ['plan.dwg: no parser takes it'],
  });
  expect(json).not.toContain('covert');
});

test('an encrypted or cut-off file of an old format is refused with its cause', async () => {
  const files = [file('a.doc', doc([['Text\r']], 0x100)), file('a.rtf', '{\\rtf1 Half of')];
  files.push(file('a.eml', eml('Sealed', '', { 'smime.p7m': Buffer.of(48, 0) })));
  expect(await runAll(files)).toMatchObject([
    failure(/encrypted/),
    failure(/cut short/),
    failure(/encrypted/),
  ]);
});

test('a bomb in an attachment, mails nested 1,000 deep and a vast image are refused, and the next file is read', async () => {
  let [forwarded, multipart] = ['Subject: 0\n\nText', 'Content-Type: text/plain\n\nText'];
  for (let n = 1; n <= 1000; n++) {
    forwarded = `Subject: ${n}\nContent-Type: message/rfc822\n\n${forwarded}`;
    multipart = `Content-Type: multipart/mixed; boundary=b${n}x\n\n--b${n}x\n${multipart}\n--b${n}x--`;
  }
  const files = [
    file('a.eml', eml('Bomb', 'Text', { 'a.odt': zip({ filler: new Uint8Array(3e7) }) })),
    file('b.eml', forwarded),
    file('c.eml', multipart),
    file('d.png', Buffer.from('89504e470d0a1a0a0000000d4948445200007530000075300100000000', 'hex')),
    file('e.eml', eml('Fine', 'Text')),
  ];
  expect(await open({ parse: { maxUnpacked: '20MB' } }).runAll(files)).toMatchObject([
    failure(/zip bomb/),
    failure(/more than 20 deep/),
    failure(/too deeply nested/),
    failure(/30000 by 30000 pixels/),
    { title: 'Fine' },
  ]);
});
