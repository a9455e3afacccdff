// Takes in the bodies of one batch of objects, within a limit for each and a budget for all.

import { promisify } from 'node:util';
import { brotliDecompress, gunzip } from 'node:zlib';
import pLimit from 'p-limit';
import type { Download } from './bucket';

/** Beside one object of the largest size. A batch that a listing has sized stays within it. */
const BATCH_BYTES = 16 * 2 ** 20;

const DECODERS = new Map([
  ['gzip', promisify(gunzip)],
  ['x-gzip', promisify(gunzip)],
  ['br', promisify(brotliDecompress)],
]);

export type Body = Buffer | 'tooLarge' | 'postponed';

export interface Intake {
  /** True once no further object should be asked for. */
  isFull(): boolean;
  /** With `must`, the body is taken whatever is left of the budget. */
  take(download: Download, must: boolean): Promise<Body>;
}

export function openIntake(maxBytes: number): Intake {
  const oneAtATime = pLimit(1);
  let left = maxBytes + BATCH_BYTES;
  let full = false;

  async function take(download: Download, spend: (total: number) => boolean): Promise<Body> {
    const { Body, ContentLength = 0, ContentEncoding = '' } = download;
    if (ContentLength > maxBytes) return 'tooLarge';
    if (!spend(ContentLength)) return 'postponed';
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of Body as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > maxBytes) return 'tooLarge';
      if (!spend(size)) return 'postponed';
      chunks.push(chunk);
    }
    const stored = Buffer.concat(chunks);

    // Sites keep their pages compressed, for browsers to unpack. Uploads add codings of their own.
    const decode = DECODERS.get(ContentEncoding.toLowerCase().replace(/aws-chunked|[,\s]/g, ''));
    if (!decode) return stored;
    return oneAtATime(async (): Promise<Body> => {
      try {
        const bytes = await decode(stored, { maxOutputLength: maxBytes });
        return spend(bytes.length) ? bytes : 'postponed';
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE') return 'tooLarge';
        // The label is only what the upload claimed. The parser judges the bytes as they are.
        return stored;
      }
    });
  }

  return {
    isFull: () => full,
    async take(download, must) {
      let spent = 0;
      const spend = (total: number): boolean => {
        const more = Math.max(0, total - spent);
        if (more > 0 && more > left && !must) return !(full = true);
        left -= more;
        spent += more;
        return true;
      };
      let body: Body | undefined;
      try {
        return (body = await take(download, spend));
      } finally {
        if (typeof body !== 'object') {
          left += spent;
          download.Body.destroy();
        }
      }
    },
  };
}
