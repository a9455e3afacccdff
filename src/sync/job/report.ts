// How the agent's work records its progress and its trouble on the connector.

import type { Problem } from '../../model/errors';
import {
  type Connector,
  type ConnectorChange,
  getConnector,
  updateConnector,
} from '../../state/connectors';
import type { Store } from '../../state/store';

/** Changes a connector only if no newer request has come, whose own step reports on it. */
export function reportOn(
  store: Store,
  request: { connector: string; wanted: number },
  change: (connector: Connector) => ConnectorChange | null,
): Promise<void> {
  return store.transaction(async (tx) => {
    const connector = await getConnector(tx, request.connector, { lock: true });
    const changed = connector.wanted === request.wanted ? change(connector) : null;
    if (changed) await updateConnector(tx, connector.id, changed);
  });
}

/** Only a lasting problem fails the connector. Through any other, those who wait go on waiting. */
export function reportProblem(
  store: Store,
  request: { connector: string; wanted: number },
  problem: Problem,
  lasting: boolean,
): Promise<void> {
  return reportOn(store, request, (connector) => ({
    problem: { ...problem, lasting: lasting || connector.problem?.lasting },
  }));
}
