// The requests of the first REST API, which both Cloud and Data Center answer.

import { z } from 'zod';
import { inParallel } from '../../http';
import { type Api, chunks, contentId, orNull } from './api';
import type { Attachment, Batch, Edition, Restriction, Space } from './content';
import { principalOf } from './permissions';

// The first REST API, under /rest/api, which both editions serve. Only its expansions give labels
// and restrictions in bulk.

/** A search with expansions answers with at most this many results. */
export const SEARCH_LIMIT = 200;
const RESTRICTIONS = 'restrictions.read.restrictions.user,restrictions.read.restrictions.group';
/** Never `ancestors.restrictions`: one draft among the ancestors fails the whole reply. */
export const PAGE_EXPAND = `version,space,ancestors,metadata.labels,${RESTRICTIONS}`;
export const ATTACHMENT_EXPAND = 'version,container,metadata.labels';

const label = z.object({ name: z.string(), prefix: z.string().nullish() });
const name = z.string().nullish();
const principals = z.object({
  results: z.array(z.object({ accountId: name, userKey: name, username: name, id: name, name })),
  limit: z.int().optional(),
});
const readRestriction = z.object({
  restrictions: z.object({ user: principals, group: principals }),
});

export const content = z.object({
  id: contentId,
  type: z.string(),
  status: z.string(),
  title: z.string(),
  version: z.object({ number: z.int() }).optional(),
  space: z.object({ key: z.string() }).optional(),
  ancestors: z.array(z.object({ id: contentId, title: z.string().default('') })).optional(),
  // The container of a page is its space, whose id is of no use here.
  container: z.object({ id: contentId.optional().catch(undefined) }).optional(),
  metadata: z
    .object({
      labels: z
        .object({
          results: z.array(label),
          limit: z.int().optional(),
          _links: z.object({ next: name }).optional(),
        })
        .optional(),
    })
    .optional(),
  restrictions: z.object({ read: readRestriction.optional().catch(undefined) }).optional(),
  extensions: z.object({ fileSize: z.number().nullish() }).optional(),
  body: z.object({ storage: z.object({ value: z.string() }).optional() }).optional(),
  _links: z.object({ webui: z.string().default(''), download: z.string().default('') }),
});
export type Content = z.output<typeof content>;

export const versioned = content.required({ version: true });

/** Personal labels are the account's own bookmarks. */
function labelNames(labels: z.output<typeof label>[]): string[] {
  return labels.flatMap((one) => (one.prefix === 'my' ? [] : one.name)).sort();
}

/** From the expansion, unless that is missing or cut off. */
export async function labelsOf(api: Api, path: string, item?: Content): Promise<string[]> {
  const labels = item?.metadata?.labels;
  if (labels && !labels._links?.next && labels.results.length < (labels.limit ?? Infinity)) {
    return labelNames(labels.results);
  }
  const all = await api.all(path, { limit: SEARCH_LIMIT }, label).catch(orNull('HTTP_NOT_FOUND'));
  return labelNames(all ?? []);
}

type ReadRestriction = z.output<typeof readRestriction>;

function principalsIn({ restrictions: { user, group } }: ReadRestriction): string[] {
  return [
    ...user.results.map((one) => `user:${one.accountId ?? one.userKey ?? one.username ?? ''}`),
    ...group.results.map(({ id, name }) => principalOf({ id, name: name ?? '' })),
  ];
}

/** The length of a list in it that may have been cut off, or 0. */
function fullLength({ restrictions }: ReadRestriction): number {
  const full = Object.values(restrictions).find(
    ({ results, limit = SEARCH_LIMIT }) => results.length >= limit,
  );
  return full?.results.length ?? 0;
}

/** From the expansion, unless that is missing or cut off. Its absence never passes for "unrestricted". */
export async function restrictionOf(api: Api, id: string, item?: Content): Promise<Restriction> {
  const expanded = item?.restrictions?.read;
  if (expanded && fullLength(expanded) === 0) return principalsIn(expanded).sort();
  const readers = new Set<string>();
  for (let start = 0; ;) {
    const query = { expand: 'restrictions.user,restrictions.group', start, limit: SEARCH_LIMIT };
    const read = await api
      .get(`/rest/api/content/${id}/restriction/byOperation/read`, query, readRestriction)
      .catch(orNull('HTTP_NOT_FOUND', 'HTTP_FORBIDDEN'));
    if (read === null) return null;
    const before = readers.size;
    for (const principal of principalsIn(read)) readers.add(principal);
    if (fullLength(read) === 0 || readers.size === before) return [...readers].sort();
    start += fullLength(read);
  }
}

/** What the search index has of these ids. It may lag, so absence here proves nothing. */
export async function searchByIds(
  api: Api,
  ids: string[],
  expand: string,
): Promise<Map<string, Content>> {
  const found = new Map<string, Content>();
  for (const chunk of chunks(ids, SEARCH_LIMIT)) {
    const query = { cql: `id in (${chunk.join(',')})`, expand, limit: SEARCH_LIMIT };
    for (const item of await api.all('/rest/api/content/search', query, content)) {
      found.set(item.id, item);
    }
  }
  return found;
}

export async function restrictionsOf(api: Api, ids: string[]): Promise<[string, Restriction][]> {
  const found = await searchByIds(api, ids, RESTRICTIONS);
  return inParallel(ids, async (id) => [id, await restrictionOf(api, id, found.get(id))]);
}

export async function toAttachment(
  api: Api,
  labelsPath: Edition['labelsPath'],
  item: z.output<typeof versioned>,
): Promise<Attachment | null> {
  const container = item.container?.id;
  if (item.type !== 'attachment' || item.status !== 'current' || !container) return null;
  return {
    type: 'attachment',
    id: item.id,
    title: item.title,
    version: item.version.number,
    webui: item._links.webui,
    labels: await labelsOf(api, labelsPath('attachment', item.id), item),
    container,
    size: item.extensions?.fileSize ?? 0,
    download: item._links.download,
  };
}

/** In one search. What that does not find is asked for singly, so one left out is surely gone. */
export async function findAttachments(
  api: Api,
  edition: Edition,
  ids: string[],
): Promise<Attachment[]> {
  const searched = await searchByIds(api, ids, ATTACHMENT_EXPAND);
  const attachments = await inParallel(ids, async (id) => {
    const hit = versioned.safeParse(searched.get(id)).data;
    return (hit && (await toAttachment(api, edition.labelsPath, hit))) ?? edition.attachment(id);
  });
  return attachments.filter((attachment) => attachment !== null);
}

/** Only a search lists the attachments of a space without a request for each page. */
export async function* listAttachments(
  api: Api,
  edition: Edition,
  space: Space,
  from?: string,
): AsyncGenerator<Batch<Attachment>> {
  const cql = `type = attachment and space = "${space.key.replace(/["\\]/g, '\\$&')}"`;
  const query = { cql: `${cql} order by created`, expand: ATTACHMENT_EXPAND, limit: SEARCH_LIMIT };
  for await (const batch of api.pages('/rest/api/content/search', query, versioned, from)) {
    const items = await inParallel(batch.items, (it) => toAttachment(api, edition.labelsPath, it));
    yield { items: items.filter((item) => item !== null), next: batch.next };
  }
}
