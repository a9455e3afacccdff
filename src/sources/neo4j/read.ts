import type { ProjectionConfig } from './config';
import { hashOf } from '../../model/digest';
import type { ReadRequest, ReadResult } from '../../model/source';
import type { Key } from '../../model/target';
import { nodesByElementId, nodesByKey, type DocumentRow } from './cypher';
import { documentOf } from './document';
import type { Graph, Query } from './graph';
import { candidatesOf, keyOf } from './keys';
import { duplicateKey } from './list';

function resultOf(key: Key, row: DocumentRow): ReadResult {
  const document = documentOf(row);
  if ('fault' in document) return { key, status: 'failed', reason: document.fault };
  const { json } = document;
  return { key, status: 'found', content: { type: 'record', json }, version: hashOf(json) };
}

export async function readNodes(
  graph: Graph,
  projection: ProjectionConfig,
  requests: ReadRequest[],
): Promise<ReadResult[]> {
  const results = new Map<Key, ReadResult>();

  // Rows count under the key that they have now: an element id may have passed to another node.
  async function gather(keys: Key[], query: Query): Promise<void> {
    if (keys.length === 0) return;
    const wanted = new Set(keys);
    for await (const rows of graph.pages<DocumentRow>(query)) {
      for (const row of rows) {
        const key = keyOf(row);
        if (key === null || !wanted.has(key)) continue;
        results.set(
          key,
          results.has(key)
            ? { key, status: 'failed', reason: duplicateKey(key) }
            : resultOf(key, row),
        );
      }
    }
  }

  const keys = requests.map(({ key }) => key);
  if (projection.key === undefined) {
    await gather(keys, nodesByElementId(projection, keys));
  } else {
    const hinted = requests.filter(({ hint }) => hint !== undefined).map(({ key }) => key);
    const hints = requests.flatMap(({ hint }) => hint ?? []);
    await gather(hinted, nodesByElementId(projection, hints));
    const rest = keys.filter((key) => !results.has(key));
    const candidates = rest.flatMap((key) => candidatesOf(projection, key));
    await gather(rest, nodesByKey(projection, candidates));
  }
  return keys.map((key) => results.get(key) ?? { key, status: 'gone' });
}
