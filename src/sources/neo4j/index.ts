// The Neo4j source. A document is a node with the nodes that its projection reaches.

import type { Neo4jSourceConfig, ProjectionConfig } from './config';
import type { AdapterContext } from '../../model/context';
import { hashOf } from '../../model/digest';
import type { Source } from '../../model/source';
import type { Target } from '../../model/target';
import { recordStepsOf } from '../../settings/record-steps';
import { checkProjections } from './check';
import { keyProperties } from './cypher';
import { discoverLabels } from './discover';
import { confined } from './errors';
import { openGraph } from './graph';
import { idFormOf } from './keys';
import { listNodes } from './list';
import { openRanges } from './ranges';
import { readAroundFaults, readNodes } from './read';
import { openChanges } from './stream/changes';

function targetOf(projection: ProjectionConfig, position: number): Target {
  const { name, label, where, cypher, index, mappings } = projection;
  return {
    name,
    ids: idFormOf(projection),
    fingerprint: hashOf(JSON.stringify([label, where, cypher, keyProperties(projection)])),
    // A graph declares no types, so the sink maps each field as it first sees it.
    fields: {},
    index,
    mappings,
    ...recordStepsOf(projection, `source.projections[${position}]`),
  };
}

export function openNeo4jSource(config: Neo4jSourceConfig, context: AdapterContext): Source {
  const graph = openGraph(config, context);

  function projectionOf(target: Target): ProjectionConfig {
    const projection = config.projections.find(({ name }) => name === target.name);
    if (projection === undefined) throw new Error(`no projection is named ${target.name}`);
    return projection;
  }

  const source: Source = {
    yields: 'records',
    batchSize: 1000,
    check: () => checkProjections(graph, config.projections),
    targets: async () => config.projections.map(targetOf),
    async identity() {
      const rows = await graph.rows<{ id: string }>({ text: 'CALL db.info() YIELD id RETURN id' });
      return rows.map(({ id }) => id).join();
    },
    list: (target, { versions }) =>
      listNodes(graph, projectionOf(target), { versions, streams: false }),
    read: (target, requests) => readNodes(graph, projectionOf(target), requests),
    discover: () => discoverLabels(graph),
    close: () => graph.close(),
  };
  if (!config.changeCapture) return source;

  const read: Source['read'] = (target, requests) =>
    readAroundFaults(graph, projectionOf(target), requests).catch((error: unknown) => {
      throw confined(error);
    });
  return {
    ...source,
    read,
    async *list(target, { versions }) {
      try {
        yield* listNodes(graph, projectionOf(target), { versions, streams: true });
      } catch (error) {
        throw confined(error);
      }
    },
    ranges: openRanges(graph, projectionOf, read),
    changes: openChanges(graph, config, context.signal),
  };
}
