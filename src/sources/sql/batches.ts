// Turns what a stretch of the log touched into batches of keys.

import type { ChangeBatch } from '../../model/change-stream';
import type { Key } from '../../model/target';
import type { SqlTable } from './schema';
import { EVERY_KEY, type Watch } from './watches';

export type Affected =
  | { kind: 'keys'; keys: Iterable<Key> }
  /** Too many to wait for, or not to be found now. The tokens are for `ChangeStream.expand`. */
  | { kind: 'later'; tokens: string[] }
  /** The values were logged under a type that the column no longer has. */
  | { kind: 'unknown' };

export interface Traced<W> extends Pick<ChangeBatch, 'position' | 'committedAt' | 'marked'> {
  /** The values of each watch's columns, joined like a key. */
  values: Map<W, Set<string>>;
  /** Targets with a change that cannot be traced to its documents. */
  everything: Set<string>;
}

/** Cuts keys into batches of at most `limit`. There is always at least one. */
function cut(changed: Map<string, Set<Key>>, limit: number): Map<string, Key[]>[] {
  const pages = [new Map<string, Key[]>()];
  let room = limit;
  for (const [name, set] of changed) {
    const keys = [...set];
    for (let at = 0; at < keys.length;) {
      if (room === 0) {
        pages.push(new Map());
        room = limit;
      }
      const page = keys.slice(at, at + room);
      pages.at(-1)?.set(name, page);
      at += page.length;
      room -= page.length;
    }
  }
  return pages;
}

/** Only the last batch carries the position, so a crash in between replays the whole stretch. */
export async function* batchesOf<W extends Watch<SqlTable>>(
  affectedKeys: (watch: W, values: Set<string>) => Promise<Affected>,
  stretch: Traced<W>,
  limit: number,
  views: Set<string>,
): AsyncGenerator<ChangeBatch> {
  // By name, because a stretch may span two plans of one table.
  const found = new Map<string, Set<Key>>();
  const fanOuts = new Map<string, string[]>();
  await Promise.all(
    [...stretch.values].map(async ([watch, values]) => {
      const { name } = watch.plan;
      const affected = await affectedKeys(watch, values);
      if (affected.kind === 'unknown') stretch.everything.add(name);
      else if (affected.kind === 'later') {
        fanOuts.set(name, [...(fanOuts.get(name) ?? []), ...affected.tokens]);
      } else {
        const keys = found.get(name) ?? new Set();
        for (const key of affected.keys) keys.add(key);
        found.set(name, keys);
      }
    }),
  );

  // Rows that leave a table can bring others into a view, and those are not in the sink yet.
  for (const name of stretch.everything) {
    if (views.has(name)) fanOuts.set(name, [EVERY_KEY]);
  }
  const { committedAt, position, marked } = stretch;
  const pages = cut(found, limit);
  const last = pages.pop() as Map<string, Key[]>;
  for (const keys of pages)
    yield { keys, truncated: [], position: null, committedAt, marked: false };
  yield { keys: last, fanOuts, truncated: [...stretch.everything], position, committedAt, marked };
}
