// Finds the keys that a projection's changed nodes have, and those that they had before.

import type { Key } from '../../../model/target';
import type { ProjectionConfig } from '../config';
import { keyColumns, keyProperties, type NodeRow } from '../cypher';
import type { Graph } from '../graph';
import { keyOrStandIn } from '../keys';
import type { Change } from './log';

export interface OwnKeys {
  keys: Key[];
  /** The nodes that left a key of which the log has only a part, as they are now. */
  unclear: NodeRow[];
}

/** The values of a projection's key among those of all `properties`. */
function partsOf(projection: ProjectionConfig, properties: string[], values: unknown[]): unknown[] {
  return keyProperties(projection).map((name) => values[properties.indexOf(name)] ?? null);
}

export async function ownKeys(
  graph: Graph,
  projection: ProjectionConfig,
  properties: string[],
  changes: Change[],
): Promise<OwnKeys> {
  const { label } = projection;
  const own = changes.filter(
    (one) =>
      one.kind === 'n' &&
      [one.labels, one.labelsBefore, one.labelsAfter].some((list) => list.includes(label)),
  );
  if (projection.key === undefined) return { keys: own.map(({ element }) => element), unclear: [] };

  const keys: Key[] = [];
  const unnamed = new Set<string>();
  const unclear = new Set<string>();
  for (const change of own) {
    const { element, operation, mode, labelsBefore, labelsAfter } = change;
    const before = partsOf(projection, properties, change.before);
    const after = partsOf(projection, properties, change.after);
    const unsaid = before.filter((value, at) => value === null && after[at] === null).length;
    if (operation !== 'u' || mode === 'FULL' || unsaid === 0) {
      if (operation !== 'c') keys.push(keyOrStandIn({ element, parts: before }));
      if (operation !== 'd') keys.push(keyOrStandIn({ element, parts: after }));
      continue;
    }
    unnamed.add(element);
    const lostLabel = labelsBefore.includes(label) && !labelsAfter.includes(label);
    if (lostLabel || unsaid < before.length) unclear.add(element);
  }
  if (unnamed.size === 0) return { keys, unclear: [] };

  const rows = await graph.rows<NodeRow>({
    text: `MATCH (n) WHERE elementId(n) IN $elements RETURN ${keyColumns(projection)}`,
    parameters: { elements: [...unnamed] },
  });
  const now = new Map(rows.map(({ element, parts }) => [element, parts]));
  const none = keyProperties(projection).map(() => null);
  return {
    keys: [...keys, ...rows.map(keyOrStandIn)],
    unclear: [...unclear].map((element) => ({ element, parts: now.get(element) ?? none })),
  };
}

/**
 * Every key that the nodes have had, found by undoing their changes from the latest back. `history`
 * must have been read after the nodes, or a change in between would be missing from both.
 */
export function formerKeys(
  projection: ProjectionConfig,
  properties: string[],
  nodes: NodeRow[],
  history: Change[],
): Key[] {
  const states = new Map(nodes.map(({ element, parts }) => [element, parts]));
  return history.toReversed().flatMap((change) => {
    const { element, operation } = change;
    const later = states.get(element) ?? [];
    const after = partsOf(projection, properties, change.after);
    const parts = partsOf(projection, properties, change.before).map((value, at) =>
      operation === 'u' && value === null && after[at] === null ? (later[at] ?? null) : value,
    );
    states.set(element, parts);
    return operation === 'c' ? [] : keyOrStandIn({ element, parts });
  });
}
