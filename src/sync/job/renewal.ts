// Renews all the leases of a worker together, so that a hundred cost what one does.

import { setTimeout as sleep } from 'node:timers/promises';
import { type Lease, renewLeases } from '../../state/leases';
import type { Store } from '../../state/store';

const RENEW_MS = 1000;

/** By lease id: whom to tell of its loss. */
type Holders = Map<number, () => void>;

const holdersOf = new WeakMap<Store, Holders>();

/** While the state store is down, no stamp can be had, so nothing is written either. */
async function renewWhileHeld(store: Store, holders: Holders): Promise<void> {
  const waiting = new Set<number>();
  async function renewAlone(id: number): Promise<void> {
    waiting.add(id);
    const held = await renewLeases(store, [id], { skipLocked: false }).catch(() => null);
    waiting.delete(id);
    if (held && !held.get(id)) holders.get(id)?.();
  }
  for (;;) {
    await sleep(RENEW_MS, null, { ref: false });
    if (holders.size === 0) return void holdersOf.delete(store);
    const ids = [...holders.keys()].filter((id) => !waiting.has(id));
    const held = await renewLeases(store, ids, { skipLocked: true }).catch(() => null);
    for (const id of held ? ids : []) if (!held?.get(id)) void renewAlone(id);
  }
}

/** Renews a lease until the returned function is called. */
export function keepRenewed(store: Store, { id }: Lease, onLoss: () => void): () => void {
  const running = holdersOf.get(store);
  const holders: Holders = (running ?? new Map()).set(id, onLoss);
  holdersOf.set(store, holders);
  if (!running) void renewWhileHeld(store, holders);
  return () => void holders.delete(id);
}
