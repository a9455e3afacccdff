// The two requests that the source makes of a bucket: for a page of keys, and for one object.
// A path is an object's key without the prefix.

import { setMaxListeners } from 'node:events';
import type { Readable } from 'node:stream';
import {
  GetObjectCommand,
  type GetObjectCommandInput,
  type GetObjectCommandOutput,
  ListObjectsV2Command,
} from '@aws-sdk/client-s3';
import { z } from 'zod';
import type { AdapterContext } from '../../model/context';
import { KeelsyncError } from '../../model/errors';
import { borrowClient, endpointOf } from './client';
import type { S3SourceConfig } from './config';
import { bucketError, isImpossibleKey, nameOf, type Place, refusalOf } from './errors';

const LONGEST_KEY_BYTES = 1024;

export interface Entry {
  path: string;
  size: number;
  /** The ETag without its quotes. It changes with the bytes, and need not be a hash of them. */
  version: string | undefined;
}

export interface Page {
  entries: Entry[];
  /** Undefined on the last page. */
  next: string | undefined;
}

type Conditions = Pick<GetObjectCommandInput, 'IfMatch' | 'IfNoneMatch'>;

export type Download = Omit<GetObjectCommandOutput, 'Body'> & { Body: Readable };

export interface Bucket extends Place {
  /** Aborts when the work must stop, or the bucket is closed. */
  signal: AbortSignal;
  page(request: { token?: string; startingWith?: string; limit?: number }): Promise<Page>;
  /** What a listing says of one path, or null if it has no object. */
  find(path: string): Promise<Entry | null>;
  /** Throws the SDK's own errors. The caller must read or destroy the body. */
  get(path: string, conditions?: Conditions): Promise<Download>;
  close(): Promise<void>;
}

/** Only a reply that says whether more follows, and has all the keys that it counts, is a page. */
const wholePage = z
  .object({
    IsTruncated: z.boolean(),
    NextContinuationToken: z.string().optional(),
    KeyCount: z.number().optional(),
    EncodingType: z.string().optional(),
    Contents: z
      .array(z.object({ Key: z.string(), Size: z.number(), ETag: z.string().optional() }))
      .default([]),
  })
  .refine((page) => !page.IsTruncated || page.NextContinuationToken)
  .refine((page) => (page.KeyCount ?? 0) <= page.Contents.length);

export function versionOf(etag: string | undefined): string | undefined {
  return etag?.replace(/^(W\/)?"|"$/g, '') || undefined;
}

function pageOf(place: Place, reply: unknown): Page {
  const page = wholePage.safeParse(reply).data;
  // As in a form, a plus stands for a space.
  const decoded = (key: string): string =>
    page?.EncodingType === 'url'
      ? (new URLSearchParams(`=${key.replaceAll('&', '%26')}`).get('') as string)
      : key;
  const objects = page?.Contents.map((object) => ({ ...object, Key: decoded(object.Key) }));
  if (!page || !objects?.every(({ Key }) => Key.startsWith(place.prefix))) {
    throw new KeelsyncError('transient', {
      code: 'S3_LISTING_BROKEN',
      message: `the listing of ${nameOf(place)} was cut short, or is not one of S3`,
      remedy:
        "Check that source.endpoint is the address of the S3 API, not of the service's console, and any proxy in front of it.",
    });
  }
  return {
    entries: objects.map(({ Key, Size, ETag }) => ({
      path: Key.slice(place.prefix.length),
      size: Size,
      version: versionOf(ETag),
    })),
    next: page.IsTruncated ? page.NextContinuationToken : undefined,
  };
}

export function openBucket(config: S3SourceConfig, context: AdapterContext): Bucket {
  // Without its slash, the prefix docs would also take docs-internal/.
  const prefix = config.prefix.replace(/[^/]$/, '$&/');
  const place: Place = { bucket: config.bucket, prefix, endpoint: endpointOf(config) };
  const loan = borrowClient(config, context);
  const client = loan.value;
  const closing = new AbortController();
  const signal = AbortSignal.any([context.signal, closing.signal]);
  setMaxListeners(0, signal);

  /** The SDK can follow a redirect to another region too, but would do so anew for each request. */
  async function inItsRegion<T>(send: () => Promise<T>): Promise<T> {
    const tried = client.region;
    try {
      return await send();
    } catch (error) {
      signal.throwIfAborted();
      const { status = 0, region = tried } = refusalOf(error);
      if (region === tried || ![301, 307, 400].includes(status) || !/^[\w-]+$/.test(region))
        throw error;
      client.region = region;
      return send();
    }
  }

  const page: Bucket['page'] = async ({ token, startingWith = '', limit }) => {
    const input = {
      Bucket: place.bucket,
      Prefix: prefix + startingWith,
      ContinuationToken: token,
      MaxKeys: limit,
      // XML cannot hold every character that a key can.
      EncodingType: 'url' as const,
    };
    try {
      const send = (): Promise<unknown> =>
        client.sdk.send(new ListObjectsV2Command(input), { abortSignal: signal });
      return pageOf(place, await inItsRegion(send));
    } catch (error) {
      signal.throwIfAborted();
      throw bucketError(place, error);
    }
  };

  return {
    ...place,
    signal,
    page,

    async find(path) {
      if (Buffer.byteLength(prefix + path) > LONGEST_KEY_BYTES) return null;
      // A key comes before every longer one that starts with it. A page may be empty and not the last.
      for (let token: string | undefined; ;) {
        const { entries, next } = await page({ startingWith: path, limit: 1, token }).catch(
          (error: unknown): Page => {
            if (isImpossibleKey(error)) return { entries: [], next: undefined };
            throw error;
          },
        );
        if (entries[0]) return entries[0].path === path ? entries[0] : null;
        if (next === undefined) return null;
        token = next;
      }
    },

    get: (path, conditions) =>
      inItsRegion(async () => {
        const command = new GetObjectCommand({
          Bucket: place.bucket,
          Key: prefix + path,
          ...conditions,
        });
        return (await client.sdk.send(command, { abortSignal: signal })) as Download;
      }),

    async close() {
      closing.abort();
      await loan.release();
    },
  };
}
