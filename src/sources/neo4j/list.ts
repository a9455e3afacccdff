import type { ProjectionConfig } from './config';
import { hashOf } from '../../model/digest';
import type { ListedItem, ListPage } from '../../model/source';
import type { Key } from '../../model/target';
import { keyIsConstrained } from './constraints';
import { everyNode, keyProperties, sharedKeys, type DocumentRow } from './cypher';
import { documentOf } from './document';
import type { Graph } from './graph';
import { keyOf, keyOfParts, keyOrStandIn } from './keys';

const MAX_SHARED_KEYS = 1000;
/** A wrong projection is wrong for every node, and a few examples say as much as all. */
const MAX_GAPS = 5;

export function duplicateKey(key: Key): string {
  return `several nodes have the duplicate key ${JSON.stringify(key)}; make it unique`;
}

export function unusableKey(projection: ProjectionConfig, row: DocumentRow): string {
  const what = row.parts.includes(null) ? 'null' : 'neither text nor a whole number';
  const key = keyProperties(projection).join(', ');
  return `the key (${key}) of node ${row.element} is ${what}; set it, or leave the node out with the projection's where`;
}

/** The keys that several nodes have, and whether those are surely all of them. */
async function findDuplicates(
  graph: Graph,
  projection: ProjectionConfig,
): Promise<{ keys: Set<Key>; exhaustive: boolean }> {
  if (projection.key === undefined || (await keyIsConstrained(graph, projection))) {
    return { keys: new Set(), exhaustive: false };
  }
  const rows = await graph.rows<{ parts: unknown[] }>(sharedKeys(projection, MAX_SHARED_KEYS));
  return {
    keys: new Set(rows.flatMap(({ parts }) => keyOfParts(parts) ?? [])),
    exhaustive: rows.length < MAX_SHARED_KEYS,
  };
}

export async function* listNodes(
  graph: Graph,
  projection: ProjectionConfig,
  { versions, streams }: { versions: boolean; streams: boolean },
): AsyncGenerator<ListPage> {
  const gaps: string[] = [];
  const report = (fault: string): void => {
    // A stream gives each faulty node a dead letter, and one of them must not stop its reconcile.
    if (!streams && gaps.length < MAX_GAPS) gaps.push(`projection ${projection.name}: ${fault}`);
  };
  const duplicates = await findDuplicates(graph, projection);
  for (const key of duplicates.keys) report(duplicateKey(key));

  // A faulty node is listed without a version, so that it is read and becomes a dead letter.
  function itemOf(row: DocumentRow, key: Key): ListedItem {
    if (!versions || duplicates.keys.has(key)) return { key };
    const document = documentOf(row);
    if ('fault' in document) {
      report(document.fault);
      return { key };
    }
    return {
      key,
      version: hashOf(document.json),
      size: document.json.length,
      // A key may have no index, and reading by it would then scan the label for each batch.
      hint: duplicates.exhaustive ? row.element : undefined,
    };
  }

  for await (const rows of graph.pages<DocumentRow>(everyNode(projection, versions))) {
    const items: ListedItem[] = [];
    for (const row of rows) {
      const key = streams ? keyOrStandIn(row) : keyOf(row);
      // This may be a live document's node that lost its key.
      if (key === null) report(unusableKey(projection, row));
      else items.push(itemOf(row, key));
    }
    if (items.length > 0) yield { items };
  }
  if (gaps.length > 0) yield { items: [], gaps };
}
