// Spells writes as the lines of a bulk request. Documents are never parsed: that would cost time and digits.

import { isDelete, type Refusal, refusalIn, type WriteBatch } from '../../model/batch';
import { isHashedId } from '../../model/ids';
import type { Location, Stamp } from '../../model/sink';
import type { Target } from '../../model/target';

/** The text `head`, then the bytes of `source` from `start` to `end` and a line break, if any. */
export interface Action {
  id: string;
  head: string;
  source: Buffer | null;
  start: number;
  end: number;
}

/** One longer id would fail its whole request. */
const MAX_ID_BYTES = 512;

const CLOSING_BRACE = 0x7d;
const SPACE = 0x20;

function addressOf(id: string, location: Location | undefined): string {
  const routing = location ? `,"routing":${JSON.stringify(location)}` : '';
  return `{"_id":${JSON.stringify(id)}${routing}`;
}

const versioned = (stamp: Stamp): string => `,"version":${stamp},"version_type":"external"}}\n`;

export function* actionsOf(
  connectorId: string,
  target: Target,
  batch: WriteBatch,
  stamp: Stamp,
): Generator<Action | Refusal> {
  const { ids, bodies, offsets, marks, keys, locations } = batch;
  const version = versioned(stamp);
  // The id prefix stands for the target, so that a query on it selects exactly the target's ids.
  const owner = `{"_keelsync":{"connector":${JSON.stringify(connectorId)},"target":${JSON.stringify(target.ids.prefix)}`;

  function actionOf(at: number): Action | Refusal {
    const id = ids[at] as string;
    if (id.length * 3 > MAX_ID_BYTES && Buffer.byteLength(id) > MAX_ID_BYTES) {
      return { status: 'rejected', reason: `the id is longer than ${MAX_ID_BYTES} bytes` };
    }
    const address = addressOf(id, locations[at]) + version;
    if (isDelete(batch, at))
      return { id, head: `{"delete":${address}`, source: null, start: 0, end: 0 };

    // Our own member takes the place of the document's opening brace.
    const [start, end] = [(offsets[at] as number) + 1, offsets[at + 1] as number];
    let first = start;
    while (first < end && (bodies[first] as number) <= SPACE) first++;
    const comma = bodies[first] === CLOSING_BRACE ? '' : ',';
    const key = isHashedId(target.ids, id) ? `,"key":${JSON.stringify(keys[at])}` : '';
    const head = `{"index":${address}${owner},"bucket":${marks[2 * at]},"hash":${marks[2 * at + 1]}${key}}${comma}`;
    return { id, head, source: bodies, start, end };
  }

  for (let at = 0; at < ids.length; at++) yield refusalIn(batch, at, target.ids) ?? actionOf(at);
}

/** Stores a document as another index has it. */
export function copyAction(id: string, stamp: Stamp, stored: string, location?: Location): Action {
  const source = Buffer.from(stored.replaceAll('\n', ' '));
  const head = `{"index":${addressOf(id, location)}${versioned(stamp)}`;
  return { id, head, source, start: 0, end: source.length };
}
