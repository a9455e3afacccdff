import { once } from 'node:events';
import { connect } from 'node:net';
import { BSON } from 'mongodb';
import type { ChangeBatch, Position } from '../../../src/model/change-stream';
import type { Source } from '../../../src/model/source';
import { openMongodbSource } from '../../../src/sources/mongodb';
import { mongodbSource } from '../../../src/sources/mongodb/config';
import { adapterContext } from '../../support/adapter-context';
import { firstTargetOf } from '../../support/first-target';

const OP_MSG = 2013;

/** Call once in a file. The sources that it opens are closed after each test. */
export function useSources() {
  const opened: Source[] = [];
  afterEach(() => Promise.all(opened.splice(0).map((source) => source.close())));
  function open(url: string, collections: unknown[] = ['things'], more = {}) {
    const config = mongodbSource.parse({ kind: 'mongodb', url, collections, ...more });
    opened.push(openMongodbSource(config, adapterContext()));
    return opened.at(-1)!;
  }
  return { open, first: (...given: Parameters<typeof open>) => firstTargetOf(open(...given)) };
}

/** Every item of the first target as a bootstrap reads it, in `parts` ranges and pages of `limit`. */
export async function readByRanges(source: Source, parts: number, limit: number) {
  const [target] = await source.targets();
  const items = [];
  for (const range of await source.ranges!.split(target, parts)) {
    for (let page; (page = await source.ranges!.read(target, range, limit)).length > 0;) {
      items.push(...page);
      range.after = page.at(-1)!.key;
    }
  }
  return items;
}

/** The batches from a position up to a new mark. */
export async function followFrom(source: Source, from: Position, limit = 1000) {
  const changes = source.changes!;
  const [feed, mark] = [await changes.follow(from), await changes.mark()];
  const batches: ChangeBatch[] = [];
  try {
    do batches.push(await feed.next(limit));
    while (changes.compare(batches.at(-1)!.position!, mark) < 0);
  } finally {
    await feed.close();
  }
  const keys = batches.flatMap((batch) => [...batch.keys.values()].flat());
  return { batches, keys, position: batches.at(-1)!.position! };
}

/** A member of a document as bytes, for the values that the driver cannot write. */
export function element(type: number, name: string, hex = ''): Buffer {
  return Buffer.concat([Buffer.of(type), Buffer.from(`${name}\0`), Buffer.from(hex, 'hex')]);
}

export function documentOf(...elements: (Buffer | object)[]): Buffer {
  const parts = elements.map((one) =>
    Buffer.isBuffer(one) ? one : BSON.serialize(one).subarray(4, -1),
  );
  const bytes = Buffer.concat([Buffer.alloc(4), ...parts, Buffer.of(0)]);
  bytes.writeInt32LE(bytes.length);
  return bytes;
}

/** Inserts a document byte for byte. The command is sent by hand, since the driver takes only objects. */
export async function insertBytes(
  url: string,
  collection: string,
  document: Buffer,
): Promise<void> {
  const { hostname, port, pathname } = new URL(url);
  const documents = documentOf(element(3, '0', document.toString('hex'))).toString('hex');
  const body = documentOf(
    { insert: collection, $db: pathname.slice(1) },
    element(4, 'documents', documents),
  );
  const head = Buffer.alloc(21);
  head.writeInt32LE(head.length + body.length);
  head.writeInt32LE(OP_MSG, 12);
  const socket = connect(Number(port), hostname);
  socket.write(Buffer.concat([head, body]));
  const [reply] = await once(socket, 'data').finally(() => socket.destroy());
  expect(BSON.deserialize(reply.subarray(head.length))).toMatchObject({ ok: 1, n: 1 });
}
