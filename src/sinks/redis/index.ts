// The Redis sink. A document is one key, and scripts refuse the writes of an outdated writer.

import { randomUUID } from 'node:crypto';
import type { AdapterContext } from '../../model/context';
import { KeelsyncError } from '../../model/errors';
import { idStart, ownsId } from '../../model/ids';
import type { IdPage, Sink, StoredDocument } from '../../model/sink';
import type { Target } from '../../model/target';
import { checkKeyspace } from './check';
import { clientFactoryOf } from './client';
import type { RedisSinkConfig } from './config';
import { openConnection } from './connection';
import { historyOf } from './history';
import { identityOf, type Keyspace, keyStartOf, runOn, scanKeys } from './keyspace';
import { claimTarget, clearTarget, writeTarget } from './write';

const KEYS_PER_READ = 500;

async function* scanIds(keyspace: Keyspace, target: Target): AsyncIterable<IdPage> {
  const start = keyStartOf(keyspace, target);
  const skipped = Buffer.byteLength(start);
  const before = await identityOf(keyspace, target);
  for await (const keys of scanKeys(keyspace, `${start}${idStart(target.ids)}`)) {
    yield { ids: keys.map((key) => ({ id: key.toString('utf8', skipped) })) };
  }
  if ((await identityOf(keyspace, target)) !== before) {
    throw new KeelsyncError('transient', {
      code: 'SINK_INCOMPLETE',
      message: `Redis was emptied while the keys of ${target.name} were listed`,
      remedy: 'It is tried again.',
    });
  }
}

async function fetchDocuments(
  keyspace: Keyspace,
  target: Target,
  ids: string[],
  bodies: boolean,
): Promise<StoredDocument[]> {
  const start = keyStartOf(keyspace, target);
  const owned = ids.filter((id) => ownsId(target.ids, id));
  const documents: StoredDocument[] = [];
  for (let first = 0; first < owned.length; first += KEYS_PER_READ) {
    const batch = owned.slice(first, first + KEYS_PER_READ);
    const keys = batch.map((id) => start + id);
    const values = await keyspace.connection.use((client) => client.mget(keys));
    batch.forEach((id, position) => {
      const json = values[position];
      if (typeof json === 'string') documents.push(bodies ? { id, json } : { id });
    });
  }
  return documents;
}

export async function openRedisSink(
  config: RedisSinkConfig,
  context: AdapterContext,
): Promise<Sink> {
  const connection = openConnection(clientFactoryOf(config, context.baseDir), context);
  const keyspace: Keyspace = { config, context, connection };

  return {
    versioned: false,
    ownership: config.ownership,

    check: (targets) => checkKeyspace(keyspace, targets),

    async prepare(targets) {
      // A refusal of the last target must not leave the first one claimed.
      for (const target of targets) await identityOf(keyspace, target);
      for (const target of targets) {
        const values = [randomUUID(), config.takeOver ?? ''];
        await connection.use((client) => runOn(keyspace, target, client, 'prepare', [], values));
      }
    },

    identity: (target) => identityOf(keyspace, target),
    ...historyOf(keyspace),

    async mayHold(target) {
      for await (const { ids } of scanIds(keyspace, target)) if (ids.length > 0) return true;
      return false;
    },

    // An epoch never expires.
    tombstoneMs: async () => Number.MAX_SAFE_INTEGER,

    claim: (target, epoch) => claimTarget(keyspace, target, epoch),
    write: (target, batch, { epoch }) => writeTarget(keyspace, target, batch, epoch),
    clear: (target, epoch) => clearTarget(keyspace, target, epoch),

    // A write is visible as soon as it is acknowledged.
    flush: async () => undefined,

    async *scroll(target, { slice }) {
      // A scan cannot be split: each slice would walk the whole database again.
      if (slice.index === 0) yield* scanIds(keyspace, target);
    },

    fetch: (target, ids, { bodies }) => fetchDocuments(keyspace, target, ids, bodies),

    async countForeign(targets) {
      let foreign = 0;
      for (const target of targets) {
        const start = keyStartOf(keyspace, target);
        for await (const keys of scanKeys(keyspace, start)) {
          const ids = keys.map((key) => key.toString().slice(start.length));
          foreign += ids.filter((id) => !ownsId(target.ids, id)).length;
        }
      }
      return foreign;
    },

    async release(targets) {
      for (const target of targets) {
        await connection.use((client) => runOn(keyspace, target, client, 'release', [], []));
      }
    },

    close: async () => connection.close(),
  };
}
