import type { Refusal } from '../../model/batch';
import { sizeBytes } from '../../settings/shapes';
import type { Action } from './actions';
import type { SearchSinkConfig } from './config';

/**
 * `require_alias` does not cover deletes, and a delete with an external version creates a missing
 * index. One other action in the request prevents that. This one changes nothing.
 */
export const GUARD = Buffer.from('{"update":{"_id":"keelsync-guard"}}\n{"doc":{}}\n');

/** What is kept of an action until it is answered. */
export interface Part {
  id: string;
  deletes: boolean;
  /** Among all the entries. */
  position: number;
  bytes: number;
}

export interface BulkRequest {
  body: Buffer;
  parts: Part[];
}

const bytesOf = (parts: Part[]): number => parts.reduce((sum, { bytes }) => sum + bytes, 0);

export function halvesOf({ body, parts }: BulkRequest): BulkRequest[] {
  const first = parts.slice(0, parts.length >> 1);
  return [
    { body: body.subarray(0, bytesOf(first)), parts: first },
    { body: body.subarray(bytesOf(first)), parts: parts.slice(first.length) },
  ];
}

const LINE_BREAK = 0x0a;

function pack(actions: Action[], parts: Part[]): BulkRequest {
  const body = Buffer.allocUnsafe(bytesOf(parts));
  let filled = 0;
  for (const { head, source, start, end } of actions) {
    filled += body.write(head, filled);
    if (source === null) continue;
    filled += source.copy(body, filled, start, end);
    body[filled++] = LINE_BREAK;
  }
  return { body, parts };
}

/** Packs the actions into requests within the limits, and adds what is not to be sent to `refused`. */
export function* requestsOf(
  limits: SearchSinkConfig['bulk'],
  entries: Iterable<Action | Refusal>,
  refused: Map<number, Refusal>,
): Generator<BulkRequest> {
  const maxBytes = sizeBytes(limits.maxBytes) - GUARD.length;
  const maxDocumentBytes = sizeBytes(limits.maxDocumentBytes);
  const [actions, parts] = [[] as Action[], [] as Part[]];
  let [total, position] = [0, -1];

  for (const entry of entries) {
    position++;
    if ('status' in entry) {
      refused.set(position, entry);
      continue;
    }
    const deletes = entry.source === null;
    const bytes = Buffer.byteLength(entry.head) + (deletes ? 0 : entry.end - entry.start + 1);
    if (bytes > maxDocumentBytes && !deletes) {
      const reason = `the document has ${bytes} bytes, above sink.bulk.maxDocumentBytes (${limits.maxDocumentBytes})`;
      refused.set(position, { status: 'rejected', reason });
      continue;
    }
    if (parts.length > 0 && (parts.length === limits.maxDocuments || total + bytes > maxBytes)) {
      yield pack(actions.splice(0), parts.splice(0));
      total = 0;
    }
    parts.push({ id: entry.id, deletes, bytes, position });
    actions.push(entry);
    total += bytes;
  }
  if (parts.length > 0) yield pack(actions.splice(0), parts);
}
