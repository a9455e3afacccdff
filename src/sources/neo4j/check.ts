import type { ProjectionConfig } from './config';
import { hasCode, problemOf, type Finding } from '../../model/errors';
import { constraintStatement, keyIsConstrained } from './constraints';
import { everyNode, firstNode, type DocumentRow } from './cypher';
import { documentOf } from './document';
import { writingProjection } from './errors';
import type { Graph } from './graph';
import { keyOf } from './keys';
import { unusableKey } from './list';

async function* inspect(graph: Graph, projection: ProjectionConfig): AsyncGenerator<Finding> {
  const { name, label } = projection;
  if (!(await graph.onlyReads(everyNode(projection, true)))) throw writingProjection(name);

  const [row] = await graph.rows<DocumentRow>(firstNode(projection));
  if (row === undefined) {
    yield {
      level: 'warning',
      code: 'NEO4J_NO_NODES',
      message: `projection ${name} matches no node with the label ${label}`,
      remedy: 'Compare it with CALL db.labels(); labels are case-sensitive.',
    };
  } else {
    const document =
      keyOf(row) === null ? { fault: unusableKey(projection, row) } : documentOf(row);
    if ('fault' in document) {
      // One node's data must not stop `apply` for all the others.
      yield {
        level: 'warning',
        code: 'NEO4J_NODE_UNUSABLE',
        message: `projection ${name}: ${document.fault}`,
        remedy:
          'Until every node has a key and one doc, a sync deletes nothing from the projection.',
      };
    }
  }

  if (projection.key !== undefined && !(await keyIsConstrained(graph, projection))) {
    yield {
      level: 'warning',
      code: 'NEO4J_KEY_UNCONSTRAINED',
      message: `no constraint keeps the key of projection ${name} unique, so each listing looks for duplicates`,
      remedy: constraintStatement(projection),
    };
  }
}

export async function checkProjections(
  graph: Graph,
  projections: ProjectionConfig[],
): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const projection of projections) {
    try {
      for await (const finding of inspect(graph, projection)) findings.push(finding);
    } catch (error) {
      if (!hasCode(error, 'NEO4J_CYPHER_INVALID', 'NEO4J_PROJECTION_WRITES')) throw error;
      findings.push({ level: 'error', ...problemOf(error) });
    }
  }
  return findings;
}
