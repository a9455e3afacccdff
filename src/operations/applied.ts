import type { AdapterContext } from '../model/context';
import { type Connector, getConnector } from '../state/connectors';
import type { Session } from './session';

/** An applied connector, and what its adapters are opened with in this process. */
export async function findApplied(
  session: Session,
  name: string,
  timeoutMs: number,
): Promise<{ connector: Connector; context: AdapterContext }> {
  const { id: installation } = await session.installation();
  const connector = await getConnector(session.store, name);
  const { id: connectorId, baseDir } = connector;
  const signal = AbortSignal.timeout(timeoutMs);
  return { connector, context: { connectorId, installation, baseDir, log: session.log, signal } };
}
