// The simulation's bucket: its changes, and listings that break off.
import { setTimeout as delay } from 'node:timers/promises';
import { GetObjectCommand, ListObjectsV2Command } from '@aws-sdk/client-s3';
import type { TestBucket } from '../../support/s3';
import type { Kind } from '../faults';
import { type Changes, PATHS } from '../turn';

export async function readBucket({
  client,
  name: Bucket,
}: TestBucket): Promise<[string, unknown[], string][]> {
  const { Contents = [] } = await client.send(new ListObjectsV2Command({ Bucket }));
  return Promise.all(
    Contents.map(async ({ Key }): Promise<[string, unknown[], string]> => {
      const { Body } = await client.send(new GetObjectCommand({ Bucket, Key }));
      return ['s3', [Key], await Body!.transformToString()];
    }),
  );
}

export const S3_CHANGES: Changes = {
  'put an object': {
    weight: 8,
    make: ({ world, dice, rev }) =>
      world.bucket.put(dice.pick(PATHS), dice.pick(['first', `revision ${rev}`])).then(() => true),
  },
  'delete an object': {
    weight: 3,
    make({ world, dice, removing }) {
      const path = dice.pick(PATHS);
      removing('s3', [path]);
      return world.bucket.remove(path).then(() => true);
    },
  },
};

const LISTING = /list-type=2/;

/** Each takes the part of a listing that comes before one of its objects. */
const ENDINGS: Record<string, (start: string) => string> = {
  'in the middle': (start) => start,
  'with no token for the rest': (start) =>
    `${start.replace('<IsTruncated>false', '<IsTruncated>true')}</ListBucketResult>`,
  // Only the question about each absent object can tell this one from a deletion.
  'as if it were complete': (start) => `${start}</ListBucketResult>`,
};

export const breakListing: Kind = {
  weight: 3,
  start({ world: { http, keelsync, connectors }, dice, on, struck }) {
    const [ending, kept] = [dice.pick(Object.keys(ENDINGS)), dice.int(1, 12)];
    const { name } = connectors.find(({ source }) => source === 's3')!;
    on('s3', async () => {
      const cut = (body: string) =>
        ENDINGS[ending](body.split('<Contents>').slice(0, kept).join('<Contents>'));
      const fault = http.s3.rewrite(LISTING, ({ body }) => ({ body: cut(body) }), {
        times: Infinity,
      });
      void fault.hit.then(() => struck(ending));
      await keelsync.cli('sync', name, '--no-wait');
      await delay(4000);
      fault.release();
    });
  },
};
