import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { VectorizeConfig } from '../config';
import { durationMs } from '../../settings/shapes';
import type { AdapterContext } from '../../model/context';
import { KeelsyncError } from '../../model/errors';
import { openChild } from '../processes/child';
import type { ModelReply, ModelRequest } from '../processes/model-main';
import type { Embedder } from './embedder';

/** The first use includes the download. */
const LOAD_TIMEOUT_MS = 15 * 60_000;

/** ONNX Runtime computes on the calling thread, which in a worker would stop its heartbeats. */
export function openLocalModel(config: VectorizeConfig, context: AdapterContext): Embedder {
  try {
    require.resolve('@huggingface/transformers');
  } catch {
    throw new KeelsyncError('operator', {
      code: 'EMBEDDER_NOT_INSTALLED',
      message: 'a local model needs the package @huggingface/transformers, which is not installed',
      remedy:
        'Run ONNXRUNTIME_NODE_INSTALL=skip npm install @huggingface/transformers beside Keelsync ' +
        'on each worker, or set pipeline.vectorize.url.',
    });
  }
  const folder = resolve(context.baseDir, config.model);
  const model = existsSync(folder) ? folder : config.model;
  const child = openChild<ModelRequest, ModelReply>({
    entry: require.resolve('../processes/model-main'),
    env: process.env,
    signal: context.signal,
  });
  let loaded = false;

  async function ask(texts: string[], timeoutMs: number): Promise<number[][]> {
    const outcome = await child.ask({ model, pooling: config.pooling, texts }, timeoutMs);
    loaded = outcome.status === 'answered' && 'vectors' in outcome.reply;
    if (outcome.status !== 'answered') {
      const end =
        outcome.status === 'late' ? `took over ${timeoutMs} ms` : `ended with ${outcome.exit}`;
      throw new KeelsyncError('transient', {
        code: 'MODEL_STOPPED',
        message: `the process of the model ${config.model} ${end}`,
        remedy: 'Lower pipeline.vectorize.batchSize, or raise its timeout.',
      });
    }
    if ('vectors' in outcome.reply) return outcome.reply.vectors;
    throw new KeelsyncError('operator', {
      code: 'MODEL_UNAVAILABLE',
      message: `the model ${config.model} cannot be run: ${outcome.reply.error}`,
      remedy: 'Set pipeline.vectorize.model to a hub name or a folder that has onnx/model.onnx.',
    });
  }

  return {
    async embed(texts) {
      if (!loaded) await ask([], LOAD_TIMEOUT_MS);
      return ask(texts, durationMs(config.timeout));
    },
    close: child.close,
  };
}
