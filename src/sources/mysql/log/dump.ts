// Receives the binary log as a replica does. The driver logs in, and the packets are then read here,
// so that the server is held back while nobody takes events and no event is too large to hold.

import { randomInt } from 'node:crypto';
import type { Database } from '../database';
import { cursorLost } from '../errors';
import { quoteText } from '../tokens';
import { encodeGtids } from './gtids';
import type { Place } from './position';

const FULL_PACKET = 0xffffff;
const BUFFERED_BYTES = 4 * 2 ** 20;
/** Of a longer event only the start is kept, which says whose rows it holds. */
const MAX_PACKETS = 3;
const HEARTBEAT_NS = 1e9;
const SILENCE_MS = 30_000;
const [COM_BINLOG_DUMP, COM_BINLOG_DUMP_GTID, LOG_UNREADABLE] = [0x12, 0x1e, 1236];

export interface Dump {
  /** The next event, if one has arrived. It throws once the connection has ended and none is left. */
  take(): Buffer | undefined;
  /** Returns when there may be more to take. */
  wait(milliseconds: number): Promise<void>;
  close(): void;
}

function number(value: number, bytes: 1 | 2 | 3 | 4): Buffer {
  const buffer = Buffer.alloc(bytes);
  buffer.writeUIntLE(value, 0, bytes);
  return buffer;
}

function requestOf({ file, offset }: Place, gtids: string | undefined): Buffer {
  // The server ends the stream of any other replica with our id, and people choose small ones.
  const head = [number(0, 2), number(randomInt(2 ** 31, 2 ** 32), 4)];
  const set = gtids === undefined ? undefined : encodeGtids(gtids);
  const [noFile, start] = [number(0, 4), [number(4, 4), number(0, 4)]];
  const body = Buffer.concat(
    set
      ? [number(COM_BINLOG_DUMP_GTID, 1), ...head, noFile, ...start, number(set.length, 4), set]
      : [number(COM_BINLOG_DUMP, 1), number(offset, 4), ...head, Buffer.from(file)],
  );
  return Buffer.concat([number(body.length, 3), number(0, 1), body]);
}

/** Returns a function that takes the socket's chunks, and hands each whole message to `deliver`. */
function unpacker(deliver: (message: Buffer) => void): (chunk: Buffer) => void {
  let chunks: Buffer[] = [];
  let [size, needed, packets] = [0, 4, 0];
  let parts: Buffer[] = [];
  return (chunk) => {
    chunks.push(chunk);
    if ((size += chunk.length) < needed) return;
    const data = chunks.length === 1 ? chunk : Buffer.concat(chunks);
    let at = 0;
    for (;;) {
      needed = data.length - at < 4 ? 4 : 4 + data.readUIntLE(at, 3);
      if (data.length - at < needed) break;
      const payload = data.subarray(at + 4, (at += needed));
      if (++packets <= MAX_PACKETS) parts.push(payload);
      else parts.length = 1;
      if (payload.length === FULL_PACKET) continue;
      deliver(parts.length === 1 ? (parts[0] as Buffer) : Buffer.concat(parts));
      [parts, packets] = [[], 0];
    }
    size = data.length - at;
    chunks = size > 0 ? [data.subarray(at)] : [];
  };
}

function failureIn(db: Database, message: Buffer): unknown {
  if (message[0] !== 0xff) return db.explain(new Error('the server ended the binary log stream'));
  const [errno, text] = [message.readUInt16LE(1), message.toString('utf8', 9)];
  if (errno === LOG_UNREADABLE && !/same server_/.test(text))
    return cursorLost(`the server cannot continue its binary log (${text})`);
  return db.explain(Object.assign(new Error(text), { errno }));
}

export async function openDump(db: Database, from: Place, by: 'offset' | 'gtids'): Promise<Dump> {
  const connection = await db.dedicated();
  const { mariadb } = connection;
  const gtids = by === 'gtids' ? from.gtids : undefined;
  const settings = [
    // This says that checksums are understood, and that the first event needs none.
    ...['master', 'source'].flatMap((name) => [
      `@${name}_binlog_checksum = 'NONE'`,
      `@${name}_heartbeat_period = ${HEARTBEAT_NS}`,
    ]),
    // The server must outwait a sink that is down.
    'net_write_timeout = 86400',
    ...(mariadb ? ['@mariadb_slave_capability = 4'] : []),
    ...(mariadb && gtids !== undefined ? [`@slave_connect_state = ${quoteText(gtids)}`] : []),
  ];
  await connection
    .run(`SET ${settings.join(', ')}`, () => undefined)
    .catch((error: unknown) => {
      connection.destroy();
      throw db.explain(error);
    });

  const socket = connection.detach();
  let events: Buffer[] = [];
  let [taken, buffered, silence] = [0, 0, 0];
  let failure: unknown;
  let wake = (): void => undefined;
  function fail(error: unknown): void {
    failure ??= error;
    connection.destroy();
    wake();
  }
  const unpack = unpacker((message) => {
    if (message[0] !== 0) return fail(failureIn(db, message));
    events.push(message.subarray(1));
    if ((buffered += message.length) > BUFFERED_BYTES) socket.pause();
  });
  socket.on('data', (chunk: Buffer) => {
    silence = 0;
    unpack(chunk);
    wake();
  });
  socket.on('close', () => fail(db.explain(new Error('the binary log stream was cut off'))));
  socket.write(requestOf(from, mariadb ? undefined : gtids));

  return {
    take() {
      if (taken < events.length) return events[taken++];
      if (failure) throw failure;
      [events, taken, buffered] = [[], 0, 0];
      socket.resume();
      return undefined;
    },
    wait: (milliseconds) =>
      new Promise((resolve) => {
        const timer = setTimeout(() => {
          if ((silence += milliseconds) < SILENCE_MS) return resolve();
          fail(db.explain(new Error(`no heartbeat came for ${SILENCE_MS / 1000} s`)));
        }, milliseconds);
        wake = () => (clearTimeout(timer), resolve());
        if (failure || taken < events.length) wake();
      }),
    close: () => fail(new Error('the change feed is closed')),
  };
}
