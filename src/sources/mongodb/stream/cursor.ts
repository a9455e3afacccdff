// One change stream on the database. The driver's own would resume by itself after an outage, also
// on a server that was restored meanwhile, and does not tell when a batch is the last for now.

import { once } from 'node:events';
import { type Document, Long, Timestamp } from 'mongodb';
import type { Key } from '../../../model/target';
import { documentIn, memberAt, membersIn, stringAt, type Value, valuesIn } from '../bson/elements';
import { keyOf } from '../bson/keys';
import type { Server } from '../server';

const CLOSE_MS = 1000;

export interface ChangeEvent {
  type: string;
  /** Its cluster time, which the events of one transaction share. */
  time: bigint;
  committedAt: number;
  /** For a rename, the new name. */
  collection?: string;
  key?: Key;
}

export interface Events {
  events: ChangeEvent[];
  /** The time up to which the server has read its log. It may have more events of that very time. */
  scanned: bigint;
}

export interface ChangeCursor {
  /** Waits up to `waitMs` if there are no events, except on the first call. */
  next(limit: number, waitMs: number): Promise<Events>;
  close(): Promise<void>;
}

function eventOf(document: Value): ChangeEvent {
  const members = membersIn(document);
  const { bytes, at } = members.get('clusterTime') as Value;
  const [collection, key, wallTime] = ['collection', 'key', 'wallTime'].map((name) =>
    members.get(name),
  );
  return {
    type: stringAt(members.get('operationType') as Value),
    time: bytes.readBigUInt64LE(at),
    // Servers before 6.0 give only the second.
    committedAt: wallTime
      ? Number(bytes.readBigInt64LE(wallTime.at))
      : bytes.readUInt32LE(at + 4) * 1000,
    collection: collection && stringAt(collection),
    key: key && keyOf(key),
  };
}

/** Every resume token since MongoDB 4.2 starts with the byte 0x82 and its cluster time, in hex. */
function timeOfToken(token: Value): bigint {
  const [, time] = /^82([0-9A-F]{16})/i.exec(stringAt(memberAt(token, '_data'))) ?? [];
  if (time === undefined) throw new Error('the server sent a resume token of an unknown form');
  return BigInt(`0x${time}`);
}

function pipelineOf(database: string, collections: string[], start: bigint): Document[] {
  const relevant = [
    {
      operationType: { $in: ['insert', 'update', 'replace', 'delete', 'drop'] },
      'ns.coll': { $in: collections },
    },
    { operationType: 'rename', 'to.db': database, 'to.coll': { $in: collections } },
    { operationType: 'invalidate' },
  ];
  return [
    { $changeStream: { startAtOperationTime: new Timestamp(start) } },
    { $match: { $or: relevant } },
    // Without its document, no event is too large to send.
    {
      $project: {
        operationType: 1,
        clusterTime: 1,
        wallTime: 1,
        collection: { $ifNull: ['$to.coll', '$ns.coll'] },
        key: '$documentKey._id',
      },
    },
  ];
}

/** Gives the events from `start` on, inclusive. */
export function openCursor(server: Server, collections: string[], start: bigint): ChangeCursor {
  const session = server.client.startSession({ causalConsistency: false });
  const pipeline = pipelineOf(server.database, collections, start);
  let id: Long | undefined;
  let asking: Promise<unknown> = Promise.resolve();

  async function next(batchSize: number, maxTimeMS: number): Promise<Events> {
    const command = id
      ? { getMore: id, collection: '$cmd.aggregate', batchSize, maxTimeMS }
      : { aggregate: 1, pipeline, cursor: { batchSize } };
    const reply = await server.command(command, { session, raw: true });
    const cursor = documentIn(reply.cursor as Buffer);
    const batch = memberAt(cursor, id ? 'nextBatch' : 'firstBatch');
    id = Long.fromBigInt(cursor.bytes.readBigInt64LE(memberAt(cursor, 'id').at));
    return {
      events: valuesIn(batch).map(eventOf),
      scanned: timeOfToken(memberAt(cursor, 'postBatchResumeToken')),
    };
  }

  return {
    next: (limit, waitMs) => (asking = next(limit, waitMs)) as Promise<Events>,
    async close() {
      // The session must not go back to the driver's pool while a command of ours uses it.
      const signal = AbortSignal.timeout(CLOSE_MS);
      await Promise.race([Promise.allSettled([asking]), once(signal, 'abort')]);
      const kill = { killCursors: '$cmd.aggregate', cursors: [id] };
      // A cursor that cannot be ended now times out on the server.
      if (id?.isZero() === false)
        await Promise.allSettled([server.command(kill, { session, signal })]);
      await session.endSession();
    },
  };
}
