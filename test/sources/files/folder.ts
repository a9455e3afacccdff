import { chmodSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { filesSource } from '../../../src/sources/files/config';
import type { ListedItem, ListPage } from '../../../src/model/source';
import { openFilesSource } from '../../../src/sources/files';
import { adapterContext } from '../../support/adapter-context';

const made: string[] = [];
afterAll(() => made.forEach((path) => rmSync(path, { recursive: true })));

/** A folder named `share` in which each file holds its own path, and a source over it. */
export async function folderWith(paths: string[], settings = {}) {
  const baseDir = mkdtempSync(join(tmpdir(), 'keelsync-files-'));
  made.push(baseDir);
  chmodSync(baseDir, 0o755);
  const at = (path: string) => join(baseDir, 'share', path);
  const write = (path: string, text = path) => {
    mkdirSync(dirname(at(path)), { recursive: true });
    writeFileSync(at(path), text);
  };
  mkdirSync(at(''));
  paths.forEach((path) => write(path));

  const config = filesSource.parse({ kind: 'files', path: 'share', ...settings });
  const context = adapterContext({ baseDir });
  const source = openFilesSource(config, context);
  const target = (await source.targets())[0]!;
  const pages = () => source.list(target, { versions: true });

  async function list() {
    const all: ListPage[] = [];
    for await (const page of pages()) all.push(page);
    const items: ListedItem[] = all.flatMap((page) => page.items);
    const keys = items.map(({ key }) => key).sort();
    return { all, items, keys, gaps: all.flatMap((page) => page.gaps ?? []) };
  }
  const read = (...keys: string[]): Promise<any[]> =>
    source.read(
      target,
      keys.map((key) => ({ key })),
    );
  const statuses = async (...keys: string[]) => (await read(...keys)).map(({ status }) => status);
  return { at, write, config, context, source, target, pages, list, read, statuses };
}
