// What the tests of permissions share: asking an index what a reader finds, as an application would.

import type { Destination } from '../../support/destinations';
import type { Installation } from '../../support/installation';

export const asFlags = (principals: string[]) => principals.flatMap((one) => ['--as', one]);

const keyIn = (id: string): string => JSON.parse(id.slice(id.indexOf('[')))[0];

export async function keysMatching(index: Destination, query: object): Promise<string[]> {
  const body = { size: 10_000, _source: false, query };
  const { hits } = await index.rest('POST', `${index.name}/_search`, body);
  return hits.hits.map(({ _id }: { _id: string }) => keyIn(_id)).sort();
}

export function readersOf(keelsync: Installation, name: string, index: Destination) {
  const filter = async (...principals: string[]) =>
    (await keelsync.ok('access', name, ...asFlags(principals))).filter;
  return {
    filter,
    /** The keys that the reader's filter matches. */
    finds: async (...principals: string[]) =>
      keysMatching(index, { bool: { filter: await filter(...principals) } }),
  };
}
