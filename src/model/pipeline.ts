import type { Finding } from './errors';
import type { Content } from './source';
import type { Key, Target } from './target';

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
      /** For `finish` and `matches` alone. */
      draft: unknown;
      /** What the document lacks of the item. The run warns of it. */
      caveat?: string;
    }
  | {
      status: 'failed';
      reason: string;
      /** The item is now closed to readers, as an encrypted file is, so its earlier text must leave. */
      closed?: boolean;
      /** Set if no parser takes it: the extension under which the run counts it. */
      skipped?: string;
    };

export type Finished =
  | { status: 'finished'; json: string; embedded: number; reused: number }
  | { status: 'failed'; reason: string };

/**
 * What turns one target's content into sink documents. A fault of one item is a result. A fault of
 * the steps themselves, such as a module that does not load, is thrown as a confined error.
 */
export interface Steps {
  /** The target with the fields that the steps add, and a fingerprint that changes with them. */
  describe(target: Target): Promise<Target>;
  /** Transforms a record, or parses, chunks and labels a file. Calls may overlap. */
  project(content: Content, key: Key): Promise<Projection>;
  /** Adds vectors: one result for each draft, in order. `fresh` ignores cached vectors. */
  finish(drafts: unknown[], options: { fresh: boolean }): Promise<Finished[]>;
  /** Whether a stored document is this draft with some vectors, so that a comparison embeds nothing. */
  matches(draft: unknown, storedJson: string): boolean;
}

/** The one way from what a source has read to what a sink is given. */
export interface Pipeline {
  /** Null for a target whose records go to the sink as they are. */
  stepsFor(target: Target): Promise<Steps | null>;
  check(targets: Target[]): Promise<Finding[]>;
  close(): Promise<void>;
}
