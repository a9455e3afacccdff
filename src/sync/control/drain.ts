import type { ChangeStream } from '../../model/change-stream';
import { getConnector, updateConnector } from '../../state/connectors';
import type { Store } from '../../state/store';
import { startGeneration } from '../job/generation';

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
    });
  });
}
