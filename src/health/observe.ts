import type { Connector } from '../state/connectors';
import { listLinks } from '../state/links';
import { queueAges } from '../state/queue';
import { listFacts } from '../state/reports/facts';
import { listOpenRuns } from '../state/runs';
import type { Db } from '../state/store';
import { listTargetConditions } from '../state/target-conditions';
import { listTargetNames } from '../state/targets';
import { listWorkerGroups } from '../state/workers';
import { LIMITS, type Observed } from './conditions';

/** The same few statements, however many connectors there are. */
export async function observe(db: Db, connectors: Connector[]): Promise<Observed[]> {
  const connectorId = connectors.length === 1 ? connectors[0]?.id : undefined;
  const baselineAbove = LIMITS.deletionFactor * LIMITS.leastDeletionBaseline;
  const [allFacts, runs, groups, links, faults, ages, names] = await Promise.all([
    listFacts(db, { connectorId, baselineAbove }),
    listOpenRuns(db, connectorId),
    listWorkerGroups(db),
    listLinks(db, connectorId),
    listTargetConditions(db, connectorId),
    queueAges(db),
    listTargetNames(db, connectorId),
  ]);
  const factsById = new Map(allFacts.map((facts) => [facts.id, facts]));
  return connectors.flatMap((connector) => {
    const facts = factsById.get(connector.id);
    if (!facts) return []; // removed since it was listed
    const { workerGroup } = connector.config;
    const own = <T extends { connectorId: string }>(all: T[]): T[] =>
      all.filter((one) => one.connectorId === connector.id);
    return {
      targetNames: own(names).map(({ target }) => target),
      links: own(links),
      targets: own(faults),
      queueAge: ages.get(connector.id) ?? 0,
      connector,
      facts,
      openRuns: runs.filter((run) => run.connector_id === connector.id),
      workers: groups.filter((group) => (workerGroup ?? group) === group).length,
    };
  });
}
