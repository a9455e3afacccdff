import type { VectorizeConfig } from '../config';
import type { AdapterContext } from '../../model/context';
import { blameOf, hasCode, KeelsyncError, problemOf } from '../../model/errors';
import type { Embedder } from './embedder';

const PROBE = 'Keelsync checks that this model answers.';
const FIRST_REST_MS = 2000;
const LONG_REST_MS = 30_000;

export interface GuardedEmbedder {
  probe(): Promise<void>;
  /** For each text its vector, the reason why it is refused, or the outage. Throws only on an abort. */
  embed(texts: string[]): Promise<(Float32Array | string | KeelsyncError)[]>;
  close(): Promise<void>;
}

async function load(config: VectorizeConfig, context: AdapterContext): Promise<Embedder> {
  if (config.url === undefined) return (await import('./local.js')).openLocalModel(config, context);
  return (await import('./endpoint.js')).openEndpoint(config.url, config, context);
}

function validated(rows: number[][], count: number, dimensions: number): Float32Array[] {
  const vectors = rows.map((row) => Float32Array.from(row));
  const misfit = vectors.find((vector) => vector.length !== dimensions);
  if (misfit) {
    throw new KeelsyncError('config', {
      code: 'EMBEDDER_DIMENSIONS',
      message: `the model gives vectors of ${misfit.length} dimensions, not ${dimensions}`,
      remedy: `Set pipeline.vectorize.dimensions to ${misfit.length}.`,
    });
  }
  // A vector of zeros has no cosine, and the sink would refuse it on every run once it is cached.
  const usable = (vector: Float32Array): boolean =>
    vector.every(Number.isFinite) && vector.some(Boolean);
  if (vectors.length === count && vectors.every(usable)) return vectors;
  throw new KeelsyncError('operator', {
    code: 'EMBEDDER_REFUSED',
    message: `the model gave ${vectors.filter(usable).length} usable vectors for ${count} texts`,
    remedy: "Look in the embedder's log, or lower pipeline.vectorize.batchSize.",
  });
}

export function reasonOf(error: unknown): string {
  const { message, remedy } = problemOf(error);
  return `embedding failed: ${message}. ${remedy}`;
}

/** Tells a text that the embedder refuses from an outage, and does not wait out an outage twice. */
export function openGuardedEmbedder(
  config: VectorizeConfig,
  context: AdapterContext,
): GuardedEmbedder {
  let embedder: Promise<Embedder> | undefined;
  let outage: { until: number; restMs: number; error: KeelsyncError } | undefined;

  async function request(texts: string[]): Promise<Float32Array[]> {
    const opened = await (embedder ??= load(config, context));
    const rows = await opened.embed(texts.map((text) => config.prefix + text));
    return validated(rows, texts.length, config.dimensions);
  }

  /** Halves a refused batch until the texts at fault stand alone. */
  async function isolate(texts: string[], probed: boolean): Promise<(Float32Array | string)[]> {
    try {
      return await request(texts);
    } catch (error) {
      if (!hasCode(error, 'EMBEDDER_REFUSED')) throw error;
      // An embedder that refuses everything is an outage, and then this throws.
      if (!probed) await request([PROBE]);
      if (texts.length === 1) return [reasonOf(error)];
      const half = Math.ceil(texts.length / 2);
      const first = await isolate(texts.slice(0, half), true);
      return [...first, ...(await isolate(texts.slice(half), true))];
    }
  }

  return {
    async probe() {
      await request([PROBE]);
    },

    async embed(texts) {
      context.signal.throwIfAborted();
      const started = Date.now();
      if (outage === undefined || started >= outage.until) {
        try {
          const answers = await isolate(texts, false);
          outage = undefined;
          return answers;
        } catch (cause) {
          context.signal.throwIfAborted();
          const doubled = Math.min(LONG_REST_MS, outage ? 2 * outage.restMs : FIRST_REST_MS);
          // Resting for longer than the attempt took keeps time-outs a small part of a long run.
          const restMs = Math.max(doubled, 5 * (Date.now() - started));
          const error = new KeelsyncError(blameOf(cause), problemOf(cause), { cause });
          outage = { until: Date.now() + restMs, restMs, error };
          context.log.warn({ cause: reasonOf(error), restMs }, 'the embedder is unavailable');
        }
      }
      const { error } = outage;
      return texts.map(() => error);
    },

    async close() {
      await (await embedder?.catch(() => undefined))?.close();
    },
  };
}
