import type { Target } from '../../../src/model/target';
import { startHttpProxy } from '../../support/fault-proxy';
import { table, uniqueName, useSinks } from '../fixtures';
import { searchStore, type SearchKind } from '../stores';

export const SEARCH_KINDS: SearchKind[] = ['opensearch', 'elasticsearch'];
export const orders = table('shop.orders');

/** Call once in a `describe`. Each test gets an index name of its own, dropped afterwards. */
export function useSearch(kind: SearchKind) {
  const store = searchStore(kind);
  const sinks = useSinks();
  let name = '';
  beforeEach(() => {
    const own = (name = uniqueName());
    sinks.defer(() => store.destroy(own));
  });

  const open = (config: object = {}, context: object = {}) =>
    sinks.open({ ...store.config(name), ...config }, context);

  async function prepared(config: object = {}, targets: Target[] = [orders]) {
    const sink = await open(config);
    await sink.prepare(targets);
    return sink;
  }

  return {
    get name() {
      return name;
    },
    url: store.url,
    rest: store.rest,
    defer: sinks.defer,
    indexes: () => store.contents(name),
    open,
    prepared,
    /** A prepared sink whose requests pass through a fault proxy. */
    async proxied(config: object = {}) {
      const proxy = await startHttpProxy(store.url());
      sinks.defer(() => proxy.close());
      const sink = await prepared({ ...config, url: proxy.url });
      proxy.requests.length = 0;
      return { proxy, sink };
    },
    /** The index behind the test's name, with flat settings. */
    async described(): Promise<any> {
      return Object.values(await store.rest('GET', `${name}?flat_settings=true`))[0];
    },
    /** Writes a document the way another tool would. */
    plant: (id: string, body: object = { n: 1 }, query = '') =>
      store.rest('PUT', `${name}/_doc/${encodeURIComponent(id)}${query}`, body),
  };
}
