import { type Connector, updateConnector } from '../../state/connectors';
import { deleteCursor } from '../../state/cursors';
import { revokeLeases } from '../../state/leases';
import type { Db } from '../../state/store';

/** Ends a generation. The next survey finds every target behind, and plans its repair. */
export async function startGeneration(tx: Db, connector: Connector): Promise<void> {
  await revokeLeases(tx, connector.id);
  await deleteCursor(tx, connector.id);
  await updateConnector(tx, connector.id, {
    generation: connector.generation + 1,
    bootstrapped: false,
  });
}
