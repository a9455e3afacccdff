// One document to parse, with the settings that bound the work.
import type { DocumentContent } from '../../model/source';
import { sizeBytes } from '../../settings/shapes';
import type { PipelineConfig } from '../config';
import type { Parsed } from '../outline';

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

/** A file within a file, such as an attachment. */
export type Embedded = Pick<Job, 'bytes' | 'path' | 'mediaType'>;

/** What a parser is given. */
export interface Parsing extends Job {
  /** What the outermost file has unpacked to so far. */
  unpacked: { bytes: number };
  /** Parses under the limits of the outermost file. Throws a `Refusal`. */
  embedded(file: Embedded): Promise<Parsed>;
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
