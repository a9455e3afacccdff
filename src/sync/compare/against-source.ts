// Compares a sink with the source as it is now.

import { RULE_FIELD } from '../../model/access';
import { hashOf, marksOf } from '../../model/digest';
import type { Steps } from '../../model/pipeline';
import { membersOf } from '../../model/raw-json';
import type { ReadResult } from '../../model/source';
import { withoutRule, withRule } from '../../model/stored-rule';
import type { Target } from '../../model/target';
import type { Reference } from '../bookkeeping/contract';
import type { Job } from '../job/job';
import { type Item, mapAnswers } from '../refresh/reading';
import { ruledHash, rulingOf } from '../refresh/rules';
import { type Expected, type ExpectedDocument, sameBody } from './drift';
import { listSource } from './source-listing';

async function withoutPermissions(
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

/** What the sink should hold for an item that the source has, or why no document can be made of it. */
export async function expectedFrom(
  answer: ReadResult,
  steps: Steps | null,
  { access }: Target,
): Promise<ExpectedDocument | { failure: string }> {
  const content = await withoutPermissions(answer, steps);
  if (!access || 'failure' in content) return content;
  const ruling = rulingOf(access, answer);
  if ('failure' in ruling) return ruling;
  if (ruling.rule === null) return content;
  const rule = membersOf(withRule('{}', ruling.rule)).get(RULE_FIELD);
  return {
    hash: ruledHash(content.hash as number, ruling, answer),
    bodyHash: content.bodyHash,
    matches: (stored) =>
      membersOf(stored).get(RULE_FIELD) === rule && sameBody(content, withoutRule(stored)),
  };
}

async function expected(job: Job, target: Target, items: Item[]): Promise<Expected[]> {
  const steps = await job.pipeline.stepsFor(target);
  return mapAnswers(job, target, items, async (answer): Promise<Expected> => {
    if (answer.status === 'gone') return null;
    const document = await expectedFrom(answer, steps, target);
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
