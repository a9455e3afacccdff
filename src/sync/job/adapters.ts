import type { Pipeline } from '../../model/pipeline';
import type { Sink } from '../../model/sink';
import type { Source } from '../../model/source';
import type { Target } from '../../model/target';

export interface Adapters {
  source: Source;
  sink: Sink;
  pipeline: Pipeline;
}

/** The source's targets as they are now, with what the pipeline adds to their documents. */
export async function resolveTargets(
  { source, pipeline }: Adapters,
  names?: string[],
): Promise<Target[]> {
  const targets = await source.targets(names);
  return Promise.all(
    targets.map(async (target) =>
      target.fault ? target : ((await pipeline.stepsFor(target))?.describe(target) ?? target),
    ),
  );
}
