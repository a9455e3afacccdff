import type { Duplex } from 'node:stream';
import { filterSocket } from '../long-messages';

// The driver holds each message of the server whole, and one row can take a gigabyte. The stream
// needs keys only, so large values are cut out on their way from the socket to the driver.

const LARGE_MESSAGE = 2 ** 20;
const LARGE_VALUE = 2 ** 16;

/** Our own kind of column in a tuple, beside pgoutput's: a value that was cut out. */
export const CUT = 'x'.charCodeAt(0);

const [COPY_DATA, NULL, TOASTED] = Buffer.from('dnu');
/** The header of a piece of the log, and the tag of the pgoutput message in it. */
const HEAD_BYTES = 26;

/** What a parser does with the next bytes: it gets them, or they are dropped or handed on. */
type Need = { read: number } | { drop: number } | { pass: number };
type Parser<T> = Generator<Need, T, Buffer>;

/** The tuples of an INSERT, UPDATE or DELETE, in `left` bytes. */
function* cutRow(left: number): Parser<Buffer[]> {
  const kept: Buffer[] = [];
  function* keep(length: number): Parser<Buffer> {
    const bytes = yield { read: length };
    left -= length;
    kept.push(bytes);
    return bytes;
  }
  yield* keep(4);
  while (left > 0) {
    for (let columns = (yield* keep(3)).readUInt16BE(1); columns > 0; columns--) {
      const [kind] = yield* keep(1);
      if (kind === NULL || kind === TOASTED) continue;
      const length = (yield* keep(4)).readUInt32BE();
      if (length <= LARGE_VALUE) {
        yield* keep(length);
        continue;
      }
      kept.splice(-2, 2, Buffer.of(CUT));
      yield { drop: length };
      left -= length;
    }
  }
  return kept;
}

function* cutMessage(length: number): Parser<Buffer[]> {
  const head = yield { read: HEAD_BYTES };
  const left = length - HEAD_BYTES;
  const tag = head.toString('latin1', HEAD_BYTES - 1);
  if ('IUD'.includes(tag)) return [head, ...(yield* cutRow(left))];
  if (tag !== 'M') return [head, yield { read: left }];
  // Another program's logical message, of which the start is enough to tell that it is not a mark.
  const start = yield { read: LARGE_VALUE };
  yield { drop: left - LARGE_VALUE };
  return [head, start];
}

const NEXT_HEADER: Need = { read: 5 };

/** Where the whole, small messages from `at` on end. They pass as one piece. */
function endOfWhole(chunk: Buffer, at: number): number {
  while (at + 5 <= chunk.length) {
    const length = chunk.readUInt32BE(at + 1);
    if (length > LARGE_MESSAGE || at + 1 + length > chunk.length) break;
    at += 1 + length;
  }
  return at;
}

function* messages(emit: (bytes: Buffer) => void): Parser<never> {
  for (;;) {
    const header = yield NEXT_HEADER;
    const length = header.readUInt32BE(1) - 4;
    if (header[0] !== COPY_DATA || length <= LARGE_MESSAGE) {
      emit(header);
      yield { pass: length };
      continue;
    }
    const message = Buffer.concat([header, ...(yield* cutMessage(length))]);
    message.writeUInt32BE(message.length - 1, 1);
    emit(message);
  }
}

/** Returns a function that takes the server's bytes as they come, and gives them back without large values. */
export function largeValueFilter(): (chunk: Buffer) => Buffer {
  let out: Buffer[] = [];
  const parser = messages((bytes) => out.push(bytes));
  let need = parser.next().value;
  let gathered: Buffer[] = [];
  let done = 0;
  return (chunk) => {
    out = [];
    for (let at = 0; ;) {
      if (need === NEXT_HEADER && done === 0)
        out.push(chunk.subarray(at, (at = endOfWhole(chunk, at))));
      const total = 'read' in need ? need.read : 'drop' in need ? need.drop : need.pass;
      const piece = chunk.subarray(at, at + total - done);
      if ('read' in need) gathered.push(piece);
      if ('pass' in need) out.push(piece);
      at += piece.length;
      done += piece.length;
      if (done < total) return Buffer.concat(out);
      need = parser.next(Buffer.concat(gathered)).value;
      [gathered, done] = [[], 0];
    }
  };
}

/** The server must be between two messages. */
export function cutLargeValues(socket: Duplex): void {
  const filter = largeValueFilter();
  filterSocket(socket, (read) => (chunk) => read(filter(chunk)));
}
