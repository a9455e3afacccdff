import type { ChangeStream } from '../../model/change-stream';
import { getConnector, updateConnector, type Connector } from '../../state/connectors';
import { deleteCursor } from '../../state/cursors';
import { revokeLeases } from '../../state/leases';
import type { Db, Store } from '../../state/store';

/** Ends a generation. The next survey finds every target behind, and plans its repair. */
export async function startGeneration(tx: Db, connector: Connector): Promise<void> {
  await revokeLeases(tx, connector.id);
  await deleteCursor(tx, connector.id);
  await updateConnector(tx, connector.id, {
    generation: connector.generation + 1,
    bootstrapped: false,
  });
}

/**
 * Carries out a latched drain. `changes` is null for a source that cannot have a cursor. The cursor
 * is dropped first: after a crash in between, the latch is still set and the drain is done again.
 */
export async function drain(
  store: Store,
  name: string,
  changes: ChangeStream | null,
): Promise<void> {
  if (!(await getConnector(store, name)).drainPending) return;
  await changes?.drop({ everything: false });
  await store.transaction(async (tx) => {
    const connector = await getConnector(tx, name, { lock: true });
    if (!connector.drainPending) return;
    await startGeneration(tx, connector);
    await updateConnector(tx, connector.id, {
      drainPending: false,
      problem: null,
      phase: connector.desired === 'running' ? 'starting' : connector.desired,
    });
  });
}
