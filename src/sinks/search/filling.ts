// While an index is first filled nobody waits for its newest documents, so it is refreshed seldom.
// Durability is untouched.

import { isOwnClaim } from '../claims';
import { type Cluster, pathOf } from './cluster';
import { acknowledged, type Index } from './indexes';
import type { Json } from './vendor';

const INTERVAL = 'index.refresh_interval';
/** Nobody else would choose this interval, so the index itself shows that it is ours to take back. */
export const WHILE_FILLING = { [INTERVAL]: '30001ms' };
export const AFTER_FILLING = { [INTERVAL]: null };

async function put(cluster: Cluster, index: Index, body: Json): Promise<void> {
  await cluster.ask(
    index.name,
    { method: 'PUT', path: pathOf(index.concrete, '_settings'), body },
    acknowledged,
  );
}

/** Leaves alone an index that has an interval of its own, or that another connector writes to. */
export async function beginFill(cluster: Cluster, index: Index): Promise<void> {
  const alone = index.note.claims.every((claim) => isOwnClaim(claim, cluster.context));
  if (alone && index.settings[INTERVAL] === undefined && !cluster.config.allowForeign)
    await put(cluster, index, WHILE_FILLING);
}

export async function endFill(cluster: Cluster, index: Index): Promise<void> {
  if (index.settings[INTERVAL] === WHILE_FILLING[INTERVAL])
    await put(cluster, index, AFTER_FILLING);
}
