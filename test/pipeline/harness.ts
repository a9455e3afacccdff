import { pipeline as schema } from '../../src/pipeline/config';
import type { Pipeline, VectorCache } from '../../src/model/pipeline';
import type { DocumentContent } from '../../src/model/source';
import { openPipeline } from '../../src/pipeline';
import { adapterContext } from '../support/adapter-context';

process.env.NODE_OPTIONS = `--require ${JSON.stringify(require.resolve('./load-typescript'))}`;

const opened: Pipeline[] = [];
afterAll(() => Promise.all(opened.map((pipeline) => pipeline.close())));

export function memoryCache(): VectorCache {
  const stored = new Map<string, Float32Array>();
  return {
    get: async (hashes) =>
      new Map(hashes.filter((hash) => stored.has(hash)).map((hash) => [hash, stored.get(hash)!])),
    put: async (vectors) => vectors.forEach((vector, hash) => stored.set(hash, vector)),
  };
}

export function file(path: string, data: string | Uint8Array, more = {}): DocumentContent {
  return { type: 'document', path, url: `file:///${path}`, bytes: Buffer.from(data), ...more };
}

export function open(config = {}, cache = memoryCache(), context = adapterContext()) {
  const whole = openPipeline('documents', schema.parse(config), context, cache);
  opened.push(whole);
  const target = { name: 'docs', ids: { prefix: 'docs', parts: 1 }, fingerprint: '', fields: {} };
  const steps = async () => (await whole.stepsFor(target))!;
  const pipeline = {
    describe: async () => (await steps()).describe(target),
    project: async (content: DocumentContent) => (await steps()).project(content, content.path),
    check: () => whole.check([target]),
    close: () => whole.close(),
  };

  /** For each content, the finished document or the reason why there is none. */
  async function runAll(contents: DocumentContent[], fresh = false): Promise<any[]> {
    const projections = await Promise.all(contents.map((content) => pipeline.project(content)));
    const drafts = projections.flatMap((it) => (it.status === 'projected' ? [it.draft] : []));
    const finished = await (await steps()).finish(drafts, { fresh });
    return projections.map((projection) => {
      if (projection.status === 'failed') return projection;
      const result = finished.shift()!;
      if (result.status === 'failed') return result;
      return { ...result, contentHash: projection.contentHash, ...JSON.parse(result.json) };
    });
  }
  const run = async (content: DocumentContent) => (await runAll([content]))[0];
  return { pipeline, context, run, runAll };
}

export function failure(reason: RegExp) {
  return { status: 'failed', reason: expect.stringMatching(reason) };
}
