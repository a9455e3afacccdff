import { opendir, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { KeelsyncError } from '../../model/errors';
import type { Memory } from '../../model/memory';
import { isAbsent } from './folder';

// A subfolder whose file system is unmounted is there, and empty, as if its files had been deleted.

const SHELF = 'mounts';
const MAX_MOUNTS = 10_000;

export interface Mounts {
  /** Remembers whether a subfolder is a mount point. Gives the gap if it was one, and is bare now. */
  see(prefix: string): Promise<string | undefined>;
  /** Throws if one of these keys lies below a bare mount point, so that its absence means nothing. */
  confirm(keys: string[]): Promise<void>;
}

async function isMounted(path: string): Promise<boolean> {
  const [own, above] = await Promise.all([stat(path), stat(dirname(path))]);
  return own.dev !== above.dev;
}

async function isEmpty(path: string): Promise<boolean> {
  const folder = await opendir(path);
  try {
    return (await folder.read()) === null;
  } finally {
    await folder.close();
  }
}

const gapAt = (prefix: string): string =>
  `the subfolder ${prefix} was a mount point and is now bare; mount it again, or remove the folder if its files should go`;

export async function openMounts(root: string, memory: Memory | undefined): Promise<Mounts> {
  const known = (await memory?.page(SHELF, '', MAX_MOUNTS)) ?? new Map<string, string>();
  return {
    async see(prefix) {
      const path = join(root, prefix);
      const mounted = await isMounted(path);
      if (mounted === known.has(prefix)) return undefined;
      if (mounted) await memory?.put(SHELF, new Map([[prefix, '']]));
      else if (await isEmpty(path)) return gapAt(prefix);
      else await memory?.delete(SHELF, [prefix]);
      return undefined;
    },

    async confirm(keys) {
      for (const prefix of known.keys()) {
        if (!keys.some((key) => key.startsWith(prefix))) continue;
        const path = join(root, prefix);
        try {
          if ((await isMounted(path)) || !(await isEmpty(path))) continue;
        } catch (error) {
          if (isAbsent(error)) continue;
          throw error;
        }
        throw new KeelsyncError('operator', {
          code: 'FOLDER_UNMOUNTED',
          message: gapAt(prefix),
          remedy: 'Nothing below it was deleted.',
        });
      }
    },
  };
}
