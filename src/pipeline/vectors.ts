// Gives texts their vectors: from the cache where it has them, and from the embedder otherwise.
import type { VectorizeConfig } from './config';
import type { AdapterContext } from '../model/context';
import { hashOf } from '../model/digest';
import { messageOf, type KeelsyncError } from '../model/errors';
import type { VectorCache } from '../model/pipeline';
import { openGuardedEmbedder, reasonOf } from './embedders/guard';

export type Vectorized =
  | { vectors: Float32Array[]; embedded: number; reused: number }
  /** With `outage`, the embedder is at fault and the texts are not. */
  | { reason: string; outage?: KeelsyncError };

export interface Vectorizer {
  readonly modelId: string;
  readonly dimensions: number;
  /** Throws unless the embedder gives a vector of the configured length. */
  probe(): Promise<void>;
  /** One result for each document, which is given as the texts of its chunks. */
  vectorize(documents: string[][], options: { fresh: boolean }): Promise<Vectorized[]>;
  close(): Promise<void>;
}

const CACHE_PAGE = 1000;

/** Leaves out the endpoint's address, so that moving a model to another server embeds nothing. */
function modelIdOf({ url, model, dimensions, prefix, pooling }: VectorizeConfig): string {
  return JSON.stringify([model, dimensions, prefix, url === undefined ? pooling : null]);
}

/** Nine digits give a 32-bit float back exactly, in half the space of a double's seventeen. */
export function digitsOf(vector: Float32Array): number[] {
  return Array.from(vector, (value) => Number(value.toPrecision(9)));
}

export function openVectorizer(
  config: VectorizeConfig,
  context: AdapterContext,
  cache: VectorCache,
): Vectorizer {
  const modelId = modelIdOf(config);
  const embedder = openGuardedEmbedder(config, context);

  function cacheFailed(error: unknown): void {
    context.signal.throwIfAborted();
    context.log.warn({ cause: messageOf(error) }, 'the vector cache failed; going on without it');
  }

  async function lookUp(hashes: string[]): Promise<Map<string, Float32Array>> {
    const found = new Map<string, Float32Array>();
    try {
      for (let start = 0; start < hashes.length; start += CACHE_PAGE) {
        for (const [hash, vector] of await cache.get(hashes.slice(start, start + CACHE_PAGE))) {
          if (vector.length === config.dimensions) found.set(hash, vector);
        }
      }
    } catch (error) {
      cacheFailed(error);
    }
    return found;
  }

  return {
    modelId,
    dimensions: config.dimensions,
    probe: embedder.probe,

    async vectorize(documents, { fresh }) {
      const texts = new Map<string, string>();
      const hashesByDocument = documents.map((chunks) =>
        chunks.map((text) => {
          const hash = hashOf(modelId + text);
          texts.set(hash, text);
          return hash;
        }),
      );
      const vectors = await lookUp(fresh ? [] : [...texts.keys()]);
      const missing = [...texts.keys()].filter((hash) => !vectors.has(hash));
      const faults = new Map<string, string | KeelsyncError>();
      for (let start = 0; start < missing.length; start += config.batchSize) {
        const batch = missing.slice(start, start + config.batchSize);
        const answers = await embedder.embed(batch.map((hash) => texts.get(hash) as string));
        const made = new Map<string, Float32Array>();
        answers.forEach((answer, index) => {
          const hash = batch[index] as string;
          if (answer instanceof Float32Array)
            [vectors, made].forEach((map) => map.set(hash, answer));
          else faults.set(hash, answer);
        });
        // Stored batch by batch, so that what was paid for outlives a crash or an outage.
        if (made.size > 0) await cache.put(made).catch(cacheFailed);
      }

      const uncounted = new Set(missing);
      return hashesByDocument.map((hashes) => {
        const fault = hashes.map((hash) => faults.get(hash)).find(Boolean);
        if (typeof fault === 'string') return { reason: fault };
        if (fault) return { reason: reasonOf(fault), outage: fault };
        const embedded = hashes.filter((hash) => uncounted.delete(hash)).length;
        const own = hashes.map((hash) => vectors.get(hash) as Float32Array);
        return { vectors: own, embedded, reused: hashes.length - embedded };
      });
    },

    close: embedder.close,
  };
}
