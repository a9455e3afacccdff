import { extensionOf } from '../../formats/index';
import { z } from 'zod';
import { sizeBytes } from '../../settings/shapes';
import { KeelsyncError } from '../../model/errors';
import type { ListedItem, ListPage } from '../../model/source';
import { takesRestricted } from './config';
import type { Batch, Space } from './content';
import { createSurvey, type Entry, isWanted } from './survey';
import { listAttachments } from './v1';
import type { Wiki } from './wiki';

type Kind = Entry['item']['type'];

/** The step, and where in it to go on; null if it has ended. */
const cursor = z.tuple([z.string(), z.string().nullable()]);

function listed({ config }: Wiki, { key, item, access, version }: Entry): ListedItem {
  if (access === 'restricted' && !takesRestricted(config)) return { key, excluded: true };
  if (item.type !== 'attachment') return { key, version };
  return { key, version, size: item.size > sizeBytes(config.maxSize) ? 0 : item.size };
}

export async function* listWiki(wiki: Wiki, after?: string): AsyncGenerator<ListPage> {
  const { config } = wiki;
  const identity = await wiki.identity();
  const edition = await wiki.edition();
  const survey = createSurvey(wiki);

  async function* entries(
    space: Space,
    kind: Kind,
    from?: string,
  ): AsyncGenerator<Batch<Entry> & Pick<ListPage, 'skipped'>> {
    if (kind === 'attachment') {
      for await (const { items, next } of listAttachments(wiki.api, edition, space, from)) {
        const skipped = items.flatMap((item) =>
          isWanted(wiki, item) ? [] : extensionOf(item.title),
        );
        yield { items: await survey.attachments(items), next, skipped };
      }
    } else {
      for await (const { items, next } of edition.listPages(space, kind, from)) {
        yield { items: await survey.pages(items), next };
      }
    }
  }

  // Attachments come last, when the survey already knows their pages.
  const kinds: Kind[] = ['page'];
  if (config.blogPosts) kinds.push('blogpost');
  if (config.attachments) kinds.push('attachment');
  const steps = (await wiki.spaces({ fresh: true })).flatMap((space) =>
    kinds.map((kind) => ({ space, kind, name: `${space.id}/${kind}` })),
  );

  const [stoppedIn, stoppedAt] = after === undefined ? [] : cursor.parse(JSON.parse(after));
  const resumed = steps.findIndex(({ name }) => name === stoppedIn);
  for (const [index, { space, kind, name }] of steps.entries()) {
    if (index < resumed || (index === resumed && stoppedAt === null)) continue;
    const from = index === resumed ? (stoppedAt ?? undefined) : undefined;
    for await (const { items, next, skipped } of entries(space, kind, from)) {
      yield {
        items: items.map((entry) => listed(wiki, entry)),
        cursor: JSON.stringify([name, next ?? null]),
        skipped,
      };
    }
  }

  // Lists silently omit what the caller may not see.
  if ((await wiki.identity()) !== identity) {
    throw new KeelsyncError('transient', {
      code: 'CONFLUENCE_ACCOUNT_CHANGED',
      message: 'Confluence answered as to another account at the end of the listing',
      remedy: 'If it persists, look for a proxy that replaces the credentials.',
    });
  }
}
