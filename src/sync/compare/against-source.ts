// Compares a sink with the source as it is now.

import { hashOf, marksOf } from '../../model/digest';
import type { Steps } from '../../model/pipeline';
import type { ReadResult } from '../../model/source';
import type { Target } from '../../model/target';
import type { Reference } from '../bookkeeping/contract';
import type { Job } from '../job/job';
import { type Item, mapAnswers } from '../refresh/reading';
import type { Expected, ExpectedDocument } from './drift';
import { listSource } from './source-listing';

/** What the sink should hold for an item that the source has, or why no document can be made of it. */
export async function expectedFrom(
  answer: ReadResult,
  steps: Steps | null,
): Promise<ExpectedDocument | { failure: string }> {
  if (answer.status !== 'found')
    return { failure: 'reason' in answer ? `${answer.reason}` : 'it was not read' };
  const { content, key } = answer;
  const record = content.type === 'record' ? content : undefined;
  const bodyHash = record ? hashOf(record.json) : null;
  const hashFor = (contentHash: string): number =>
    (record?.marks ?? marksOf(key, contentHash)).hash;
  if (!steps) return { hash: hashFor(bodyHash as string), bodyHash, json: record?.json };
  const projection = await steps.project(content, key);
  if (projection.status === 'failed') return { failure: projection.reason };
  return {
    hash: hashFor(projection.contentHash),
    bodyHash,
    matches: (storedJson) => steps.matches(projection.draft, storedJson),
  };
}

async function expected(job: Job, target: Target, items: Item[]): Promise<Expected[]> {
  const steps = await job.pipeline.stepsFor(target);
  return mapAnswers(job, target, items, async (answer): Promise<Expected> => {
    if (answer.status === 'gone') return null;
    const document = await expectedFrom(answer, steps);
    return 'failure' in document ? 'unknown' : document;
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
