import { z } from 'zod';
import type { OdataSourceConfig } from './config';
import { createPagingGuard } from '../../http';
import { hashOf } from '../../model/digest';
import { hasCode } from '../../model/errors';
import type { ListedItem, ListOptions, ListPage } from '../../model/source';
import { documentOf } from './document';
import type { EntitySet } from './entity-set';
import { keyOf } from './keys';
import type { Entity, Service } from './service';

const MAX_PAGE_ITEMS = 2000;
/** A longer document is fetched again by key, so that hints stay small. */
const MAX_HINT_LENGTH = 64 * 1024;

const progressSchema = z.object({
  next: z.string(),
  /** The entities received so far, and how many the service counted at the start. */
  listed: z.int(),
  counted: z.int().nullable(),
});

type Progress = z.output<typeof progressSchema>;

export async function* listEntities(
  service: Service,
  set: EntitySet,
  { paging, pageSize }: Pick<OdataSourceConfig, 'paging' | 'pageSize'>,
  { after, versions }: ListOptions,
): AsyncGenerator<ListPage> {
  const keyNames = set.key.map(({ name }) => name).join();
  const query = { $filter: set.filter, ...(versions ? set.shape : { $select: keyNames }) };
  const count = (): Promise<number | null> =>
    service.count(service.url(`${set.name}/$count`, { $filter: set.filter }));

  function windowAt(skip: number): string {
    const window = { $orderby: keyNames, $top: pageSize, $skip: skip || undefined };
    return service.url(set.name, paging === 'client' ? { ...query, ...window } : query).href;
  }

  async function pageOf(entities: Entity[]): Promise<ListPage> {
    const items: ListedItem[] = [];
    for (const entity of entities) {
      const key = keyOf(set, entity);
      if (key === null) continue;
      const json = versions ? await documentOf(service, set, entity) : undefined;
      if (json === undefined) items.push({ key });
      else {
        const hint = json.length <= MAX_HINT_LENGTH ? json : undefined;
        items.push({ key, version: hashOf(json), size: json.length, hint });
      }
    }
    if (items.length === entities.length) return { items };
    return { items, gaps: [`${set.name} has an entity without its key (${keyNames})`] };
  }

  async function* from(start: Progress): AsyncGenerator<ListPage> {
    const guard = createPagingGuard(set.name);
    const { counted } = start;
    let { listed } = start;
    for (let next: string | undefined = start.next; next !== undefined;) {
      const { entities, next: link } = await service.page(set.metadata.version, new URL(next));
      listed += entities.length;
      // A short page is not the end: the service may cap it below what was asked.
      const more = paging === 'client' && entities.length > 0;
      next = link?.href ?? (more ? windowAt(listed) : undefined);
      if (next !== undefined)
        guard(
          next,
          entities.map((entity) => keyOf(set, entity) ?? ''),
        );
      for (let at = 0; at < entities.length; at += MAX_PAGE_ITEMS) {
        const page = await pageOf(entities.slice(at, at + MAX_PAGE_ITEMS));
        const resumable = next !== undefined && at + MAX_PAGE_ITEMS >= entities.length;
        yield resumable ? { ...page, cursor: JSON.stringify({ next, listed, counted }) } : page;
      }
    }
    // Entities may have been deleted meanwhile, so only falling short of both counts is a gap.
    if (counted !== null && listed < counted && listed < ((await count()) ?? counted)) {
      const gap = `${set.name} counts ${counted} entities but listed ${listed}; if that persists, set source.paging: client`;
      yield { items: [], gaps: [gap] };
    }
  }

  if (after !== undefined) {
    try {
      return yield* from(progressSchema.parse(JSON.parse(after)));
    } catch (error) {
      // A next link may stand for a snapshot on the server, which expires.
      if (!hasCode(error, 'HTTP_REFUSED', 'HTTP_NOT_FOUND')) throw error;
    }
  }
  yield* from({ next: windowAt(0), listed: 0, counted: await count() });
}
