import { execFileSync } from 'node:child_process';
import { openCompound } from '../../src/pipeline/formats/office/compound';
import { eventually } from '../support/eventually';
import { docx, docxParts, pdf, pptx, word, xlsx, zip } from './documents';
import { failure, file, open } from './harness';

const { run, runAll } = open();
const good = file('good.docx', docx([word.paragraph('Still here.')]));
const paragraphs = (count: number) => new Array<string>(count).fill(word.paragraph('Row'));
/** Small as a file, but takes seconds and much memory to parse. */
const heavy = file('heavy.docx', docx(paragraphs(300_000)));

/** The parser processes that this test file started. */
function parserIds(): number[] {
  const lines = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,args='], { encoding: 'utf8' });
  return lines.split('\n').flatMap((line) => {
    const [id, parent] = line.trim().split(/\s+/).map(Number);
    return parent === process.pid && line.includes('parser-main') ? [id!] : [];
  });
}

describe('a damaged file fails with its cause, and its neighbours do not', () => {
  const writers = {
    pdf: () => pdf([['Text']]),
    docx: () => docx([word.paragraph('Text')]),
    xlsx: () => xlsx({ Sheet: [['Text']] }),
    pptx: () => pptx([{ title: 'Text', body: [] }]),
  };

  test.each(Object.entries(writers))(
    '%s: cut short, empty or another format',
    async (format, write) => {
      const whole = await write();
      const damaged = [
        whole.subarray(0, whole.length / 2),
        '',
        'Plain text',
        zip({ 'a.txt': 'A' }),
      ];
      const results = await runAll([...damaged, whole].map((bytes) => file(`a.${format}`, bytes)));
      expect(results.pop().text).toContain('Text');
      expect(results).toEqual(
        damaged.map(() => failure(RegExp(`^the ${format} file is corrupt: .`))),
      );
    },
  );

  test('a changed byte in an Office file is caught by its checksum', async () => {
    const bytes = zip(docxParts([word.paragraph('Pay 100')]), 0);
    bytes.write('9', bytes.indexOf('100'));
    expect(await run(file('a.docx', bytes))).toEqual(failure(/document\.xml fails its checksum/));
  });

  test('a PDF with one damaged page is not indexed as what is left of it', async () => {
    const bytes = await pdf([['First page'], ['Second page']]);
    const start = bytes.lastIndexOf('stream\n', bytes.lastIndexOf('endstream') - 1) + 7;
    bytes.fill(0xff, start + 2, start + 30);
    expect(await run(file('a.pdf', bytes))).toEqual(failure(/pdf file is corrupt/));
  });

  const office = Buffer.concat([
    Buffer.from('d0cf11e0a1b11ae1', 'hex'),
    Buffer.from('EncryptedPackage', 'utf16le'),
  ]);

  test('an encrypted file is called encrypted', async () => {
    const files = ['docx', 'xlsx', 'pptx'].map((format) => file(`a.${format}`, office));
    files.push(file('a.pdf', await pdf([['Text']], { locked: true })));
    expect(await runAll(files)).toEqual(
      files.map(() => ({ ...failure(/encrypted; save a copy/), closed: true })),
    );
  });

  test('an encrypted file is refused wherever in memory its bytes start', async () => {
    const bytes = Buffer.concat([Buffer.alloc(1), office]).subarray(1);
    expect(() => openCompound(bytes)).toThrow(/encrypted; save/);
  });

  test('a binary file is not taken for text', async () => {
    const program = Buffer.from('7f454c4602010100', 'hex');
    expect(await run(file('a.bin', program))).toEqual(failure(/not supported.*binary/));
  });
});

describe('limits', () => {
  const bomb = zip({ ...docxParts([]), 'word/filler.bin': new Uint8Array(3e6) });

  test('a zip bomb is refused, also when it lies about its size', async () => {
    const limited = open({ parse: { maxUnpacked: '1MB' } });
    expect(await limited.run(file('a.docx', bomb))).toEqual(failure(/zip bomb.*maxUnpacked/));
    const liar = Buffer.from(bomb);
    liar.writeUInt32LE(10, liar.lastIndexOf('PK\x01\x02') + 24);
    expect(await limited.run(file('a.docx', liar))).toEqual(failure(/corrupt: too many bytes/));
  });

  test('text at maxCharacters passes, and one more character is refused', async () => {
    const limited = open({ parse: { maxCharacters: 10 } });
    expect((await limited.run(file('a.txt', '0123456789'))).status).toBe('finished');
    expect(await limited.run(file('a.txt', '0123456789a'))).toEqual(failure(/11.*maxCharacters/));
  });

  test('more chunks than maxCount are refused', async () => {
    const limited = open({ chunk: { maxCount: 2 } });
    expect((await limited.run(file('a.md', '# A\na\n# B\nb'))).chunks).toHaveLength(2);
    expect(await limited.run(file('a.md', '# A\na\n# B\nb\n# C\nc'))).toEqual(failure(/maxCount/));
  });

  test('HTML that nests without end is refused', async () => {
    expect(await run(file('a.html', '<div>'.repeat(40_000)))).toEqual(failure(/nests more than/));
  });

  test('a parse past the time limit is ended', async () => {
    const before = parserIds();
    const limited = open({ parse: { timeout: '200ms', maxMemory: '4GiB' } });
    expect(await limited.run(heavy)).toEqual(failure(/pipeline\.parse\.timeout, 200ms/));
    expect(parserIds()).toEqual(before);
  });

  test('a parse past the memory limit is ended, and the next document parses', async () => {
    const limited = open({ parse: { maxMemory: '256MiB', timeout: '100s' } });
    expect(await limited.run(heavy)).toEqual(failure(/pipeline\.parse\.maxMemory, 256MiB/));
    expect((await limited.run(good)).text).toBe('Still here.');
  });
});

test('a batch of small files lets other work run before it ends', async () => {
  const { pipeline } = open();
  const page = file('a.md', '- item\n'.repeat(4000));
  await pipeline.project(page);
  let done = 0;
  const batch = Array.from({ length: 40 }, () => pipeline.project(page).then(() => done++));
  await new Promise(setImmediate);
  expect(done).toBeLessThan(batch.length);
  await Promise.all(batch);
});

describe('parser processes', () => {
  async function started() {
    const before = parserIds();
    const opened = open({ parse: { maxMemory: '4GiB' } });
    await opened.run(good);
    const [id] = parserIds().filter((it) => !before.includes(it));
    expect(id).toBeDefined();
    return { ...opened, id: id! };
  }

  test('one that is killed costs its document only, and none outlives close', async () => {
    const before = parserIds();
    const { run, pipeline, id } = await started();
    const result = run(heavy);
    await new Promise(setImmediate);
    process.kill(id, 'SIGKILL');
    expect(await result).toEqual(failure(/parser ended with SIGKILL/));
    expect((await run(good)).text).toBe('Still here.');
    await pipeline.close();
    expect(parserIds()).toEqual(before);
  });

  test('an abort ends the parse, and is not blamed on the document', async () => {
    const { run, context, id } = await started();
    const result = run(heavy);
    await new Promise(setImmediate);
    context.abort(new Error('paused'));
    await expect(result).rejects.toThrow('paused');
    await eventually(() => !parserIds().includes(id));
  });
});
