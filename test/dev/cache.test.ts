import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { cached, runInstaller } from '../../src/dev/cache';
import { installPrograms } from '../../src/dev/conda';

const entry = { title: 'Sample', recipe: ['sample=1'] };
const progress = { report() {} };
const environment = process.env;
let cache: string;

beforeEach(() => {
  cache = mkdtempSync(join(tmpdir(), 'cache-'));
  process.env = { KEELSYNC_CACHE_DIR: cache };
});

afterEach(() => {
  process.env = environment;
  rmSync(cache, { recursive: true });
});

const writing = (name: string) => async (folder: string) => {
  mkdirSync(folder);
  writeFileSync(join(folder, name), '');
};

test('callers that race install once', async () => {
  const fill = jest.fn(writing('program'));
  const folders = await Promise.all([1, 2, 3].map(() => cached(entry, progress, fill)));
  expect(fill).toHaveBeenCalledTimes(1);
  expect(new Set(folders).size).toBe(1);
});

test('a failed installation shows its output, and is redone from nothing', async () => {
  const installer = { program: '/bin/sh', args: ['-c', 'echo mirror is down; exit 1'] };
  const failing = cached(entry, progress, async (folder) => {
    await writing('half')(folder);
    await runInstaller(installer, 'Check the mirror.', progress);
  });
  await expect(failing).rejects.toMatchObject({
    code: 'DEV_INSTALL_FAILED',
    message: expect.stringContaining('mirror is down'),
  });

  const folder = await cached(entry, progress, writing('whole'));
  expect(readdirSync(folder).sort()).toEqual(['.complete', 'whole']);
});

test('an installer runs on a machine that has no cache yet', async () => {
  process.env.KEELSYNC_CACHE_DIR = join(cache, 'new');
  await runInstaller({ program: '/bin/sh', args: ['-c', 'echo > ran'] }, '', progress);
  expect(readdirSync(join(cache, 'new'))).toContain('ran');
});

test('with no conda program, the error says what to install', async () => {
  await expect(installPrograms(['postgresql'], progress)).rejects.toMatchObject({
    code: 'DEV_CONDA_MISSING',
    remedy: expect.stringMatching(/micromamba.*docker compose/),
  });
});
