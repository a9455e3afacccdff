// The keys by which a table, projection or entity set sends its records through the pipeline.
import { z } from 'zod';
import type { Target } from '../model/target';
import { text } from './shapes';

export const recordStepKeys = {
  transform: text
    .optional()
    .describe('A JavaScript module that exports (document, { target, key }) => document.'),
  vectorize: z
    .array(text)
    .min(1)
    .optional()
    .describe('The fields whose text gives each document a `vector`. Needs pipeline.vectorize.'),
};

type RecordSteps = Pick<Target, 'transform' | 'vectorize' | 'place'>;

/** What a source adds to its target. The pipeline extends the fingerprint and the fields itself. */
export function recordStepsOf({ transform, vectorize }: RecordSteps, place: string): RecordSteps {
  return transform === undefined && vectorize === undefined ? {} : { transform, vectorize, place };
}
