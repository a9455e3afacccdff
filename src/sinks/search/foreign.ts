// Counts the documents that share an index with ours.

import type { Target } from '../../model/target';
import type { Cluster } from './cluster';
import type { Index } from './indexes';
import { count, MARKED, markedAs, refresh, UNMARKED } from './queries';
import { scrollHits } from './scroll';

/** A document without marks is judged by its id, which only a scroll can tell. */
async function* unmarkedOutside(
  cluster: Cluster,
  index: Index,
  prefixes: string[],
): AsyncIterable<string[]> {
  const starts = prefixes.map((prefix) => `${prefix}:`);
  for await (const hits of scrollHits(cluster, index, { query: UNMARKED })) {
    yield hits.map(({ id }) => id).filter((id) => !starts.some((start) => id.startsWith(start)));
  }
}

/** The id of some document that belongs neither to these targets nor to any other connector. */
export async function findOwnerless(
  cluster: Cluster,
  index: Index,
  targets: Target[],
): Promise<string | undefined> {
  await refresh(cluster, index.name);
  const owners = [...targets.map(({ ids }) => ids), ...index.note.claims];
  const prefixes = owners.map(({ prefix }) => prefix);
  for await (const ids of unmarkedOutside(cluster, index, prefixes)) {
    if (ids.length > 0) return ids[0];
  }
  return undefined;
}

export async function countForeign(
  cluster: Cluster,
  index: Index,
  owners: { prefix: string; plain?: boolean }[],
): Promise<number> {
  await refresh(cluster, index.name);
  const others = { bool: { filter: MARKED, must_not: markedAs(owners) } };
  let foreign = await count(cluster, index.name, others);
  if (cluster.config.adopt && owners.some(({ plain }) => plain)) return foreign;
  const prefixes = owners.map(({ prefix }) => prefix);
  for await (const ids of unmarkedOutside(cluster, index, prefixes)) foreign += ids.length;
  return foreign;
}
