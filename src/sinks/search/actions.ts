// Spells writes as the lines of a bulk request. Documents are never parsed: that would cost time and digits.

import { isDelete, type Refusal, refusalIn, type WriteBatch } from '../../model/batch';
import { isHashedId } from '../../model/ids';
import type { Location, Stamp } from '../../model/sink';
import type { Target } from '../../model/target';
import type { Aid } from './search-aids';

/** The text `head`, then the bytes of `source` from `start` to `end` and a line break, if any. */
export interface Action {
  id: string;
  head: string;
  source: Buffer | null;
  start: number;
  end: number;
}

/** One longer id would fail its whole request. */
export const MAX_ID_BYTES = 512;

const CLOSING_BRACE = 0x7d;
const SPACE = 0x20;

export function deleteAction(id: string, location: Location | undefined, stamp: Stamp): Action {
  const head = `{"delete":${addressOf(id, location)}${versioned(stamp)}`;
  return { id, head, source: null, start: 0, end: 0 };
}

function addressOf(id: string, location: Location | undefined): string {
  const routing = location ? `,"routing":${JSON.stringify(location)}` : '';
  return `{"_id":${JSON.stringify(id)}${routing}`;
}

export const versioned = (stamp: Stamp): string =>
  `,"version":${stamp},"version_type":"external"}}\n`;

/** How every document starts. The id prefix stands for the target, so that a query on it selects exactly the target's ids. */
export const ownerOf = (connectorId: string, { ids }: Target): string =>
  `{"_keelsync":{"connector":${JSON.stringify(connectorId)},"target":${JSON.stringify(ids.prefix)}`;

export function* actionsOf(
  connectorId: string,
  target: Target,
  batch: WriteBatch,
  stamp: Stamp,
  aid: Aid | null = null,
): Generator<Action | Refusal> {
  const { ids, bodies, offsets, marks, keys, locations } = batch;
  const version = versioned(stamp);
  const owner = ownerOf(connectorId, target);

  function actionOf(at: number): Action | Refusal {
    const id = ids[at] as string;
    if (id.length * 3 > MAX_ID_BYTES && Buffer.byteLength(id) > MAX_ID_BYTES) {
      return { status: 'rejected', reason: `the id is longer than ${MAX_ID_BYTES} bytes` };
    }
    if (isDelete(batch, at)) return deleteAction(id, locations[at], stamp);

    let source = bodies;
    let start = offsets[at] as number;
    let end = offsets[at + 1] as number;
    const aided = aid?.(bodies.toString('utf8', start, end));
    if (aided?.json)
      [source, start, end] = [Buffer.from(aided.json), 0, Buffer.byteLength(aided.json)];
    // Our own member takes the place of the document's opening brace.
    let first = ++start;
    while (first < end && (source[first] as number) <= SPACE) first++;
    const comma = source[first] === CLOSING_BRACE ? '' : ',';
    const key = isHashedId(target.ids, id) ? `,"key":${JSON.stringify(keys[at])}` : '';
    const own = `${owner},"bucket":${marks[2 * at]},"hash":${marks[2 * at + 1]}${key}${aided?.members ?? ''}}`;
    return {
      id,
      head: `{"index":${addressOf(id, locations[at])}${version}${own}${comma}`,
      source,
      start,
      end,
    };
  }

  for (let at = 0; at < ids.length; at++) yield refusalIn(batch, at, target.ids) ?? actionOf(at);
}

/** Stores a document as another index has it. */
export function copyAction(id: string, stamp: Stamp, stored: string, location?: Location): Action {
  const source = Buffer.from(stored.replaceAll('\n', ' '));
  const head = `{"index":${addressOf(id, location)}${versioned(stamp)}`;
  return { id, head, source, start: 0, end: source.length };
}
