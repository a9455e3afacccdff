// Syncs a bucket of many small objects twice, and counts what the second sync asks of the server.

import assert from 'node:assert/strict';
import { startHttpProxy } from '../../test/support/fault-proxy';
import { createBucket, provideS3, type TestBucket } from '../../test/support/s3';
import { addDocument, noDocuments, requireExact } from '../exactness';
import { count, secondsOf, timed, verdict } from '../figures';
import { install, onNewWorker, type Usage } from '../product';
import { newIndex, sinkAt } from '../search';
import type { Bench } from '../session';

const OBJECTS = 100_000;
const OBJECTS_PER_UPLOAD = 5000;
const NAME = 'notes';

const pathOf = (object: number): string => `${Math.floor(object / 1000)}/${object}.txt`;
const textOf = (object: number): string => `Note ${object}`;

/** One small file of a tar archive: a header and a block of content. */
function tarEntry(name: string, text: string): Buffer {
  const entry = Buffer.alloc(1024);
  entry.write(name);
  entry.write(text.length.toString(8).padStart(11, '0'), 124);
  entry.write('        0', 148);
  const checksum = entry.reduce((sum, byte) => sum + byte, 0);
  entry.write(`${checksum.toString(8).padStart(6, '0')}\0`, 148);
  entry.write(text, 512);
  return entry;
}

/** MinIO unpacks an archive with this mark into objects, which saves a request for each. */
async function fill(bucket: TestBucket, objects: number): Promise<void> {
  for (let first = 0; first < objects; first += OBJECTS_PER_UPLOAD) {
    const entries = Array.from({ length: Math.min(OBJECTS_PER_UPLOAD, objects - first) }, (_, at) =>
      tarEntry(pathOf(first + at), textOf(first + at)),
    );
    await bucket.put('notes.tar', Buffer.concat([...entries, Buffer.alloc(1024)]), {
      Metadata: { 'snowball-auto-extract': 'true' },
    });
  }
}

export async function s3(bench: Bench): Promise<void> {
  const objects = bench.size(OBJECTS);
  const bucket = await createBucket(bench.own(await provideS3()).url);
  // A server that was started for this case goes with its folder, which is quicker.
  if (process.env.KEELSYNC_TEST_S3_URL) bench.own(bucket);
  bench.sample(`upload of ${objects}`, await timed(() => fill(bucket, objects)));
  const [index, keelsync] = [bench.own(newIndex()), bench.own(await install())];
  // A leap day's midnight, so that no tick falls into a measurement.
  const connector = { sink: sinkAt(index), schedule: { cron: '0 0 29 2 *' } };

  const first = await onNewWorker(keelsync, async () => {
    await keelsync.apply({ [NAME]: { ...connector, source: bucket.source } });
    await keelsync.ok('wait', NAME);
  });
  bench.sample(`first sync of ${objects}`, first);

  // The requests are counted outside Keelsync.
  const proxy = bench.own(await startHttpProxy(bucket.source.endpoint));
  await keelsync.apply({
    [NAME]: { ...connector, source: { ...bucket.source, endpoint: proxy.url } },
  });
  await onNewWorker(keelsync, () => keelsync.ok('wait', NAME));
  const again: Usage[] = [];
  let [listings, fetches] = [0, 0];
  for (let round = 0; round < bench.rounds; round++) {
    proxy.requests.length = 0;
    const usage = await onNewWorker(keelsync, async () => {
      assert.equal((await keelsync.ok('sync', NAME)).stats.unchanged, objects);
    });
    listings = proxy.requests.filter(({ path }) => path.includes('list-type=2')).length;
    fetches += proxy.requests.length - listings;
    again.push(bench.sample(`unchanged of ${objects}`, { ...usage, listings, fetches }));
  }

  const expected = noDocuments();
  for (let object = 0; object < objects; object++)
    addDocument(expected, `${NAME}:["${pathOf(object)}"]`, textOf(object));
  await requireExact(index, expected, ({ text }) => text);

  bench.report({
    work: `Sync ${count(objects)} unchanged S3 objects`,
    measured: `${secondsOf(again)}, ${count(listings)} list requests`,
    baseline: `the first sync: ${secondsOf([first])}`,
    target: 'no object fetched',
    result: `${count(fetches)}, ${verdict(fetches === 0)}`,
  });
}
