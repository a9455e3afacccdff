import { confluenceSource } from '../../../src/sources/confluence/config';
import type { DocumentContent, ListedItem, Source } from '../../../src/model/source';
import { openConfluenceSource } from '../../../src/sources/confluence';
import { found, readAll } from '../../conformance/source';
import { adapterContext } from '../../support/adapter-context';
import {
  type Confluence,
  type Edition,
  type Item,
  keyOf,
  startConfluence,
} from '../../support/confluence-server';

export { problem } from '../../http/harness';

const closables: (Source | Confluence)[] = [];
afterEach(() => Promise.all(closables.splice(0).map((one) => one.close())));

export async function newWiki(edition: Edition) {
  const wiki = await startConfluence(edition);
  closables.push(wiki);
  return wiki;
}

export const keysOf = (...items: Item[]) => items.map(keyOf).sort();

export async function open(wiki: Confluence, config: object = {}) {
  const source = openConfluenceSource(
    confluenceSource.parse({ ...wiki.source, retries: 0, ...config }),
    adapterContext(),
  );
  closables.push(source);
  const [target] = await source.targets();

  async function list() {
    const items = new Map<string, ListedItem>();
    for await (const page of source.list(target, { versions: true })) {
      for (const item of page.items) items.set(item.key, item);
    }
    return items;
  }
  const keys = async (excluded: boolean) =>
    [...(await list()).values()].flatMap((it) => (!!it.excluded === excluded ? it.key : [])).sort();
  const read = (...items: Item[]) =>
    readAll(
      source,
      target,
      items.map((item) => ({ key: keyOf(item) })),
    );
  return {
    source,
    target,
    list,
    read,
    indexed: () => keys(false),
    excluded: () => keys(true),
    statuses: async (...items: Item[]) => (await read(...items)).map(({ status }) => status),
    document: async (item: Item) => found((await read(item))[0]).content as DocumentContent,
  };
}
