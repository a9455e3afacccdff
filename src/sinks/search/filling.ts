// While an index is first filled nobody waits for its newest documents, so it is refreshed seldom.
// Durability is untouched.

import { isOwnClaim } from '../claims';
import { type Cluster, pathOf } from './cluster';
import { acknowledged, type Index } from './indexes';

const INTERVAL = 'index.refresh_interval';

/** Nobody else would choose this value, so the index itself shows that it is ours to take back. */
const WHILE_FILLING = '30001ms';

async function putInterval(cluster: Cluster, index: Index, value: string | null): Promise<void> {
  await cluster.ask(
    index.name,
    { method: 'PUT', path: pathOf(index.concrete, '_settings'), body: { [INTERVAL]: value } },
    acknowledged,
  );
}

/** Leaves alone an index that has an interval of its own, or that another connector writes to. */
export async function beginFill(cluster: Cluster, index: Index): Promise<void> {
  const alone = index.note.claims.every((claim) => isOwnClaim(claim, cluster.context));
  if (alone && index.settings[INTERVAL] === undefined && !cluster.config.allowForeign)
    await putInterval(cluster, index, WHILE_FILLING);
}

export async function endFill(cluster: Cluster, index: Index): Promise<void> {
  if (index.settings[INTERVAL] === WHILE_FILLING) await putInterval(cluster, index, null);
}
