import { z } from 'zod';
import { inParallel } from '../../http';
import { type Api, chunks, contentId, orNull } from './api';
import type { Ancestor, Edition, Page, Space } from './content';
import { cloudPermissions } from './permissions';
import * as v1 from './v1';

// Which content exists comes from the v2 API, which reads the database. Labels, restrictions and
// ancestors come from one search for each reply, and from single requests where the index lags.

const spaceReply = z.object({
  id: contentId,
  key: z.string(),
  currentActiveAlias: z.string().nullish(),
  status: z.string().optional(),
});

const node = z.object({
  id: contentId,
  title: z.string(),
  parentId: contentId.nullish(),
  parentType: z.string().regex(/^\w+$/).nullish(),
});
type Node = z.output<typeof node>;

const common = {
  status: z.string(),
  version: z.object({ number: z.int() }),
  _links: z.object({ webui: z.string().default('') }),
};

const pageReply = node.extend({
  ...common,
  spaceId: contentId,
  body: z.object({ storage: z.object({ value: z.string() }).nullish() }).nullish(),
});

const attachmentReply = node.extend({
  ...common,
  pageId: contentId.nullish(),
  blogPostId: contentId.nullish(),
  fileSize: z.number().nullish(),
});

function labelsPath(type: string, id: string): string {
  return `/api/v2/${type}s/${type === 'attachment' ? 'att' : ''}${id}/labels`;
}

export function cloud(api: Api): Edition {
  /** A parent may also be a folder, a whiteboard or a database. */
  async function walkUp(
    start: Node,
    parents: Map<string, Promise<Node | null>>,
  ): Promise<Pick<Page, 'ancestors' | 'hiddenAncestor'>> {
    const ancestors: Ancestor[] = [];
    for (let child = start; child.parentId;) {
      const id = child.parentId;
      if (!parents.has(id)) {
        const asked = api.get(`/api/v2/${child.parentType ?? 'page'}s/${id}`, {}, node);
        parents.set(id, asked.catch(orNull('HTTP_NOT_FOUND', 'HTTP_FORBIDDEN')));
      }
      const parent = await parents.get(id);
      if (!parent || ancestors.some((one) => one.id === id)) {
        return { ancestors, hiddenAncestor: id };
      }
      ancestors.unshift({ id, title: parent.title });
      child = parent;
    }
    return { ancestors };
  }

  async function toPages(
    type: Page['type'],
    replies: z.output<typeof pageReply>[],
    spaces: Space[],
  ): Promise<Page[]> {
    const items = replies.flatMap((item) => {
      const space = spaces.find(({ id }) => id === item.spaceId);
      return space && item.status === 'current' ? { item, space } : [];
    });
    const ids = items.map(({ item }) => item.id);
    const searched = await v1.searchByIds(api, ids, v1.PAGE_EXPAND);
    const parents = new Map<string, Promise<Node | null>>();
    return inParallel(items, async ({ item, space }): Promise<Page> => {
      const hit = searched.get(item.id);
      const ancestors = hit?.ancestors ?? [];
      const agrees = ancestors.at(-1)?.id === (item.parentId ?? undefined);
      return {
        type,
        id: item.id,
        title: item.title,
        version: item.version.number,
        webui: item._links.webui,
        space: space.key,
        ...(agrees ? { ancestors } : await walkUp(item, parents)),
        labels: await v1.labelsOf(api, labelsPath(type, item.id), hit),
        restriction: await v1.restrictionOf(api, item.id, hit),
        body: item.body?.storage?.value,
      };
    });
  }

  return {
    kind: 'cloud',
    permissions: cloudPermissions(api),
    labelsPath,
    // The attachment's own downloadLink does not take API tokens.
    downloadPath: ({ container, id }) =>
      `/rest/api/content/${container}/child/attachment/att${id}/download`,

    async space(key) {
      const space = (await api.all('/api/v2/spaces', { keys: key }, spaceReply)).find((one) =>
        [one.key, one.currentActiveAlias].some((it) => it?.toLowerCase() === key.toLowerCase()),
      );
      return space ? { id: space.id, key: space.key, archived: space.status === 'archived' } : null;
    },

    async *listPages(space, type, from) {
      // No more than one search can describe, although this endpoint would give 250.
      const query = { status: 'current', sort: 'id', limit: v1.SEARCH_LIMIT };
      const path = `/api/v2/spaces/${space.id}/${type}s`;
      for await (const { items, next } of api.pages(path, query, pageReply, from)) {
        yield { items: await toPages(type, items, [space]), next };
      }
    },

    async pages(ids, spaces, { bodies }) {
      const pages: Page[] = [];
      const missing = new Set(ids);
      for (const type of ['page', 'blogpost'] as const) {
        for (const chunk of chunks([...missing], v1.SEARCH_LIMIT)) {
          const query = {
            id: chunk.join(','),
            status: 'current',
            limit: v1.SEARCH_LIMIT,
            ...(bodies && { 'body-format': 'storage' }),
          };
          const items = await api.all(`/api/v2/${type}s`, query, pageReply);
          for (const { id } of items) missing.delete(id);
          pages.push(...(await toPages(type, items, spaces)));
        }
      }
      return pages;
    },

    async visible(ids) {
      const seen = new Set<string>();
      const statuses = { pages: 'current,archived,trashed', blogposts: 'current,trashed' };
      for (const [type, status] of Object.entries(statuses)) {
        for (const chunk of chunks(ids, v1.SEARCH_LIMIT)) {
          const query = { id: chunk.join(','), status, limit: v1.SEARCH_LIMIT };
          for (const { id } of await api.all(`/api/v2/${type}`, query, pageReply)) seen.add(id);
        }
      }
      return seen;
    },

    async attachment(id) {
      const item = await api.find(`/api/v2/attachments/att${id}`, {}, attachmentReply);
      const container = item?.pageId ?? item?.blogPostId;
      if (item?.status !== 'current' || !container) return null;
      return {
        type: 'attachment',
        id,
        title: item.title,
        version: item.version.number,
        webui: item._links.webui,
        labels: await v1.labelsOf(api, labelsPath('attachment', id)),
        container,
        size: item.fileSize ?? 0,
        download: '',
      };
    },
  };
}
