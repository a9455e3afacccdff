import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openFilesSource } from '../../../src/sources/files';
import { adapterContext } from '../../support/adapter-context';

// Mounting takes privileges, so only the device number is faked.
const mockMounted = new Set<unknown>();
jest.mock('node:fs/promises', () => {
  const real = jest.requireActual('node:fs/promises');
  async function stat(path: string, options?: object) {
    const stats = await real.stat(path, options);
    return mockMounted.has(path.replace(/\/$/, '')) ? Object.assign(stats, { dev: -1 }) : stats;
  }
  return { ...real, stat };
});

test('a share that is unmounted is a gap in the listing, not a deletion', async () => {
  const path = realpathSync(mkdtempSync(join(tmpdir(), 'unmounted-')));
  mkdirSync(join(path, 'share'));
  for (const name of ['a.md', 'share/b.md']) writeFileSync(join(path, name), name);
  const shelf = new Map<string, string>();
  const memory: any = {
    page: async () => new Map(shelf),
    put: async (_: string, entries: Map<string, string>) =>
      entries.forEach((value, key) => shelf.set(key, value)),
  };
  const source = openFilesSource(
    { kind: 'files', path, exclude: [], maxSize: '1MB' },
    { ...adapterContext(), memory },
  );
  async function gaps() {
    const found: string[] = [];
    for await (const page of source.list((await source.targets())[0], { versions: false }))
      found.push(...(page.gaps ?? []));
    return found;
  }

  mockMounted.add(join(path, 'share'));
  expect(await gaps()).toEqual([]);
  mockMounted.clear();
  rmSync(join(path, 'share/b.md'));
  expect(await gaps()).toEqual([expect.stringContaining('share/')]);
});
