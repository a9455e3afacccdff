import { extensionOf } from '../../formats/index';
import { opendir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../model/errors';
import type { ListedItem, ListPage } from '../../model/source';
import { folderError, isAbsent, locate, type Measure, versionOf } from './folder';
import { type Measurer, openMeasurer } from './measure';
import type { Mounts } from './mounts';
import type { Scope } from '../paths/scope';

const PAGE_SIZE = 2000;

export interface Listing {
  root: string;
  scope: Scope;
  maxBytes: number;
  versions: boolean;
  mounts?: Mounts;
  signal: AbortSignal;
}

interface Names {
  files: string[];
  links: string[];
  gaps: string[];
  skipped: string[];
}

const noNames = (): Names => ({ files: [], links: [], gaps: [], skipped: [] });

/** Holds one open folder for each level and one page of names, however large a folder is. */
async function* walk({ root, scope, mounts, signal }: Listing): AsyncGenerator<Names> {
  let names = noNames();

  async function* visit(prefix: string): AsyncGenerator<Names> {
    signal.throwIfAborted();
    try {
      const gap = prefix !== '' && (await mounts?.see(prefix));
      if (gap) names.gaps.push(gap);
      const folder = await opendir(join(root, prefix), { bufferSize: 512 });
      try {
        for (let entry = await folder.read(); entry; entry = await folder.read()) {
          const path = prefix + entry.name;
          if (entry.isDirectory()) {
            if (scope.enters(path, entry.name)) yield* visit(`${path}/`);
          } else if (scope.takes(path, entry.name)) {
            if (entry.isFile()) names.files.push(path);
            else if (entry.isSymbolicLink()) names.links.push(path);
          } else if (entry.isFile() && scope.skips(path, entry.name))
            names.skipped.push(extensionOf(entry.name));
          if (
            names.files.length + names.links.length + names.gaps.length + names.skipped.length >=
            PAGE_SIZE
          ) {
            yield names;
            names = noNames();
            signal.throwIfAborted();
          }
        }
      } finally {
        await folder.close();
      }
    } catch (error) {
      signal.throwIfAborted();
      if (prefix === '') throw folderError(root, error);
      // A subfolder that has just vanished is a gap too: it may have moved to a part already listed.
      const misnamed = isAbsent(error) && prefix.includes('\uFFFD');
      const cause = misnamed ? 'its name is not valid UTF-8; rename it' : messageOf(error);
      names.gaps.push(`the subfolder ${prefix} cannot be listed: ${cause}`);
    }
  }

  yield* visit('');
  yield names;
}

function itemOf(key: string, stats: Measure, maxBytes: number): ListedItem {
  return { key, version: versionOf(stats), size: stats.size > maxBytes ? 0 : stats.size };
}

async function describeLink(listing: Listing, key: string): Promise<ListedItem[]> {
  try {
    const path = await locate(listing, key);
    const stats = path === null ? null : await stat(path);
    return stats?.isFile() ? [itemOf(key, stats, listing.maxBytes)] : [];
  } catch (error) {
    return isAbsent(error) ? [] : [{ key }];
  }
}

async function pageOf(listing: Listing, measurer: Measurer, names: Names): Promise<ListPage> {
  const { files, links, gaps, skipped } = names;
  const measures = listing.versions ? await measurer.measure(files) : [];
  const items = files.map((key, index): ListedItem => {
    const measure = measures[index];
    // Without a version the file is read, and the read finds out what is wrong with it.
    return measure ? itemOf(key, measure, listing.maxBytes) : { key };
  });
  items.push(...(await Promise.all(links.map((key) => describeLink(listing, key)))).flat());
  return { items, ...(gaps.length > 0 && { gaps }), ...(skipped.length > 0 && { skipped }) };
}

/** Measures the next page while the caller works on this one. */
export async function* listFiles(listing: Listing): AsyncGenerator<ListPage> {
  const measurer = openMeasurer(listing.root, listing.signal);
  let ahead: Promise<ListPage> | undefined;
  try {
    for await (const names of walk(listing)) {
      const page = await ahead;
      ahead = pageOf(listing, measurer, names);
      // Its failure surfaces where it is awaited, unless the caller has left by then.
      ahead.catch(() => {});
      if (page) yield page;
    }
    if (ahead) yield await ahead;
  } finally {
    measurer.close();
  }
}
