import { z } from 'zod';
import { redact } from '../../logging/secrets';
import { getConnector } from '../../state/connectors';
import { sliceLedger } from '../../state/reports/pages';
import type { Db } from '../../state/store';
import { readPage, textPosition, type Page, type PageRequest } from './paging';
import { time } from './shapes';

export const indexedPageShape = z.object({
  target: z.string(),
  id: z.string(),
  url: z.string().nullable().describe("A page's URL; for other sources, the item's path or key."),
  lastFetchAt: time.nullable(),
  contentHash: z.string().nullable(),
  nextCheckAt: time.nullable().describe('Null if every scan checks it.'),
  pending: z.boolean().describe('A write or a delete has begun and is not confirmed.'),
});

export type IndexedPage = z.output<typeof indexedPageShape>;

/** The ledger, by target and id. A stream keeps none. */
export async function pageIndexedPages(
  db: Db,
  name: string,
  page: PageRequest = {},
): Promise<Page<IndexedPage>> {
  const connector = await getConnector(db, name);
  return readPage(page, {
    position: textPosition,
    rows: (slice) => sliceLedger(db, connector.id, slice),
    view: (row) => ({
      target: row.target,
      id: redact(row.id),
      url: row.key && redact(row.key),
      lastFetchAt: row.fetchedAt?.toISOString() ?? null,
      contentHash: row.contentHash,
      nextCheckAt: row.nextCheckAt?.toISOString() ?? null,
      pending: row.dirty,
    }),
  });
}
