// Answers a person's question from an index.
import type { Hit, Question } from '../../../model/search';
import type { Target } from '../../../model/target';
import type { Cluster } from '../cluster';
import { requireIndex } from '../indexes';
import { fieldAt } from '../json';
import { markedAs } from '../queries';
import { filterFor, unruled } from './filter';
import { findPassages } from './passages';
import { findRows } from './rows';

export async function find(
  cluster: Cluster,
  index: string,
  target: Target,
  question: Question,
): Promise<Hit[]> {
  const { chunks } = target.fields;
  const hasPassages =
    chunks?.type === 'nested' &&
    chunks.fields.position !== undefined &&
    target.fields.text?.type === 'prose';
  const found = await requireIndex(cluster, index);
  const { vector, readers } = question;
  const mapped = fieldAt(found.mappings, hasPassages ? 'chunks.vector' : 'vector');
  // After a change of model, the index has the old length until it is rebuilt.
  const queries =
    vector &&
    (mapped?.dimension ?? mapped?.dims) === vector.length &&
    (await cluster.vectors()).queries;
  const place = {
    cluster,
    index,
    scope: Array.isArray(readers)
      ? await filterFor(cluster, found, target, readers)
      : readers === 'unfiltered'
        ? markedAs([target.ids])
        : unruled(found, target),
    meaning: vector && queries ? { vector, queries } : null,
  };
  return hasPassages ? findPassages(place, question) : findRows(place, target.fields, question);
}
