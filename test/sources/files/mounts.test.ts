import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openMounts } from '../../../src/sources/files/mounts';

function memoryWith(...prefixes: string[]) {
  const shelf = new Map(prefixes.map((prefix) => [prefix, '']));
  const memory: any = {
    page: async () => new Map(shelf),
    put: async (_: string, entries: Map<string, string>) =>
      entries.forEach((value, key) => shelf.set(key, value)),
    delete: async (_: string, keys: string[]) => keys.forEach((key) => shelf.delete(key)),
  };
  return { shelf, memory };
}

test('a subfolder on another device is remembered as a mount point', async () => {
  const { shelf, memory } = memoryWith();
  expect(await (await openMounts('/', memory)).see('dev/')).toBeUndefined();
  expect([...shelf.keys()]).toEqual(['dev/']);
});

test('a former mount point is a gap while it is bare, and an ordinary folder once it has files', async () => {
  const root = mkdtempSync(join(tmpdir(), 'mounts-'));
  mkdirSync(join(root, 'share'));
  const { shelf, memory } = memoryWith('share/');
  const mounts = await openMounts(root, memory);
  expect(await mounts.see('share/')).toMatch(/was a mount point/);
  await expect(mounts.confirm(['share/a.md'])).rejects.toMatchObject({ code: 'FOLDER_UNMOUNTED' });

  writeFileSync(join(root, 'share', 'moved.md'), '');
  expect(await mounts.see('share/')).toBeUndefined();
  expect(shelf.size).toBe(0);
});
