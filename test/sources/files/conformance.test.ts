import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { filesSource } from '../../../src/sources/files/config';
import { openFilesSource } from '../../../src/sources/files';
import { describeSource } from '../../conformance/source';
import { adapterContext } from '../../support/adapter-context';

describeSource(
  'the files source',
  async () => {
    const baseDir = await mkdtemp(join(tmpdir(), 'keelsync-files-'));
    const root = join(baseDir, 'share');
    await mkdir(root);
    const keyOf = (n: number) => `part ${n % 3}/café "${n}".txt`;
    const config = filesSource.parse({ kind: 'files', path: 'share' });
    return {
      open: (signal) => openFilesSource(config, adapterContext({ baseDir, signal })),
      async put(n, text) {
        await mkdir(dirname(join(root, keyOf(n))), { recursive: true });
        await writeFile(join(root, keyOf(n)), text);
        return keyOf(n);
      },
      remove: (n) => rm(join(root, keyOf(n))),
      cutOff: () => rename(root, join(baseDir, 'elsewhere')),
      close: () => rm(baseDir, { recursive: true }),
    };
  },
  { many: 2100 },
);
