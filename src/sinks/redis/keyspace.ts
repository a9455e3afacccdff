import { Cluster, type Redis } from 'ioredis';
import type { AdapterContext } from '../../model/context';
import { KeelsyncError } from '../../model/errors';
import type { Target } from '../../model/target';
import { claimedError, ownClaim, refuseForeignClaim } from '../claims';
import { invalidSetting } from '../settings';
import type { Client } from './client';
import type { RedisSinkConfig } from './config';
import type { Connection } from './connection';
import { type Outcome, runScript, type Script } from './scripts';

const SCAN_COUNT = 2000;

export interface Keyspace {
  config: RedisSinkConfig;
  context: AdapterContext;
  connection: Connection;
}

/** The braces put all of a target in one Cluster slot, so that one script can fence its writes. */
function stemOf({ config }: Keyspace, target: Target): string {
  if (/[{}]/.test(config.prefix) || target.ids.prefix.startsWith('}')) {
    throw invalidSetting(
      `the keys of ${target.name} would have a brace in the wrong place`,
      'Use a sink.prefix without "{" and "}", and an idPrefix that does not start with "}".',
    );
  }
  return `${config.prefix}:{${target.ids.prefix}}`;
}

/** A document's key is this and its id. */
export function keyStartOf(keyspace: Keyspace, target: Target): string {
  return `${stemOf(keyspace, target)}:`;
}

/** Beside the documents, but outside the pattern that matches them. */
export function markerOf(keyspace: Keyspace, target: Target): string {
  return `${stemOf(keyspace, target)}.keelsync`;
}

const placeOf = ({ config }: Keyspace): string => `the keyspace ${config.prefix}`;

/** The marker's id. Throws if someone else has claimed the target. */
export async function identityOf(keyspace: Keyspace, target: Target): Promise<string | null> {
  const marker = markerOf(keyspace, target);
  const [id, installation, connector] = await keyspace.connection.use((client) =>
    client.hmget(marker, 'id', 'installation', 'connector'),
  );
  if (installation && connector) {
    refuseForeignClaim({ installation, connector }, keyspace, target.ids.prefix, placeOf(keyspace));
  }
  return id ?? null;
}

/** Runs a script as this connector, and throws if the target is gone or not its own. */
export async function runOn(
  keyspace: Keyspace,
  target: Target,
  client: Client,
  script: Script,
  keys: (string | Buffer)[],
  values: (string | Buffer)[],
): Promise<Exclude<Outcome, ['missing'] | ['claimed', string, string]>> {
  const { installation, connector } = ownClaim(keyspace.context);
  const outcome = await runScript(
    client,
    script,
    [markerOf(keyspace, target), ...keys],
    [installation, connector, ...values],
  );
  if (outcome[0] === 'missing') {
    throw new KeelsyncError('operator', {
      code: 'SINK_MISSING',
      message: `the key ${markerOf(keyspace, target)} is gone, so Redis was emptied or replaced`,
      remedy: 'The target has to be written again. Keep that key from being deleted or evicted.',
    });
  }
  if (outcome[0] === 'claimed') {
    const claim = { installation: outcome[1], connector: outcome[2] };
    throw claimedError(claim, keyspace.context, target.ids.prefix, placeOf(keyspace));
  }
  return outcome;
}

/** Every master, since a slot that is being moved has keys on two. */
export async function mastersOf(client: Client): Promise<Redis[]> {
  if (!(client instanceof Cluster)) return [client];
  await new Promise<void>((resolve, reject) =>
    client.refreshSlotsCache((error) => (error ? reject(error) : resolve())),
  );
  return client.nodes('master');
}

/** The keys that start with this text, taken literally. A page may be empty, and a key may repeat. */
export async function* scanKeys({ connection }: Keyspace, start: string): AsyncIterable<Buffer[]> {
  const pattern = `${start.replace(/[\\*?[\]]/g, '\\$&')}*`;
  // A cursor means nothing to another server, so the scan fails with the connection it began on.
  for (const master of await connection.use(mastersOf)) {
    let cursor = '0';
    do {
      const [next, keys] = await connection.use(() =>
        master.scanBuffer(cursor, 'MATCH', pattern, 'COUNT', SCAN_COUNT),
      );
      cursor = next.toString();
      yield keys;
    } while (cursor !== '0');
  }
}
