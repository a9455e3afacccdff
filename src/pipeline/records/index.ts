// The steps for rows, nodes and entities: the user's transform, then one vector for the record.
import { READERS_FIELD } from '../../model/access';
import type { AdapterContext } from '../../model/context';
import { hashOf } from '../../model/digest';
import { blameOf, faultOf, KeelsyncError, problemOf } from '../../model/errors';
import type { Finished } from '../../model/pipeline';
import { membersOf, withMember, withoutMember } from '../../model/raw-json';
import type { Key, Target } from '../../model/target';
import type { PipelineConfig } from '../config';
import { type JsonObject, type OpenSteps, sameDocument } from '../steps';
import { digitsOf, type Vectorized, type Vectorizer } from '../vectors';
import { embeddedTextOf, requireFields, VECTOR } from './embedded-text';
import { openTransform } from './transform';

interface Draft {
  json: string;
  /** Empty for a record that gets no vector. */
  text: string;
}

function withVector(json: string, vector: Float32Array | undefined): string {
  if (!vector) return json;
  const members = json.trimEnd().slice(0, -1);
  return `${members}${members.trim() === '{' ? '' : ','}"${VECTOR}":[${digitsOf(vector).join()}]}`;
}

/** Records wait out an outage. As dead letters they would stay stale until they changed again. */
function requireEmbedder(target: Target, results: Vectorized[]): void {
  for (const result of results) {
    if (!('outage' in result) || !result.outage) continue;
    const problem = problemOf(result.outage);
    const message = `${target.name} waits for its embedder: ${problem.message}`;
    throw new KeelsyncError(blameOf(result.outage), { ...problem, message }, { confined: true });
  }
}

export function openRecordSteps(
  target: Target,
  config: PipelineConfig,
  context: AdapterContext,
  vectorizer: Vectorizer | undefined,
): OpenSteps {
  const { vectorize: names, place = target.name } = target;
  const transform =
    target.transform === undefined
      ? undefined
      : openTransform({ module: target.transform, target, place }, config.transform, context);

  /** A transform neither sees nor changes who may read a row. */
  async function transformed(
    { apply }: NonNullable<typeof transform>,
    json: string,
    key: Key,
  ): ReturnType<typeof apply> {
    const readers = json.includes(READERS_FIELD) && membersOf(json).get(READERS_FIELD);
    if (!readers) return apply(json, key);
    const result = await apply(withoutMember(json, READERS_FIELD), key);
    if ('reason' in result) return result;
    return { json: withMember(withoutMember(result.json, READERS_FIELD), READERS_FIELD, readers) };
  }

  function embedder(): Vectorizer {
    if (vectorizer) return vectorizer;
    throw new KeelsyncError('config', {
      code: 'VECTORIZE_WITHOUT_MODEL',
      message: `${place}.vectorize needs a model, and the connector has no pipeline.vectorize`,
      remedy: 'Add pipeline.vectorize with a model and its dimensions, or remove vectorize.',
    });
  }

  return {
    async describe(now) {
      if (now.fault) return now;
      const vectors = names && { names, model: embedder().modelId };
      try {
        if (names) requireFields(now, names, place);
        const traits = JSON.stringify([now.fingerprint, await transform?.fingerprint(), vectors]);
        const added = names && {
          [VECTOR]: { type: 'vector' as const, dimensions: embedder().dimensions },
        };
        return { ...now, fields: { ...now.fields, ...added }, fingerprint: hashOf(traits) };
      } catch (error) {
        return { ...now, fault: faultOf(error) };
      }
    },

    async check() {
      await transform?.load();
    },

    async project(content, key) {
      if (content.type !== 'record') throw new Error('a source of records gave a document');
      const result = transform ? await transformed(transform, content.json, key) : content;
      if ('reason' in result) return { status: 'failed', reason: result.reason };
      const { json } = result;
      const embedded = names ? embeddedTextOf(json, content.json, names) : { text: '' };
      if ('reason' in embedded) return { status: 'failed', reason: embedded.reason };
      const { text } = embedded;
      const contentHash = hashOf(text === '' ? json : embedder().modelId + text + json);
      return { status: 'projected', contentHash, draft: { json, text } satisfies Draft };
    },

    async finish(pending, { fresh }) {
      const drafts = pending as Draft[];
      const texts = drafts.map(({ text }) => (text === '' ? [] : [text]));
      const results = names ? await embedder().vectorize(texts, { fresh }) : [];
      requireEmbedder(target, results);
      return drafts.map(({ json }, index): Finished => {
        const result = results[index] ?? { vectors: [], embedded: 0, reused: 0 };
        if ('reason' in result) return { status: 'failed', reason: result.reason };
        const { vectors, embedded, reused } = result;
        return { status: 'finished', json: withVector(json, vectors[0]), embedded, reused };
      });
    },

    matches(draft, storedJson) {
      const { json, text } = draft as Draft;
      const strip = ({ [VECTOR]: vector, ...rest }: JsonObject): JsonObject | null =>
        Array.isArray(vector) ? rest : null;
      return sameDocument(json, storedJson, text === '' ? (stored) => stored : strip);
    },

    close: async () => transform?.close(),
  };
}
