// What a sink is given to write, and what it answers. Documents travel as one block of bytes, so
// that a batch costs a few objects however many rows it has.

import type { Marks } from './digest';
import { ownsId } from './ids';
import type { Location, Stamp } from './sink';
import type { IdForm, Key } from './target';

/** Entry `n` of each list belongs to write `n`. */
export interface WriteBatch {
  ids: string[];
  /** The documents in UTF-8, one after another. Each is a JSON object on one line. */
  bodies: Buffer;
  /** Write `n` has the bytes from `offsets[n]` to `offsets[n + 1]`. One without bytes deletes. */
  offsets: Uint32Array;
  /** The bucket at `2n`, and the hash at `2n + 1`. */
  marks: Uint32Array;
  /** To be stored with a document whose id is a hash of it. */
  keys: (Key | undefined)[];
  /** Where the document is to live, or lives if it is deleted, when its id alone does not say. */
  locations: (Location | undefined)[];
}

/** Records as a source has read them, laid out as a `WriteBatch` is. */
export interface PackedRecords extends Pick<WriteBatch, 'bodies' | 'offsets' | 'marks'> {
  keys: Key[];
  /** Further keys, about which only `Source.read` can answer: large, faulty or absent ones. */
  unread: Key[];
}

/** Why one write was not applied. */
export type Refusal =
  /** This equal or later stamp came first. The engine reads the item again. */
  | { status: 'conflict'; stamp: Stamp }
  /** A passing reason, such as back-pressure. */
  | { status: 'retry'; reason: string }
  /** The document itself is at fault. */
  | { status: 'rejected'; reason: string };

/** How many writes had each effect. `absent` counts deletes that found nothing. */
export type Applied = Record<'created' | 'updated' | 'deleted' | 'absent', number>;

export interface WriteReport {
  applied: Applied;
  /** By their place in the batch. Every other write was applied. */
  refused: Map<number, Refusal>;
}

export function emptyReport(): WriteReport {
  return { applied: { created: 0, updated: 0, deleted: 0, absent: 0 }, refused: new Map() };
}

export function addApplied(sum: Applied, more: Applied): void {
  for (const effect of Object.keys(sum) as (keyof Applied)[]) sum[effect] += more[effect];
}

export function isDelete({ offsets }: WriteBatch, at: number): boolean {
  return offsets[at] === offsets[at + 1];
}

const OPENING_BRACE = 0x7b;

/** What no sink may apply: a write outside the target's ids, or of something that is no object. */
export function refusalIn(batch: WriteBatch, at: number, form: IdForm): Refusal | null {
  if (!ownsId(form, batch.ids[at] as string)) {
    return { status: 'rejected', reason: `the id is not one of ${form.prefix}` };
  }
  if (isDelete(batch, at) || batch.bodies[batch.offsets[at] as number] === OPENING_BRACE)
    return null;
  return { status: 'rejected', reason: 'the document is not a JSON object' };
}

export interface BatchBuilder {
  put(id: string, key: Key, json: string, marks: Marks, location?: Location): void;
  remove(id: string, location?: Location): void;
  build(): WriteBatch;
}

export function startBatch(): BatchBuilder {
  const [ids, texts, numbers] = [[] as string[], [] as string[], [] as number[]];
  const keys: WriteBatch['keys'] = [];
  const locations: WriteBatch['locations'] = [];
  function add(id: string, key: Key | undefined, text: string, location?: Location): void {
    ids.push(id);
    keys.push(key);
    texts.push(text);
    locations.push(location);
  }
  return {
    put(id, key, json, { bucket, hash }, location) {
      // JSON allows a line break only outside a string, where it is white space. No put is empty.
      add(id, key, json.includes('\n') ? json.replaceAll('\n', ' ') : json || ' ', location);
      numbers.push(bucket, hash);
    },
    remove(id, location) {
      add(id, undefined, '', location);
      numbers.push(0, 0);
    },
    build() {
      const bodies = Buffer.allocUnsafe(
        texts.reduce((sum, text) => sum + Buffer.byteLength(text), 0),
      );
      const offsets = new Uint32Array(texts.length + 1);
      let filled = 0;
      texts
        .splice(0)
        .forEach((text, at) => (offsets[at + 1] = filled += bodies.write(text, filled)));
      return { ids, bodies, offsets, marks: Uint32Array.from(numbers), keys, locations };
    },
  };
}
