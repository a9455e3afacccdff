import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { folderWith } from './folder';
import * as fs from 'node:fs';

type Folder = Awaited<ReturnType<typeof folderWith>>;

describe('scope', () => {
  const paths = [
    '.git/a.md',
    '.hidden.md',
    'A.PDF',
    'a.md',
    'docs/b.md',
    'docs/drafts/c.md',
    'docs/~$b.docx',
    'drafts/line\nbreak.md',
    'logo.svg',
    'Été/d.txt'.normalize('NFD'),
  ];
  const [git, , pdf, a, b, c, , draft, logo, summer] = paths;

  test.each([
    [{}, [pdf, a, b, c, draft, summer]],
    [{ include: ['*.md', '*.pdf'] }, [pdf, a]],
    [{ include: ['./DOCS/**/*.md', 'logo.svg'] }, [b, c, logo]],
    [{ include: ['{docs,drafts}/*'] }, [b, draft]],
    [{ include: ['.git/**'] }, [git]],
    [{ include: ['été/'] }, [summer]],
    [{ exclude: ['drafts/**'] }, [pdf, a, b, c, summer]],
    [{ exclude: ['**/drafts', 'Été/'] }, [pdf, a, b]],
    [{ include: ['**/*.md'], exclude: ['docs'] }, [a, draft]],
  ])('with %j, listing and reading agree on the files', async (settings, wanted) => {
    const { list, statuses } = await folderWith(paths, settings);
    expect((await list()).keys).toEqual(wanted.sort());
    expect(await statuses(...paths)).toEqual(
      paths.map((path) => (wanted.includes(path) ? 'found' : 'gone')),
    );
  });

  test('a name with accents, spaces and signs gives a URL that leads to the file', async () => {
    const name = 'Über uns/100% #1?.md'.normalize('NFD');
    const { read, at } = await folderWith([name]);
    const [{ content }] = await read(name);
    expect(fileURLToPath(content.url)).toBe(at(name));
    expect(content.metadata).toEqual({ path: name.normalize() });
  });

  test('check warns when nothing matches', async () => {
    const { source } = await folderWith(['docs/a.md'], { include: ['*.md'] });
    expect(await source.check()).toMatchObject([{ level: 'warning', code: 'NO_FILES' }]);
  });
});

describe('links and special files', () => {
  test('no link or key leads out of the folder, and no link to a folder is followed', async () => {
    const { at, list, read, statuses } = await folderWith(['docs/a.md', '../share2/secret.md']);
    const barred = {
      'out.md': '../share2/secret.md',
      'absolute.md': at('../share2/secret.md'),
      'chain.md': 'out.md',
      'dangling.md': 'nothing.md',
      'loop.md': 'loop.md',
      'folder.md': 'docs',
      outside: '../share2',
      self: '.',
    };
    for (const [name, target] of Object.entries(barred)) fs.symlinkSync(target, at(name));
    fs.symlinkSync('docs/a.md', at('in.md'));

    expect(await list()).toMatchObject({ keys: ['docs/a.md', 'in.md'], gaps: [] });
    expect(String((await read('in.md'))[0].content.bytes)).toBe('docs/a.md');
    const keys = [
      ...Object.keys(barred),
      ...['outside/secret.md', 'self/in.md', '../share2/secret.md', at('../share2/secret.md')],
    ];
    expect(await statuses(...keys)).toEqual(keys.map(() => 'gone'));
  });

  test('the folder itself may be a link', async () => {
    const { at, list, statuses } = await folderWith(['a.md'], { path: 'current' });
    fs.symlinkSync('share', at('../current'));
    expect((await list()).keys).toEqual(['a.md']);
    expect(await statuses('a.md')).toEqual(['found']);
  });

  test('a pipe is neither listed nor waited for', async () => {
    const { at, list, statuses } = await folderWith([]);
    execFileSync('mkfifo', [at('pipe.txt')]);
    expect((await list()).keys).toEqual([]);
    expect(await statuses('pipe.txt')).toEqual(['gone']);
  });
});

describe('versions', () => {
  test('a file dated 2001 is listed, and an edit that keeps size and date is noticed', async () => {
    const { at, write, list, source, target, read } = await folderWith([]);
    const save = (text: string) => {
      write('a.md', text);
      fs.utimesSync(at('a.md'), new Date('2001-01-01'), new Date('2001-01-01'));
    };
    const readSince = (knownVersion: string) =>
      source.read(target, [{ key: 'a.md', knownVersion }]);
    save('old');
    const [{ version }] = await read('a.md');
    expect((await list()).items).toEqual([{ key: 'a.md', version, size: 3 }]);
    expect(await readSince(version)).toMatchObject([{ status: 'unchanged' }]);
    save('new');
    expect((await list()).items[0]!.version).not.toBe(version);
    expect(await readSince(version)).toMatchObject([{ content: { bytes: Buffer.from('new') } }]);
  });
});

