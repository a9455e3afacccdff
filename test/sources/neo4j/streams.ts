// Opens sources with change capture for a test, and reads the keys out of their batches.

import type { ChangeBatch } from '../../../src/model/change-stream';
import type { Source } from '../../../src/model/source';
import type { Target } from '../../../src/model/target';
import { neo4jSource } from '../../../src/sources/neo4j/config';
import { openNeo4jSource } from '../../../src/sources/neo4j/index';
import { adapterContext } from '../../support/adapter-context';
import { type CapturedGraph, useCapturedGraph } from '../../support/neo4j-capture/index';
import type { Projection } from './graph';

export const keysIn = (batches: ChangeBatch[], name = 'items') =>
  [...new Set(batches.flatMap(({ keys }) => keys.get(name) ?? []))].sort();

export async function expanded(source: Source, target: Target, batches: ChangeBatch[]) {
  const tokens = batches.flatMap(({ fanOuts }) => fanOuts?.get(target.name) ?? []);
  const keys: string[] = [];
  for await (const page of source.changes!.expand!(target, tokens)) keys.push(...page);
  return keys;
}

export function useStreams() {
  const graph = useCapturedGraph();
  const opened: { close(): Promise<void> }[] = [];
  afterEach(async () => {
    for (const one of opened.splice(0).reverse()) await one.close();
  });

  function open(projections: Projection[], settings: object = {}, signal?: AbortSignal): Source {
    const named = projections.map((one) => ({ name: 'items', label: 'Item', ...one }));
    const config = neo4jSource.parse({ ...graph.source, projections: named, ...settings });
    const source = openNeo4jSource(config, adapterContext(signal && { signal }));
    opened.push(source);
    return source;
  }

  /** Follows from now on. Each `drain` gives the batches up to a new mark. */
  async function follow(projections: Projection[], on: CapturedGraph = graph) {
    const source = open(projections, on.source);
    const changes = source.changes!;
    const start = await changes.create();
    const feed = await changes.follow(start);
    opened.push(feed);
    let position = start;
    async function drain() {
      const mark = await changes.mark();
      const batches: ChangeBatch[] = [];
      while (changes.compare(position, mark) < 0) {
        batches.push(await feed.next(2000));
        position = batches.at(-1)!.position ?? position;
      }
      return batches;
    }
    const keys = async () => keysIn(await drain());
    return { source, changes, feed, start, drain, keys, targets: await source.targets() };
  }

  return { graph, open, follow };
}
