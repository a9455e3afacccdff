import type { Finding } from './errors';
import type { DocumentContent } from './source';
import type { Fields } from './target';

/** Vectors by a hash of model and chunk text. A failure to read or write it is not an error. */
export interface VectorCache {
  get(hashes: string[]): Promise<Map<string, Float32Array>>;
  put(vectors: Map<string, Float32Array>): Promise<void>;
}

export type Projection =
  | {
      status: 'projected';
      /** Of all that the sink would receive, with the embedding model in place of the vectors. */
      contentHash: string;
      /** For `finish` alone. */
      draft: unknown;
    }
  | {
      status: 'failed';
      reason: string;
      /** The item is now closed to readers, as an encrypted file is, so its earlier text must leave. */
      closed?: boolean;
    };

export type Finished =
  | { status: 'finished'; json: string; embedded: number; reused: number }
  | { status: 'failed'; reason: string };

/** Turns a file or page into a sink document. A fault of one document is a result, not an error. */
export interface Pipeline {
  /** Changes with any setting that changes documents. */
  readonly fingerprint: string;
  readonly fields: Fields;
  check(): Promise<Finding[]>;
  /** Parses, chunks and labels. */
  project(content: DocumentContent): Promise<Projection>;
  /** Adds vectors: one result for each draft, in order. `fresh` ignores cached vectors. */
  finish(drafts: unknown[], options: { fresh: boolean }): Promise<Finished[]>;
  close(): Promise<void>;
}
