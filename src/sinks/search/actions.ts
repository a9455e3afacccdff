import { isHashedId, ownsId } from '../../model/ids';
import type { Stamp, Write, WriteResult } from '../../model/sink';
import type { Target } from '../../model/target';

export interface Action {
  id: string;
  /** The lines of a bulk request, each ending in a line break. */
  lines: string;
  deletes: boolean;
}

/** One longer id would fail its whole request. */
const MAX_ID_BYTES = 512;
const EMPTY_OBJECT = /^\{\s*\}/;

const versioned = (stamp: Stamp): string => `,"version":${stamp},"version_type":"external"}}\n`;

/** Outside a string, where alone JSON allows it, a line break is only white space. */
function oneLine(json: string): string {
  return json.includes('\n') ? json.replaceAll('\n', ' ') : json;
}

/** Documents are never parsed here: that would cost time and digits. */
export function* actionsOf(
  connectorId: string,
  target: Target,
  writes: Write[],
  stamp: Stamp,
): Generator<Action | WriteResult> {
  const version = versioned(stamp);
  // The id prefix stands for the target, so that a query on it selects exactly the target's ids.
  const owner = `{"_keelsync":{"connector":${JSON.stringify(connectorId)},"target":${JSON.stringify(target.ids.prefix)}`;

  function actionOf(write: Write): Action | WriteResult {
    if (!ownsId(target.ids, write.id)) {
      return { status: 'rejected', reason: `the id is not one of ${target.ids.prefix}` };
    }
    if (write.id.length * 3 > MAX_ID_BYTES && Buffer.byteLength(write.id) > MAX_ID_BYTES) {
      return { status: 'rejected', reason: `the id is longer than ${MAX_ID_BYTES} bytes` };
    }
    const id = JSON.stringify(write.id);
    if (write.op === 'delete') {
      const routing = write.location ? `,"routing":${JSON.stringify(write.location)}` : '';
      return { id: write.id, lines: `{"delete":{"_id":${id}${routing}${version}`, deletes: true };
    }
    if (!write.json.startsWith('{')) {
      return { status: 'rejected', reason: 'the document is not a JSON object' };
    }
    const key = isHashedId(target.ids, write.id) ? `,"key":${JSON.stringify(write.key)}` : '';
    const rest = EMPTY_OBJECT.test(write.json) ? '}' : `,${oneLine(write.json).slice(1)}`;
    const { bucket, hash } = write.marks;
    return {
      id: write.id,
      lines: `{"index":{"_id":${id}${version}${owner},"bucket":${bucket},"hash":${hash}${key}}${rest}\n`,
      deletes: false,
    };
  }
  for (const write of writes) yield actionOf(write);
}

export function copyAction(id: string, stamp: Stamp, source: string): Action {
  const lines = `{"index":{"_id":${JSON.stringify(id)}${versioned(stamp)}${oneLine(source)}\n`;
  return { id, lines, deletes: false };
}
