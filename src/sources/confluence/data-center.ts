import { z } from 'zod';
import { inParallel } from '../../http';
import { type Api, contentId } from './api';
import type { Edition, Page, Space } from './content';
import { dataCenterPermissions } from './permissions';
import * as v1 from './v1';

const spaceReply = z.object({ id: contentId, key: z.string(), status: z.string().optional() });
const labelsPath = (_type: string, id: string): string => `/rest/api/content/${id}/label`;
/** Ancestors are required of pages: without them, an inherited restriction would go unseen. */
const expanded = v1.versioned
  .required({ space: true })
  .refine((item) => item.type !== 'page' || item.ancestors !== undefined, 'ancestors are missing');

export function dataCenter(api: Api): Edition {
  async function toPages(items: z.output<typeof expanded>[], spaces: Space[]): Promise<Page[]> {
    const pages = await inParallel(items, async (item): Promise<Page[]> => {
      const { id, type } = item;
      if (item.status !== 'current' || (type !== 'page' && type !== 'blogpost')) return [];
      if (!spaces.some(({ key }) => key === item.space.key)) return [];
      return [
        {
          type,
          id,
          title: item.title,
          version: item.version.number,
          webui: item._links.webui,
          space: item.space.key,
          ancestors: item.ancestors ?? [],
          labels: await v1.labelsOf(api, labelsPath(type, id), item),
          restriction: await v1.restrictionOf(api, id, item),
          body: item.body?.storage?.value,
        },
      ];
    });
    return pages.flat();
  }

  return {
    kind: 'datacenter',
    permissions: dataCenterPermissions(api),
    labelsPath,
    downloadPath: ({ download }) => download,

    async space(key) {
      const space = await api.find(`/rest/api/space/${encodeURIComponent(key)}`, {}, spaceReply);
      return space && { id: space.id, key: space.key, archived: space.status === 'archived' };
    },

    async *listPages(space, type, from) {
      const query = {
        spaceKey: space.key,
        status: 'current',
        expand: v1.PAGE_EXPAND,
        limit: v1.SEARCH_LIMIT,
      };
      // A scan's cursor skips nothing when pages come and go, but older releases scan only pages.
      const batches =
        type === 'page'
          ? api.pages('/rest/api/content/scan', query, expanded, from)
          : api.pages('/rest/api/content', { type, ...query }, expanded, from);
      for await (const { items, next } of batches) {
        yield { items: await toPages(items, [space]), next };
      }
    },

    async pages(ids, spaces, { bodies }) {
      const expand = bodies ? `${v1.PAGE_EXPAND},body.storage` : v1.PAGE_EXPAND;
      const searched = await v1.searchByIds(api, ids, expand);
      const items = await inParallel(ids, async (id) => {
        const hit = expanded.safeParse(searched.get(id)).data;
        if (hit?.status === 'current') return hit;
        return api.find(`/rest/api/content/${id}`, { expand }, expanded);
      });
      const present = items.filter((item) => item !== null);
      return toPages(present, spaces);
    },

    async visible(ids) {
      const found = await inParallel(ids, (id) =>
        api.find(`/rest/api/content/${id}`, { status: 'any' }, z.object({})),
      );
      return new Set(ids.filter((_, at) => found[at] !== null));
    },

    async attachment(id) {
      const query = { expand: v1.ATTACHMENT_EXPAND };
      const item = await api.find(`/rest/api/content/${id}`, query, v1.versioned);
      return item && v1.toAttachment(api, labelsPath, item);
    },
  };
}
