// Tests that the bucket can be listed, holds something to index, and lets its objects be read.

import { type Finding, messageOf, problemOf } from '../../model/errors';
import { bucketError, grantFor, nameOf, refusalOf } from './errors';
import { listObjects, type Objects } from './list';

/** A check must end soon on a bucket of any size. */
const MAX_PAGES = 10;
const SAMPLES = 10;

/** Single objects may be closed on purpose, so only a refusal of every sample is a fault of the account. */
async function tryReading({ bucket }: Objects, paths: string[]): Promise<Finding[]> {
  const step = Math.ceil(paths.length / SAMPLES);
  let denial: unknown;
  for (const path of paths.filter((_, at) => at % step === 0)) {
    try {
      (await bucket.get(path)).Body.destroy();
      return [];
    } catch (error) {
      bucket.signal.throwIfAborted();
      if (refusalOf(error).code === 'AccessDenied') denial = error;
      else if (refusalOf(error).status === undefined) throw bucketError(bucket, error);
    }
  }
  if (denial === undefined) return [];
  return [
    {
      level: 'error',
      code: 'S3_FORBIDDEN',
      message: `${nameOf(bucket)} can be listed, but its objects cannot be read: ${messageOf(denial)}`,
      remedy: grantFor(bucket),
    },
  ];
}

export async function checkBucket(objects: Objects): Promise<Finding[]> {
  let pages = 0;
  try {
    for await (const { items, cursor } of listObjects(objects)) {
      if (items.length > 0)
        return await tryReading(
          objects,
          items.map(({ key }) => key),
        );
      if (++pages === MAX_PAGES && cursor !== undefined) return [];
    }
  } catch (error) {
    return [{ level: 'error', ...problemOf(error) }];
  }
  return [
    {
      level: 'warning',
      code: 'NO_FILES',
      message: `${nameOf(objects.bucket)} holds no file to index`,
      remedy:
        'Check source.prefix, which names a folder and has no slash at its start, and include and exclude. "**/*.md" matches at any depth.',
    },
  ];
}
