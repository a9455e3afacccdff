// Fetches objects, and tells an object that is gone or at fault from a bucket that is.

import pMap from 'p-map';
import { formatOf } from '../../formats/index';
import { messageOf } from '../../model/errors';
import type { ReadRequest, ReadResult } from '../../model/source';
import { tooLarge, urlUnder } from '../paths/wording';
import { type Intake, openIntake } from './body';
import { versionOf } from './bucket';
import { bucketError, isImpossibleKey, refusalOf } from './errors';
import type { Objects } from './list';
import { isTidy } from './scope';

const REQUESTS_AT_ONCE = 8;

interface Reading extends Objects {
  intake: Intake;
  /** The one that is never postponed. */
  first: ReadRequest | undefined;
}

async function download(reading: Reading, request: ReadRequest): Promise<ReadResult> {
  const { bucket, baseUrl, maxBytes, intake } = reading;
  const { key, knownVersion } = request;
  // The server must not answer with the object at the tidied path, which may lie outside the prefix.
  const listed = isTidy(key) ? undefined : await bucket.find(key);
  if (listed === null) return { key, status: 'gone' };
  const object = await bucket.get(key, {
    IfMatch: listed && `"${listed.version}"`,
    IfNoneMatch: knownVersion && `"${knownVersion}"`,
  });
  const bytes = await intake.take(object, request === reading.first);
  if (bytes === 'postponed') return { key, status: 'postponed' };
  if (bytes === 'tooLarge') {
    const { ContentLength: size = 0 } = object;
    const reason =
      size > maxBytes
        ? tooLarge(size, maxBytes)
        : `the file is too large: it has, or unpacks to, more than the ${maxBytes} bytes that source.maxSize allows`;
    return { key, status: 'failed', reason };
  }
  const path = key.normalize();
  return {
    key,
    status: 'found',
    version: versionOf(object.ETag),
    content: {
      type: 'document',
      bytes,
      path,
      url: baseUrl ? urlUnder(baseUrl, key) : `s3://${bucket.bucket}/${bucket.prefix}${key}`,
      // Uploads often declare a default type, so a known extension says more.
      mediaType: formatOf(path) ? undefined : object.ContentType,
      modified: object.LastModified?.toJSON() ?? undefined,
      metadata: { path },
    },
  };
}

/** Null if the error leaves open whether the object or the bucket is at fault. */
async function meaningOf(
  { bucket }: Objects,
  key: string,
  error: unknown,
): Promise<ReadResult | null> {
  bucket.signal.throwIfAborted();
  const { status, code } = refusalOf(error);
  if (status === 304) return { key, status: 'unchanged' };
  if (code === 'NoSuchKey' || isImpossibleKey(error)) return { key, status: 'gone' };
  if (code === 'InvalidObjectState') {
    return { key, status: 'failed', reason: 'the object is archived; restore it, or exclude it' };
  }
  const failure = bucketError(bucket, error);
  const encrypted =
    failure.code === 'S3_REFUSED' && (code.startsWith('KMS.') || /encrypt/i.test(messageOf(error)));
  if (failure.code === 'S3_FORBIDDEN' || encrypted) {
    // A caller whose right to list is tied to a prefix gets this for a missing key too. The listing
    // tells the two apart, and throws if it is the account that has lost its access.
    if (!(await bucket.find(key))) return { key, status: 'gone' };
    return {
      key,
      status: 'gone',
      reason: `the object cannot be read: ${code}: ${messageOf(error)}`,
    };
  }
  if (['S3_UNREACHABLE', 'S3_SERVER_ERROR', 'S3_REFUSED'].includes(failure.code)) return null;
  throw failure;
}

async function readObject(reading: Reading, request: ReadRequest): Promise<ReadResult> {
  const { key, hint } = request;
  if (reading.judge(key) !== 'wanted') return { key, status: 'gone' };
  if (Number(hint) > reading.maxBytes) {
    return { key, status: 'failed', reason: tooLarge(Number(hint), reading.maxBytes) };
  }
  if (reading.intake.isFull() && request !== reading.first) return { key, status: 'postponed' };

  for (let again = false; ; again = true) {
    try {
      return await download(reading, request);
    } catch (error) {
      const result = await meaningOf(reading, key, error);
      if (result) return result;
      // An object that fails twice while the bucket answers is itself at fault, and must not stop the others.
      if (!(await reading.bucket.find(key))) return { key, status: 'gone' };
      if (again)
        return { key, status: 'failed', reason: bucketError(reading.bucket, error).message };
    }
  }
}

export function readObjects(objects: Objects, requests: ReadRequest[]): Promise<ReadResult[]> {
  const reading = { ...objects, intake: openIntake(objects.maxBytes), first: requests[0] };
  return pMap(requests, (request) => readObject(reading, request), {
    concurrency: REQUESTS_AT_ONCE,
  });
}