describe('a large folder', () => {
  const paths = Array.from({ length: 8100 }, (_, n) => `${n}.txt`);
  let folder: Folder;
  beforeAll(async () => void (folder = await folderWith(paths)));

  test('is listed in pages, with the versions that reading gives', async () => {
    const { all, items, keys } = await folder.list();
    expect(keys).toEqual(paths.toSorted());
    expect(Math.max(...all.map((page) => page.items.length))).toBe(2000);
    const sample = items.filter((_, n) => n % 50 === 0);
    const results = await folder.read(...sample.map(({ key }) => key));
    expect(
      results.map(({ key, version, content }) => ({ key, version, size: content.bytes.length })),
    ).toEqual(sample);
  });

  test('that is replaced during a listing does not give a complete one', async () => {
    const listing = async () => {
      for await (const page of folder.pages()) {
        if (page.items.length === 0 || fs.existsSync(folder.at('../old'))) continue;
        fs.renameSync(folder.at(''), folder.at('../old'));
        fs.mkdirSync(folder.at(''));
      }
    };
    await expect(listing()).rejects.toMatchObject({ code: 'FOLDER_REPLACED' });
  });
});

describe('failures', () => {
  function unprivileged(folder: Folder, locked: string, keys: string[] = []) {
    const { config, context } = folder;
    const input = JSON.stringify({ config, baseDir: context.baseDir, keys });
    fs.chmodSync(folder.at(locked), 0);
    try {
      const args = [require.resolve('./unprivileged.js'), input];
      return JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8' }));
    } finally {
      fs.chmodSync(folder.at(locked), 0o755);
    }
  }

  test('an unreadable subfolder is a gap, and its files are not gone', async () => {
    const folder = await folderWith(['a.md', 'locked/b.md']);
    expect(unprivileged(folder, 'locked', ['a.md', 'locked/b.md'])).toMatchObject({
      findings: [{ level: 'warning', code: 'SUBFOLDER_UNREADABLE' }],
      pages: [{ items: [{ key: 'a.md' }], gaps: [expect.stringMatching(/locked\/.*EACCES/)] }],
      results: [{ status: 'found' }, { status: 'failed' }],
    });
  });

  test('an unreadable subfolder that is excluded is no gap', async () => {
    const folder = await folderWith(['a.md', 'locked/b.md'], { exclude: ['locked/**'] });
    expect(unprivileged(folder, 'locked').pages).toEqual([{ items: [expect.anything()] }]);
  });

  test('an unreadable file is listed, and has closed to us', async () => {
    const folder = await folderWith(['a.md']);
    expect(unprivileged(folder, 'a.md', ['a.md'])).toMatchObject({
      pages: [{ items: [{ key: 'a.md' }] }],
      results: [{ status: 'gone', reason: expect.stringContaining('EACCES') }],
    });
  });

  test('an unreadable folder is an error', async () => {
    expect(unprivileged(await folderWith(['a.md']), '')).toEqual({ code: 'FOLDER_UNREADABLE' });
  });

  test.each(['nowhere', 'share/a.md'])(
    'a path of %s is an error, not an empty folder',
    async (path) => {
      const { source, list, read } = await folderWith(['a.md'], { path });
      const missing = { code: 'FOLDER_MISSING', message: expect.stringContaining(path) };
      expect(await source.check()).toMatchObject([{ level: 'error', ...missing }]);
      await expect(list()).rejects.toMatchObject(missing);
      await expect(read('a.md')).rejects.toMatchObject(missing);
    },
  );

  test('an oversized file is refused before it is read, and the rest are read', async () => {
    const { at, list, read } = await folderWith(['a.md', 'huge.pdf']);
    // Sparse, and larger than any Buffer of Node 20.
    fs.truncateSync(at('huge.pdf'), 5e9);
    expect((await list()).keys).toEqual(['a.md', 'huge.pdf']);
    expect(await read('huge.pdf', 'a.md')).toMatchObject([
      { status: 'failed', reason: expect.stringMatching(/5000000000 bytes.*source\.maxSize/) },
      { status: 'found' },
    ]);
  });

  test('a name that is not UTF-8 is reported, and does not pass for a deletion', async () => {
    const { at, list, read } = await folderWith([]);
    const latin1 = (name: string) =>
      Buffer.concat([Buffer.from(at('/')), Buffer.from(name, 'latin1')]);
    fs.writeFileSync(latin1('café.txt'), 'Text');
    fs.mkdirSync(latin1('été'));
    const { keys, gaps } = await list();
    const reason = expect.stringContaining('not valid UTF-8');
    expect(gaps).toEqual([reason]);
    expect(await read(...keys)).toMatchObject([{ status: 'failed', reason }]);
  });
});
