// Drives a streaming source without the engine.

import type { ChangeBatch, ChangeFeed, ChangeStream } from '../../src/model/change-stream';
import type { KeyRange, RecordContent, Source } from '../../src/model/source';
import type { Key, Target } from '../../src/model/target';
import { listAll, readAll } from './source';

export async function listedKeys(source: Source, target: Target): Promise<Key[]> {
  return [...(await listAll(source, target, false)).keys()];
}

export async function readWhole(
  source: Source,
  target: Target,
  range: KeyRange = { after: null, until: null },
  limit = 1000,
) {
  const items: { key: Key; content: RecordContent }[] = [];
  for (;;) {
    const after = items.at(-1)?.key ?? range.after;
    const page = await source.ranges!.read(target, { ...range, after }, limit);
    if (page.length === 0) return items;
    for (const item of page) {
      if (item.status === 'failed') throw new Error(item.reason);
      items.push(item);
    }
  }
}

/** The batches up to everything committed so far. */
export async function* untilNow(changes: ChangeStream, feed: ChangeFeed, limit = 1000) {
  const mark = await changes.mark();
  for (let position: string | null = null; !position || changes.compare(position, mark) < 0;) {
    const batch = await feed.next(limit);
    position = batch.position ?? position;
    yield batch;
  }
}

export interface Caught {
  batches: ChangeBatch[];
  /** By target, sorted. */
  keys: Record<string, Key[]>;
  truncated: string[];
}

/**
 * Bootstraps, then keeps a copy in memory by doing only what the feed says. The copy is right only
 * if the feed names every document that changed.
 */
export async function mirror<Opened extends { source: Source; changes: ChangeStream }>(
  opened: Opened,
) {
  const { source, changes } = opened;
  await changes.publish();
  const start = await changes.create();
  let targets = await source.targets();
  const copies = new Map<string, Map<Key, string>>();
  const targetOf = (name: string) => targets.find((target) => target.name === name)!;
  async function bootstrap(name: string) {
    const items = await readWhole(source, targetOf(name));
    copies.set(name, new Map(items.map(({ key, content }) => [key, content.json])));
  }
  for (const target of targets) await changes.prime!(target, 1);
  for (const { name } of targets) await bootstrap(name);
  let [feed, acknowledged] = [await changes.follow(start), start];

  async function catchUp(limit?: number, acknowledges = true): Promise<Caught> {
    const batches: ChangeBatch[] = [];
    const keys: Record<string, Key[]> = {};
    for await (const batch of untilNow(changes, feed, limit)) {
      batches.push(batch);
      for (const [name, changed] of batch.keys) {
        keys[name] = [...new Set([...(keys[name] ?? []), ...changed])].sort();
        const requests = changed.map((key) => ({ key }));
        for (const result of await readAll(source, targetOf(name), requests)) {
          if (result.status !== 'found') copies.get(name)!.delete(result.key);
          else copies.get(name)!.set(result.key, (result.content as RecordContent).json);
        }
      }
      if (batch.truncated.length > 0) targets = await source.targets();
      for (const name of batch.truncated) await bootstrap(name);
      if (batch.position !== null && acknowledges)
        feed.acknowledge((acknowledged = batch.position));
    }
    const truncated = [...new Set(batches.flatMap((batch) => batch.truncated))].sort();
    return { batches, keys, truncated };
  }

  /** Goes on with a new feed from what was acknowledged, as after a crash. */
  async function restart() {
    await feed.close();
    feed = await changes.follow(acknowledged);
  }

  const texts = (name = targets[0].name) => Object.fromEntries(copies.get(name)!);
  const documents = (name?: string): Record<Key, any> =>
    Object.fromEntries(Object.entries(texts(name)).map(([key, json]) => [key, JSON.parse(json)]));
  return { ...opened, feed, start, targets, catchUp, restart, texts, documents };
}
