// Opens a connector's source, sink and pipeline from its config, and closes them again.

import { accessOf } from '../config/access';
import type { ConnectorConfig } from '../config/schema';
import { ownershipOf } from '../config/traits';
import type { AdapterContext } from '../model/context';
import type { Pipeline, VectorCache } from '../model/pipeline';
import type { Sink } from '../model/sink';
import type { Source } from '../model/source';
import { pipeline as pipelineSchema } from '../pipeline/config';
import { resolveReferences } from '../settings/references';
import { openSink, sinkDescriptor } from '../sinks/registry';
import { openSource, sourceDescriptor } from '../sources/registry';
import type { Adapters } from '../sync/job/adapters';

export interface Closable {
  close(): Promise<void>;
}

/** A failure to close must not hide the result of the work, or its error. */
async function using<R extends Closable, T>(
  resource: R,
  work: (resource: R) => Promise<T>,
): Promise<T> {
  try {
    return await work(resource);
  } finally {
    await Promise.allSettled([resource.close()]);
  }
}

async function openPipelineFor(
  source: Source,
  config: ConnectorConfig,
  context: AdapterContext,
  cache: VectorCache,
): Promise<Pipeline> {
  const settings = resolveReferences(config.pipeline ?? pipelineSchema.parse({}), ['pipeline']);
  return (await import('../pipeline/index.js')).openPipeline(
    source.yields,
    settings,
    context,
    cache,
  );
}

/** For work that needs none of the sink's secrets. */
export async function withSource<T>(
  config: ConnectorConfig,
  context: AdapterContext,
  work: (source: Source) => Promise<T>,
): Promise<T> {
  return using(
    await openSource(
      resolveReferences(config.source, ['source'], sourceDescriptor(config.source).secrets),
      { ...context, toKeyspace: ownershipOf(config) !== null },
    ),
    work,
  );
}

export async function withSink<T>(
  config: ConnectorConfig,
  context: AdapterContext,
  work: (sink: Sink) => Promise<T>,
): Promise<T> {
  const settings = resolveReferences(config.sink, ['sink'], sinkDescriptor(config.sink).secrets);
  return using(await openSink(settings, context), work);
}

export function withAdapters<T>(
  config: ConnectorConfig,
  context: AdapterContext,
  cache: VectorCache,
  work: (adapters: Adapters) => Promise<T>,
): Promise<T> {
  return withSource(config, context, (source) =>
    withSink(config, context, async (sink) =>
      using(await openPipelineFor(source, config, context, cache), (pipeline) =>
        work({ source, sink, pipeline, accessOf: accessOf(context.connectorId, config) }),
      ),
    ),
  );
}

/** For work that may change nothing, not even a cache. */
export const NO_CACHE: VectorCache = { get: async () => new Map(), put: async () => {} };

export interface QuestionEmbedder extends Closable {
  /** Undefined for a connector without a model. */
  embed(text: string): Promise<number[] | undefined>;
}

export async function openQuestionEmbedder(
  config: ConnectorConfig,
  context: AdapterContext,
): Promise<QuestionEmbedder> {
  const { openVectorizer } = await import('../pipeline/vectors.js');
  const settings = config.pipeline && resolveReferences(config.pipeline, ['pipeline']).vectorize;
  const vectorizer =
    settings &&
    openVectorizer({ ...settings, prefix: settings.queryPrefix ?? '' }, context, NO_CACHE);
  return {
    async embed(text) {
      const [result] = (await vectorizer?.vectorize([[text]], { fresh: true })) ?? [];
      if (result && 'reason' in result) throw new Error(result.reason);
      return result && Array.from(result.vectors[0] as Float32Array);
    },
    close: async () => vectorizer?.close(),
  };
}
