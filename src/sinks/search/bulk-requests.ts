import { sizeBytes } from '../../settings/shapes';
import type { SearchSinkConfig } from './config';
import type { WriteResult } from '../../model/sink';
import type { Action } from './actions';

/**
 * `require_alias` does not cover deletes, and a delete with an external version creates a missing
 * index. One other action in the request prevents that. This one changes nothing.
 */
export const GUARD = Buffer.from('{"update":{"_id":"keelsync-guard"}}\n{"doc":{}}\n');

/** What is kept of an action until it is answered. */
export interface Part extends Omit<Action, 'lines'> {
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

/**
 * Packs the actions into requests, and puts the result of each entry that is not to be sent into
 * `results`. No line outlives its encoding: text that waits for the sink is what the collector pays for.
 */
export function* requestsOf(
  limits: SearchSinkConfig['bulk'],
  entries: Iterable<Action | WriteResult>,
  results: (WriteResult | null)[],
): Generator<BulkRequest> {
  const maxBytes = sizeBytes(limits.maxBytes) - GUARD.length;
  const maxDocumentBytes = sizeBytes(limits.maxDocumentBytes);
  const lines: string[] = [];
  const parts: Part[] = [];
  let total = 0;

  function pack(): BulkRequest {
    const body = Buffer.allocUnsafe(total);
    let filled = 0;
    for (const line of lines.splice(0)) filled += body.write(line, filled);
    total = 0;
    return { body, parts: parts.splice(0) };
  }

  for (const entry of entries) {
    if ('status' in entry) {
      results.push(entry);
      continue;
    }
    const { id, deletes } = entry;
    const bytes = Buffer.byteLength(entry.lines);
    if (bytes > maxDocumentBytes && !deletes) {
      const reason = `the document has ${bytes} bytes, above sink.bulk.maxDocumentBytes (${limits.maxDocumentBytes})`;
      results.push({ status: 'rejected', reason });
      continue;
    }
    const full = parts.length === limits.maxDocuments || total + bytes > maxBytes;
    if (full && parts.length > 0) yield pack();
    parts.push({ id, deletes, bytes, position: results.push(null) - 1 });
    lines.push(entry.lines);
    total += bytes;
  }
  if (parts.length > 0) yield pack();
}
