// Turns what a source has read into what a sink is given. Files and pages always have steps, and
// records only where their target asks for `transform` or `vectorize`. Nothing is loaded or started
// for a step that no target has.
import type { AdapterContext } from '../model/context';
import { type Finding, KeelsyncError, problemOf } from '../model/errors';
import type { Pipeline, VectorCache } from '../model/pipeline';
import type { Source } from '../model/source';
import type { Target } from '../model/target';
import type { PipelineConfig } from './config';
import type { OpenSteps } from './steps';
import { openVectorizer } from './vectors';

export function openPipeline(
  yields: Source['yields'],
  config: PipelineConfig,
  context: AdapterContext,
  cache: VectorCache,
): Pipeline {
  const vectorizer = config.vectorize && openVectorizer(config.vectorize, context, cache);
  const opened = new Map<string, Promise<OpenSteps>>();

  function once(name: string, open: () => Promise<OpenSteps>): Promise<OpenSteps> {
    const steps = opened.get(name) ?? open();
    opened.set(name, steps);
    return steps;
  }

  const documentSteps = (): Promise<OpenSteps> =>
    once('', async () =>
      (await import('./documents.js')).openDocumentSteps(config, context, vectorizer),
    );

  async function stepsFor(target: Target): Promise<OpenSteps | null> {
    if (yields === 'documents') return documentSteps();
    if (target.transform === undefined && target.vectorize === undefined) return null;
    const { name, ids, transform, vectorize } = target;
    return once(JSON.stringify([name, ids, transform, vectorize]), async () =>
      (await import('./records/index.js')).openRecordSteps(target, config, context, vectorizer),
    );
  }

  return {
    stepsFor,

    async check(targets) {
      const checks =
        yields === 'documents'
          ? [documentSteps().then((steps) => steps.check())]
          : targets.map(async (target) => {
              if (target.fault) throw new KeelsyncError('config', target.fault.problem);
              await (await stepsFor(target))?.check();
            });
      const results = await Promise.allSettled([...checks, vectorizer?.probe()]);
      return results.flatMap((result): Finding[] =>
        result.status === 'rejected' ? [{ level: 'error', ...problemOf(result.reason) }] : [],
      );
    },

    async close() {
      const closing = [...opened.values()].map(async (steps) => (await steps).close());
      await Promise.allSettled([...closing, vectorizer?.close()]);
    },
  };
}
