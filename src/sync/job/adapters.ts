import type { AccessOf } from '../../config/access';
import type { Pipeline } from '../../model/pipeline';
import type { Sink } from '../../model/sink';
import type { Source } from '../../model/source';
import type { Target } from '../../model/target';
import { withAccess } from './target-access';

export interface Adapters {
  source: Source;
  sink: Sink;
  pipeline: Pipeline;
  accessOf: AccessOf;
}

/** The source's targets as they are now, with what the pipeline and permissions add to their documents. */
export async function resolveTargets(
  { source, pipeline, accessOf }: Adapters,
  names?: string[],
): Promise<Target[]> {
  const targets = await source.targets(names);
  return Promise.all(
    targets.map(async (target) => {
      if (target.fault) return target;
      const described = (await (await pipeline.stepsFor(target))?.describe(target)) ?? target;
      return withAccess(described, accessOf(target.name));
    }),
  );
}
