import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { chmod, mkdir, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { KeelsyncError } from '../model/errors';
import { isRoot } from './account';
import { type Command, endOfLog, runChild } from './child';
import { tryLock, type Unlock } from './lock';

export interface Progress {
  /** Takes one line for the user at each slow step. */
  report(line: string): void;
  signal?: AbortSignal;
}

export interface CacheEntry {
  /** What is installed, for the user. */
  title: string;
  /** Everything that decides the entry's content. */
  recipe: string[];
}

export function cacheDir(): string {
  const { KEELSYNC_CACHE_DIR, XDG_CACHE_HOME } = process.env;
  if (KEELSYNC_CACHE_DIR) return resolve(KEELSYNC_CACHE_DIR);
  // Root's servers run as `nobody`, who cannot enter root's home.
  if (isRoot()) return '/var/cache/keelsync';
  return join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'keelsync');
}

async function createCacheDir(): Promise<void> {
  if (await mkdir(cacheDir(), { recursive: true })) await chmod(cacheDir(), 0o755);
}

/**
 * Gives the entry's folder, which `fill` creates unless an earlier call finished doing so. A conda
 * environment cannot be moved, so it is filled in place and marked as complete afterwards.
 */
export async function cached(
  { title, recipe }: CacheEntry,
  progress: Progress,
  fill: (folder: string) => Promise<void>,
): Promise<string> {
  const hash = createHash('sha256').update(JSON.stringify(recipe)).digest('hex').slice(0, 8);
  const folder = join(cacheDir(), `${/[\w-]+/.exec(title)?.[0].toLowerCase()}-${hash}`);
  const marker = join(folder, '.complete');
  const isComplete = (): boolean => existsSync(marker);

  const unlock = await lockCacheUnless(isComplete, progress);
  try {
    if (isComplete()) return folder;
    progress.report(`Installing ${title} into ${cacheDir()} (first run only)`);
    await createCacheDir();
    await rm(folder, { recursive: true, force: true });
    await fill(folder);
    await writeFile(marker, recipe.join('\n'));
    return folder;
  } finally {
    unlock?.();
  }
}

/** One lock for all entries, because installers share download folders of their own. */
async function lockCacheUnless(
  isComplete: () => boolean,
  { report, signal }: Progress,
): Promise<Unlock | null> {
  for (let attempt = 0; !isComplete(); attempt += 1) {
    const unlock = await tryLock(cacheDir());
    if (unlock) return unlock;
    if (attempt === 0) report('Waiting for another installation to finish');
    await delay(200, undefined, { signal });
  }
  return null;
}

/** Installers get the user's whole environment, and so their mirrors. */
export async function runInstaller(
  command: Command,
  remedy: string,
  { signal }: Progress,
): Promise<void> {
  const logFile = join(cacheDir(), 'install.log');
  await createCacheDir();
  await rm(logFile, { force: true });
  if (await runChild(command, { cwd: cacheDir(), logFile }, signal)) return;
  throw new KeelsyncError('operator', {
    code: 'DEV_INSTALL_FAILED',
    message: `${command.program} failed:\n${endOfLog(logFile)}`,
    remedy: `${remedy} The whole output is in ${logFile}.`,
  });
}

export function findOnPath(name: string): string | undefined {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .filter((folder) => folder !== '')
    .map((folder) => resolve(folder, name))
    .find((path) => existsSync(path));
}
