// Lists the wanted objects of a bucket, with the versions that tell which need to be fetched.

import { extensionOf } from '../../formats/index';
import { createPagingGuard } from '../../http/paging';
import type { ListedItem, ListPage } from '../../model/source';
import type { Bucket } from './bucket';
import { nameOf } from './errors';
import type { Verdict } from './scope';

export interface Objects {
  bucket: Bucket;
  judge(path: string): Verdict;
  maxBytes: number;
  baseUrl: string | undefined;
}

export async function* listObjects(
  { bucket, judge, maxBytes }: Objects,
  after?: string,
): AsyncGenerator<ListPage> {
  const guard = createPagingGuard(nameOf(bucket));
  let token = after;
  do {
    const { entries, next } = await bucket.page({ token });
    const items: ListedItem[] = [];
    const skipped: string[] = [];
    for (const { path: key, size, version } of entries) {
      const verdict = judge(key);
      if (verdict === 'skipped') skipped.push(extensionOf(key));
      if (verdict !== 'wanted') continue;
      // The hint lets a read refuse the object without asking for it.
      items.push(
        size > maxBytes ? { key, version, size: 0, hint: String(size) } : { key, version, size },
      );
    }
    if (next !== undefined)
      guard(
        next,
        entries.map(({ path }) => path),
      );
    yield { items, cursor: next, ...(skipped.length > 0 && { skipped }) };
    token = next;
  } while (token !== undefined);
}
