// Compares a sink with the source as it is now.

import { hashOf, marksOf } from '../../model/digest';
import type { Target } from '../../model/target';
import type { Reference } from '../bookkeeping/contract';
import type { Job } from '../job/job';
import { type Item, mapAnswers } from '../refresh/reading';
import type { Expected } from './drift';
import { listSource } from './source-listing';

async function expected(job: Job, target: Target, items: Item[]): Promise<Expected[]> {
  const steps = await job.pipeline.stepsFor(target);
  return mapAnswers(job, target, items, async (answer): Promise<Expected> => {
    if (answer.status === 'gone') return null;
    if (answer.status !== 'found' || answer.content.type !== 'record') return 'unknown';
    const { json, marks } = answer.content;
    const bodyHash = hashOf(json);
    const hashOfContent = (content: string): number => (marks ?? marksOf(answer.key, content)).hash;
    if (!steps) return { hash: hashOfContent(bodyHash), bodyHash, json };
    const projection = await steps.project(answer.content, answer.key);
    if (projection.status === 'failed') return 'unknown';
    return {
      hash: hashOfContent(projection.contentHash),
      bodyHash,
      matches: (storedJson) => steps.matches(projection.draft, storedJson),
    };
  });
}

export const againstSource: Pick<Reference, 'digests' | 'list' | 'expected'> = {
  digests({ source }, target) {
    const digests = source.digests?.bind(source);
    return digests ? () => digests(target, { hashes: true }) : null;
  },
  list: (job, target, ranges, hashes) =>
    listSource(job, target, { detail: hashes ? 'hash' : 'none', ranges }),
  expected,
};
