import {
  type Applied,
  emptyReport,
  type Refusal,
  refusalIn,
  type WriteBatch,
  type WriteReport,
} from '../../model/batch';
import { hasCode, KeelsyncError } from '../../model/errors';
import { idStart } from '../../model/ids';
import type { Stamp } from '../../model/sink';
import type { Target } from '../../model/target';
import { refusalOf } from './failures';
import { type Keyspace, keyStartOf, runOn, scanKeys } from './keyspace';

/** A script holds up every other client, so each stays within a few milliseconds. */
const MAX_WRITES = 1000;
const MAX_BYTES = 2 ** 21;

const EFFECTS: Record<string, keyof Applied> = {
  c: 'created',
  u: 'updated',
  d: 'deleted',
  a: 'absent',
};

/** Key `n` gets the bytes of `values` up to `ends[n]` that no earlier key has. Without any, it is deleted. */
interface Changes {
  keys: (string | Buffer)[];
  values: Buffer;
  ends: number[];
}

const deletionOf = (keys: Changes['keys']): Changes => ({
  keys,
  values: Buffer.alloc(0),
  ends: keys.map(() => 0),
});

/** Adds to `letters` those of the writes that were made. Gives the current epoch if ours is stale. */
function apply(
  keyspace: Keyspace,
  target: Target,
  epoch: Stamp,
  changes: Changes,
  letters: string[] = [],
): Promise<Stamp | null> {
  return keyspace.connection.use(async (client) => {
    const ends = Buffer.allocUnsafe(4 * changes.ends.length);
    changes.ends.forEach((end, at) => ends.writeUInt32LE(end, 4 * at));
    const values = [String(epoch), changes.values, ends];
    const outcome = await runOn(keyspace, target, client, 'write', changes.keys, values);
    if (outcome[0] === 'stale') return BigInt(outcome[1]);
    letters.push(...(outcome.at(-1) as string));
    if (outcome[0] === 'refused') throw refusalOf(outcome[1]);
    return null;
  });
}

/** A claim is a write of nothing. One under an earlier epoch leaves the later one in force. */
export async function claimTarget(keyspace: Keyspace, target: Target, epoch: Stamp): Promise<void> {
  await apply(keyspace, target, epoch, deletionOf([]));
}

export async function writeTarget(
  keyspace: Keyspace,
  target: Target,
  batch: WriteBatch,
  epoch: Stamp,
): Promise<WriteReport> {
  const { ids, bodies, offsets } = batch;
  const start = keyStartOf(keyspace, target);
  const report = emptyReport();
  for (let at = 0; at < ids.length; at++) {
    const refusal = refusalIn(batch, at, target.ids);
    if (refusal) report.refused.set(at, refusal);
  }

  /** Why the script made no more writes, which then holds for all that follow. */
  let stopped: Refusal | undefined;
  let next = 0;
  while (next < ids.length && !stopped) {
    const from = offsets[next] as number;
    const [keys, ends, letters] = [[] as string[], [] as number[], [] as string[]];
    for (let at = next; at < ids.length && !report.refused.has(at); at++) {
      keys.push(start + ids[at]);
      ends.push((offsets[at + 1] as number) - from);
      if (keys.length === MAX_WRITES || (ends.at(-1) as number) >= MAX_BYTES) break;
    }
    if (keys.length === 0) {
      next++;
      continue;
    }
    try {
      const values = bodies.subarray(from, offsets[next + keys.length]);
      const current = await apply(keyspace, target, epoch, { keys, values, ends }, letters);
      if (current !== null) stopped = { status: 'conflict', stamp: current };
    } catch (error) {
      if (!hasCode(error, 'SINK_UNAVAILABLE')) throw error;
      stopped = { status: 'retry', reason: error.message };
    }
    for (const letter of letters) report.applied[EFFECTS[letter] as keyof Applied]++;
    next += letters.length;
  }
  for (; stopped && next < ids.length; next++) {
    if (!report.refused.has(next)) report.refused.set(next, stopped);
  }
  return report;
}

export async function* clearTarget(
  keyspace: Keyspace,
  target: Target,
  epoch: Stamp,
): AsyncIterable<number> {
  if (keyspace.config.ownership !== 'exclusive') {
    throw new KeelsyncError('config', {
      code: 'KEYSPACE_SHARED',
      message: `the keyspace ${keyspace.config.prefix} is shared, so it is never cleared`,
      remedy: 'If only Keelsync writes under that prefix, set sink.ownership: exclusive.',
    });
  }
  const start = `${keyStartOf(keyspace, target)}${idStart(target.ids)}`;
  for await (const keys of scanKeys(keyspace, start)) {
    const letters: string[] = [];

    if ((await apply(keyspace, target, epoch, deletionOf(keys), letters)) !== null) {
      throw new KeelsyncError('transient', {
        code: 'LEASE_LOST',
        message: `another worker now writes ${target.name}`,
        remedy: 'None is needed: that worker goes on.',
      });
    }
    yield letters.filter((letter) => letter === 'd').length;
  }
}
