// One document to parse, with the settings that bound the work.
import { formatOf, signatureOf } from '../../formats/index';
import type { DocumentContent } from '../../model/source';
import { sizeBytes } from '../../settings/shapes';
import type { PipelineConfig } from '../config';

/** Text up to this size is not worth another process, and at its worst stalls this one briefly. */
const MAX_INLINE_BYTES = 32 * 1024;

/** Plain data, so that it can be sent to a parser process. */
export interface Job {
  bytes: Buffer;
  path: string;
  mediaType?: string;
  /** True for HTML that is all content, with no navigation to strip. */
  bare: boolean;
  /** For bytes that declare no encoding and are not UTF-8. */
  encoding?: string;
  ocr: 'auto' | 'off';
  languages: string[];
  maxUnpacked: number;
  maxCharacters: number;
  chunkSize: number;
  maxChunks: number;
}

export function jobOf(content: DocumentContent, { parse, chunk }: PipelineConfig): Job {
  const { bytes, path, mediaType, bare = false } = content;
  return {
    bytes: Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength),
    path,
    mediaType,
    bare,
    encoding: parse.encoding,
    ocr: parse.ocr,
    languages: parse.languages,
    maxUnpacked: sizeBytes(parse.maxUnpacked),
    maxCharacters: parse.maxCharacters,
    chunkSize: chunk.size,
    maxChunks: chunk.maxCount,
  };
}

/** Whether the worker may parse the document itself, outside the limits on time and memory. */
export function isInline({ bytes, path, mediaType }: Job): boolean {
  return (
    bytes.length <= MAX_INLINE_BYTES &&
    ['text', 'markdown', 'html'].includes(formatOf(path, mediaType) ?? 'text') &&
    signatureOf(bytes) === undefined
  );
}
