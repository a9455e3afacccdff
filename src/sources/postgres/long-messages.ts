// The driver joins the pieces of a long message in a buffer that it doubles again and again, and V8
// answers all those buffers with full collections. This joins them first, in one that is used again.

import type { Duplex } from 'node:stream';

const HEADER_BYTES = 5;
const [LEAST_BYTES, MOST_BYTES] = [2 ** 17, 2 ** 22];
const MAX_SPARE = 2;
const spare: Buffer[] = [];

/** Passes the server's bytes on, a long message in one piece. `read` must not keep what it is given. */
export function longMessageJoiner(read: (bytes: Buffer) => void): (chunk: Buffer) => void {
  const header = Buffer.alloc(HEADER_BYTES);
  /** Of the current message: how many bytes have come, and how many it has. */
  let [have, length] = [0, 0];
  let joined: Buffer | null = null;
  return (chunk) => {
    let passed = 0;
    for (let at = 0; at < chunk.length;) {
      if (have < HEADER_BYTES) {
        header[have++] = chunk[at++] as number;
        if (have < HEADER_BYTES) continue;
        length = 1 + header.readUInt32BE(1);
        // If the header came in two chunks, the driver has its start already.
        if (length >= LEAST_BYTES && length <= MOST_BYTES && at - passed >= HEADER_BYTES) {
          read(chunk.subarray(passed, at - HEADER_BYTES));
          joined = spare.pop() ?? Buffer.allocUnsafeSlow(MOST_BYTES);
          header.copy(joined);
          passed = at;
        }
      }
      const end = Math.min(chunk.length, at + length - have);
      if (joined) chunk.copy(joined, have, at, (passed = end));
      have += end - at;
      at = end;
      if (have < length) break;
      have = 0;
      if (!joined) continue;
      read(joined.subarray(0, length));
      if (spare.length < MAX_SPARE) spare.push(joined);
      joined = null;
    }
    if (passed < chunk.length) read(chunk.subarray(passed));
  };
}

/** Puts a filter before whoever reads the socket now. The server must be between two messages. */
export function filterSocket(
  socket: Duplex,
  filter: (read: (bytes: Buffer) => void) => (chunk: Buffer) => void,
): void {
  const readers = socket.listeners('data') as ((chunk: Buffer) => void)[];
  const read = (bytes: Buffer): void => {
    if (bytes.length > 0) for (const reader of readers) reader(bytes);
  };
  socket.removeAllListeners('data').on('data', filter(read));
}
