import type { Stats } from 'node:fs';
import { lstat, opendir, realpath, stat, statfs } from 'node:fs/promises';
import { dirname, join, relative, sep } from 'node:path';
import { KeelsyncError, messageOf } from '../../model/errors';
import type { Scope } from '../paths/scope';

export interface Folder {
  /** With every link resolved. */
  root: string;
  identity: string;
}

export type Measure = Pick<Stats, 'size' | 'mtimeMs' | 'ctimeMs'>;

export function codeOf(error: unknown): string {
  return (error as NodeJS.ErrnoException).code ?? '';
}

export function isAbsent(error: unknown): boolean {
  return ['ENOENT', 'ENOTDIR', 'ELOOP'].includes(codeOf(error));
}

/** An edit that restores size and mtime still moves ctime. */
export function versionOf(stats: Measure): string {
  return `${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}`;
}

export function folderError(path: string, error: unknown): KeelsyncError {
  const problem = isAbsent(error)
    ? {
        code: 'FOLDER_MISSING',
        message: `the folder ${path} does not exist, or is not a folder`,
        remedy: 'Correct source.path or mount it. If only some workers have it, set workerGroup.',
      }
    : {
        code: 'FOLDER_UNREADABLE',
        message: `the folder ${path} cannot be read: ${messageOf(error)}`,
        remedy: "Check its mount, and give the worker's user read access.",
      };
  return new KeelsyncError('operator', problem, { cause: error });
}

/**
 * An empty mount point differs from what was mounted on it in file system type or inode. The device
 * number is left out, because it differs between machines that mount the same share.
 */
export async function findFolder(path: string): Promise<Folder> {
  try {
    const root = await realpath(path);
    await (await opendir(root)).close();
    const [{ type }, { ino }] = await Promise.all([statfs(root), stat(root, { bigint: true })]);
    return { root, identity: `file system ${type.toString(16)}, inode ${ino}` };
  } catch (error) {
    throw folderError(path, error);
  }
}

/** Throws unless the folder is still the one that was found, so that an absence can be believed. */
export async function confirmFolder(path: string, folder: Folder): Promise<void> {
  const now = await findFolder(path);
  if (now.identity === folder.identity && now.root === folder.root) return;
  throw new KeelsyncError('transient', {
    code: 'FOLDER_REPLACED',
    message: `the folder ${path} was replaced or unmounted while it was being read`,
    remedy: 'Check its mount. Nothing was deleted, and the next sync reads it again.',
  });
}

/**
 * Where a key's bytes are. Null if a link leads out of the folder or to an excluded file, or if the way to the key passes
 * through a link to a folder, which listings never follow.
 */
export async function locate(
  { root, scope }: { root: string; scope: Scope },
  key: string,
): Promise<string | null> {
  const path = join(root, key);
  const real = await realpath(path);
  if (real === path) return real;
  if (!real.startsWith(join(root, sep))) return null;
  if (scope.excludes(relative(root, real).replaceAll(sep, '/'))) return null;
  if ((await realpath(dirname(path))) !== dirname(path)) return null;
  return (await lstat(path)).isSymbolicLink() ? real : null;
}
