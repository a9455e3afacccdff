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
const FIRST_BUFFER_BYTES = 2 ** 14;

/** Packs the actions into requests within the limits, and adds what is not to be sent to `refused`. */
export function* requestsOf(
  limits: SearchSinkConfig['bulk'],
  entries: Iterable<Action | Refusal>,
  refused: Map<number, Refusal>,
): Generator<BulkRequest> {
  const maxBytes = sizeBytes(limits.maxBytes) - GUARD.length;
  const maxDocumentBytes = sizeBytes(limits.maxDocumentBytes);
  const parts: Part[] = [];
  let position = -1;
  // Each action goes into the buffer at once: what outlives its turn is what the collector pays for.
  let buffer = Buffer.allocUnsafe(FIRST_BUFFER_BYTES);
  let filled = 0;

  for (const entry of entries) {
    position++;
    if ('status' in entry) {
      refused.set(position, entry);
      continue;
    }
    const { id, head, source, start, end } = entry;
    const bytes = Buffer.byteLength(head) + (source ? end - start + 1 : 0);
    if (bytes > maxDocumentBytes && source) {
      const reason = `the document has ${bytes} bytes, above sink.bulk.maxDocumentBytes (${limits.maxDocumentBytes})`;
      refused.set(position, { status: 'rejected', reason });
      continue;
    }
    if (parts.length > 0 && (parts.length === limits.maxDocuments || filled + bytes > maxBytes)) {
      yield { body: buffer.subarray(0, filled), parts: parts.splice(0) };
      buffer = Buffer.allocUnsafe(FIRST_BUFFER_BYTES);
      filled = 0;
    }
    if (filled + bytes > buffer.length) {
      const larger = Buffer.allocUnsafe(Math.max(8 * buffer.length, filled + bytes));
      buffer.copy(larger, 0, 0, filled);
      buffer = larger;
    }
    filled += buffer.write(head, filled);
    if (source) {
      filled += source.copy(buffer, filled, start, end);
      buffer[filled++] = LINE_BREAK;
    }
    parts.push({ id, deletes: source === null, bytes, position });
  }
  if (parts.length > 0) yield { body: buffer.subarray(0, filled), parts };
}
