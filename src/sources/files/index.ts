// The source for a folder of files.

import { lstat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { AdapterContext } from '../../model/context';
import { hashOf } from '../../model/digest';
import { problemOf } from '../../model/errors';
import type { ReadRequest, ReadResult, Source } from '../../model/source';
import { sizeBytes } from '../../settings/shapes';
import { inScope, scopeOf } from '../paths/scope';
import { whyOutOfScope } from '../paths/wording';
import { namesOf, readerOf } from './accounts';
import type { FilesSourceConfig } from './config';
import { confirmFolder, findFolder } from './folder';
import { listFiles } from './list';
import { openMounts } from './mounts';
import { readFile } from './read';
import { openRules, requireRules, withFolderRules } from './rules';
import { watchFolder } from './watch';

const OPEN_FILES = 32;

export function openFilesSource(config: FilesSourceConfig, context: AdapterContext): Source {
  const { connectorId, signal } = context;
  const path = resolve(context.baseDir, config.path);
  const scope = scopeOf(config);
  const maxBytes = sizeBytes(config.maxSize);
  const ownRules = config.access === true;

  async function readAll(requests: ReadRequest[], contentless: boolean): Promise<ReadResult[]> {
    const folder = await findFolder(path);
    const reading = {
      path,
      baseUrl: config.baseUrl,
      root: folder.root,
      scope,
      maxBytes,
      contentless,
      rules: ownRules && !contentless ? openRules(folder.root) : undefined,
    };
    const results = new Array<ReadResult>(requests.length);
    const queue = requests.entries();
    const drain = async (): Promise<void> => {
      for (const [index, request] of queue) {
        signal.throwIfAborted();
        results[index] = inScope(scope, request.key)
          ? await readFile(reading, request)
          : { key: request.key, status: 'gone' };
      }
    };
    await Promise.all(Array.from({ length: OPEN_FILES }, drain));
    const gone = results.filter(({ key, status }) => status === 'gone' && inScope(scope, key));
    if (results.some(({ status }) => status === 'gone')) await confirmFolder(path, folder);
    if (gone.length > 0)
      await (await openMounts(folder.root, context.memory)).confirm(gone.map(({ key }) => key));

    return results;
  }

  return {
    yields: 'documents',
    batchSize: 500,

    async check() {
      try {
        const { root } = await findFolder(path);
        if (ownRules) await requireRules(root);
        for await (const page of listFiles({ root, scope, maxBytes, versions: false, signal })) {
          const findings = (page.gaps ?? []).slice(0, 10).map((message) => ({
            level: 'warning' as const,
            code: 'SUBFOLDER_UNREADABLE',
            message,
            remedy: 'Give read access or add it to source.exclude. Until then nothing is deleted.',
          }));
          if (page.items.length > 0 || findings.length > 0) return findings;
        }
      } catch (error) {
        return [{ level: 'error', ...problemOf(error) }];
      }
      return [
        {
          level: 'warning',
          code: 'NO_FILES',
          message: `the folder ${path} holds no file to index`,
          remedy: 'Check source.path, include and exclude. "**/*.md" matches at any depth.',
        },
      ];
    },

    async targets() {
      const ids = { prefix: connectorId, parts: 1 };
      // The folder's path is part of each document's URL.
      return [
        { name: connectorId, ids, fingerprint: hashOf(path + (config.baseUrl ?? '')), fields: {} },
      ];
    },

    // A deployment may swap the folder, and a share gets new numbers when it is mounted again.
    fleetingIdentity: true,

    async identity() {
      return (await findFolder(path)).identity;
    },

    async *list(_target, { versions }) {
      const folder = await findFolder(path);
      const mounts = await openMounts(folder.root, context.memory);
      if (ownRules) await requireRules(folder.root);
      const pages = listFiles({ root: folder.root, scope, maxBytes, versions, mounts, signal });
      for await (const page of pages)
        yield ownRules ? await withFolderRules(folder.root, page) : page;
      await confirmFolder(path, folder);
    },

    read: (_target, requests) => readAll(requests, false),
    probe: (_target, keys) =>
      readAll(
        keys.map((key) => ({ key })),
        true,
      ),

    watch: (watching) => watchFolder(path, scope, watching, signal),

    async readerOf(user, groups) {
      const reader = await readerOf(user, groups, signal);
      // A fixed list may spell a principal either way.
      const names = ownRules ? [] : (await namesOf(reader.principals, signal)).values();
      return { ...reader, principals: [...reader.principals, ...names] };
    },

    namesOf: (principals) => namesOf(principals, signal),

    async whyExcluded(_target, key) {
      const exists =
        !key.split('/').includes('..') && (await lstat(join(path, key)).catch(() => null));
      if (!exists) return null;
      if (inScope(scope, key))
        return {
          reason: 'it is no plain file, or is a link to one that is left out',
          remedy: 'Name the file itself, within source.path.',
        };
      return whyOutOfScope(config, scope.excludes(key));
    },

    async close() {},
  };
}
