// Reads the documents of nodes by their keys.

import type { ProjectionConfig } from './config';
import { hashOf } from '../../model/digest';
import { messageOf } from '../../model/errors';
import type { ReadRequest, ReadResult } from '../../model/source';
import type { Key } from '../../model/target';
import { nodesByElementId, nodesByKey, type DocumentRow } from './cypher';
import { documentOf } from './document';
import { isFaultOfData } from './errors';
import type { Graph, Query } from './graph';
import { candidatesOf, elementIn, keyOf, keyOrStandIn } from './keys';
import { duplicateKey, unusableKey } from './list';

/** In characters. What a read finds beyond it is postponed. */
const READ_LENGTH = 32 * 2 ** 20;

export async function readNodes(
  graph: Graph,
  projection: ProjectionConfig,
  requests: ReadRequest[],
): Promise<ReadResult[]> {
  const results = new Map<Key, ReadResult>();
  let length = 0;

  function resultOf(key: Key, row: DocumentRow): ReadResult {
    if (keyOf(row) === null) return { key, status: 'failed', reason: unusableKey(projection, row) };
    if (results.has(key)) return { key, status: 'failed', reason: duplicateKey(key) };
    if (length > READ_LENGTH) return { key, status: 'postponed' };
    const document = documentOf(row);
    if ('fault' in document) return { key, status: 'failed', reason: document.fault };
    const { json } = document;
    length += json.length;
    return { key, status: 'found', content: { type: 'record', json }, version: hashOf(json) };
  }

  // Rows count under the key that they have now: an element id may have passed to another node.
  async function gather(keys: Key[], query: Query): Promise<void> {
    if (keys.length === 0) return;
    const wanted = new Set(keys);
    for await (const rows of graph.pages<DocumentRow>(query)) {
      for (const row of rows) {
        const key = keyOrStandIn(row);
        if (wanted.has(key)) results.set(key, resultOf(key, row));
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
    const standIns = rest.filter((key) => !results.has(key) && elementIn(projection, key));
    const elements = standIns.flatMap((key) => elementIn(projection, key) ?? []);
    await gather(standIns, nodesByElementId(projection, elements));
  }
  return keys.map((key) => results.get(key) ?? { key, status: 'gone' });
}

/** For a stream, which one node must not stop: halves a read until it finds the nodes that the Cypher fails on. */
export async function readAroundFaults(
  graph: Graph,
  projection: ProjectionConfig,
  requests: ReadRequest[],
): Promise<ReadResult[]> {
  try {
    return await readNodes(graph, projection, requests);
  } catch (error) {
    if (!isFaultOfData(error)) throw error;
    if (requests.length === 1)
      return requests.map(({ key }) => ({ key, status: 'failed', reason: messageOf(error) }));
    const half = Math.ceil(requests.length / 2);
    const first = await readAroundFaults(graph, projection, requests.slice(0, half));
    const isFull =
      first.reduce(
        (sum, one) =>
          sum +
          (one.status === 'found' && one.content.type === 'record' ? one.content.json.length : 0),
        0,
      ) > READ_LENGTH;
    const rest = requests.slice(half);
    return first.concat(
      isFull
        ? rest.map(({ key }) => ({ key, status: 'postponed' }))
        : await readAroundFaults(graph, projection, rest),
    );
  }
}
