import { hashOf } from '../../model/digest';
import type { Pipeline } from '../../model/pipeline';
import type { Sink } from '../../model/sink';
import type { Source } from '../../model/source';
import type { Target } from '../../model/target';

export interface Adapters {
  source: Source;
  sink: Sink;
  /** Null for a source of records. */
  pipeline: Pipeline | null;
}

/** The source's targets as they are now, with what the pipeline adds to their documents. */
export async function resolveTargets({ source, pipeline }: Adapters): Promise<Target[]> {
  const targets = await source.targets();
  if (!pipeline) return targets;
  return targets.map((target) => ({
    ...target,
    fields: pipeline.fields,
    fingerprint: hashOf(`${target.fingerprint} ${pipeline.fingerprint}`),
  }));
}
