import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect } from 'node:net';
import { Redis } from 'ioredis';
import { uniqueName } from '../../test/support/postgres';
import { servers } from '../../test/support/servers';
import { addDocument, type Checksum, noDocuments, tableChecksum } from '../exactness';
import { comparison, count, timed, type Timed } from '../figures';
import { bestWidth, inLanes, prebuild } from '../floor';
import { firstSync, install, type Usage } from '../product';
import { CONNECTOR, TABLE, tableOf } from '../rows';
import type { Bench } from '../session';
import { ROWS } from './bootstrap';

const OK = '+OK\r\n'.length;

/** Gives the checksum of the documents whose keys begin with `start`, and deletes all keys of the prefix. */
export async function takeKeys(prefix: string, start?: string): Promise<Checksum> {
  const client = new Redis(servers.redisUrl);
  const checksum = noDocuments();
  for await (const keys of client.scanStream({ match: `${prefix}*`, count: 10_000 })) {
    const own = (keys as string[]).filter((key) => start !== undefined && key.startsWith(start));
    const values = own.length > 0 ? await client.mget(own) : [];
    // SCAN may repeat a key, which has then been deleted.
    values.forEach((value, at) => {
      if (value !== null) addDocument(checksum, own[at].slice(start!.length), JSON.parse(value));
    });
    if (keys.length > 0) await client.unlink(keys);
  }
  client.disconnect();
  return checksum;
}

/** SETs that are already in the wire format, so that no client library is in the way. */
async function pipeRaw(batches: { bytes: Buffer; sets: number }[], width: number): Promise<Timed> {
  const { hostname, port } = new URL(servers.redisUrl);
  const sockets = Array.from({ length: width }, () => connect(Number(port), hostname));
  await Promise.all(sockets.map((socket) => once(socket, 'connect')));
  const took = await timed(() =>
    inLanes(batches, width, async ({ bytes, sets }) => {
      const socket = sockets.pop()!;
      socket.write(bytes);
      let replies = '';
      await new Promise<void>((resolve) =>
        socket.on('data', (chunk) => (replies += chunk).length >= sets * OK && resolve()),
      );
      assert.equal(replies, '+OK\r\n'.repeat(sets));
      sockets.push(socket.removeAllListeners('data'));
    }),
  );
  for (const socket of sockets) socket.destroy();
  return took;
}

export async function redis(bench: Bench): Promise<void> {
  const table = await tableOf(bench, bench.size(ROWS));
  const prefix = uniqueName('bench');
  const start = `${prefix}:{public.${TABLE}}:`;
  const expected = await tableChecksum(table.db, TABLE);
  const commands = await prebuild(table, table.rows, (writes) =>
    writes.map(({ id, json }) => ['set', start + id, json]),
  );
  const encoded = commands.map((batch) => {
    const parts = (command: string[]): string =>
      command.map((part) => `$${Buffer.byteLength(part)}\r\n${part}\r\n`).join('');
    return {
      bytes: Buffer.from(batch.map((set) => `*3\r\n${parts(set)}`).join('')),
      sets: batch.length,
    };
  });
  const client = new Redis(servers.redisUrl);
  bench.own({ close: async () => client.disconnect() });
  const pipeline = (batches: string[][][], width: number): Promise<Timed> =>
    timed(() => inLanes(batches, width, (batch) => client.pipeline(batch).exec()));
  const width = await bestWidth(bench, (width) =>
    pipeline(commands.slice(0, Math.ceil(commands.length / 20)), width).finally(() =>
      takeKeys(prefix),
    ),
  );

  const [ours, piped, raw]: [Usage[], Timed[], Timed[]] = [[], [], []];
  for (let round = 0; round < bench.rounds; round++) {
    piped.push(bench.sample('pipelined', await pipeline(commands, width)));
    assert.deepEqual(await takeKeys(prefix, start), expected);
    raw.push(bench.sample('prebuilt bytes', await pipeRaw(encoded, Math.max(2, width))));
    await takeKeys(prefix);

    const keelsync = await install();
    const sink = { kind: 'redis', url: servers.redisUrl, prefix, ownership: 'exclusive' };
    const usage = await firstSync(keelsync, CONNECTOR, { source: table.source, sink }).finally(
      keelsync.close,
    );
    assert.deepEqual(await takeKeys(prefix, start), expected);
    ours.push(bench.sample('keelsync', usage));
  }
  const [work, target] = [`Bootstrap ${count(table.rows)} rows to Redis`, { timesAsLong: 2.5 }];
  bench.report(
    comparison(work, ours, { name: 'SETs pipelined by ioredis', samples: piped }, target),
  );
  bench.report(comparison(work, ours, { name: 'SETs as prebuilt bytes', samples: raw }, target));
}
