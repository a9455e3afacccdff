// The steps for files and pages: parse, chunk, label and embed.
import { type Properties } from './outline';
import { extensionOf } from '../formats/index';
import { packageOf, packedDataOf } from './formats/pdf/languages';
import { isInline } from './formats/detect';
import { posix } from 'node:path';
import type { AdapterContext } from '../model/context';
import { hashOf } from '../model/digest';
import { KeelsyncError } from '../model/errors';
import type { Finished } from '../model/pipeline';
import type { PipelineConfig } from './config';
import { type Draft, fieldsOf, jsonWithVectors, comparable } from './document';
import { extract } from './extract';
import { isEncoding } from './formats/decode';
import { jobOf } from './formats/job';
import { type Classify, createClassifier } from './labels';
import { openParsers } from './processes/parsers';
import { type OpenSteps, sameDocument } from './steps';
import { createTurns } from './turns';
import type { Vectorizer } from './vectors';

/** Raise this with any change to parsing or chunking, so that indexed documents follow. */
const REVISION = 4;

const LONGEST_TITLE = 500;

function sortedByKey<T>(record: Record<string, T>): Record<string, T> {
  return Object.fromEntries(Object.entries(record).sort(([a], [b]) => (a < b ? -1 : 1)));
}

function caveatOf({
  text,
  properties,
}: {
  text: string;
  properties: Properties;
}): string | undefined {
  if (text === '') return 'it has no text, so only its title finds it';
  return properties.unread && `an attachment was not read: ${properties.unread[0]}`;
}

function requireLanguages({ ocr, languages }: PipelineConfig['parse']): void {
  const missing = languages.filter((language) => ocr === 'auto' && packedDataOf(language) === null);
  if (missing.length === 0) return;
  throw new KeelsyncError('operator', {
    code: 'OCR_LANGUAGE_MISSING',
    message: `pipeline.parse.languages names ${missing.join(', ')}, for which OCR has no data`,
    remedy: `Run npm install ${missing.map(packageOf).join(' ')} beside Keelsync on each worker.`,
  });
}

export function openDocumentSteps(
  config: PipelineConfig,
  context: AdapterContext,
  vectorizer: Vectorizer | undefined,
): OpenSteps {
  const { parse, chunk } = config;
  if (parse.encoding !== undefined && !isEncoding(parse.encoding)) {
    throw new KeelsyncError('config', {
      code: 'ENCODING_UNKNOWN',
      message: `pipeline.parse.encoding names an unknown encoding, "${parse.encoding}"`,
      remedy: 'Use a name that browsers know, such as windows-1252 or shift_jis.',
    });
  }
  const modelId = vectorizer?.modelId ?? '';
  const parsers = openParsers(parse, context.signal);
  const inTurn = createTurns(context.signal);
  let classifier: Promise<Classify> | undefined;
  const loadClassifier = (): Promise<Classify> =>
    (classifier ??= createClassifier(config.classify));

  const fingerprint = hashOf(
    JSON.stringify([
      REVISION,
      parse.encoding,
      parse.ocr,
      parse.languages,
      chunk.size,
      modelId,
      config.classify.map((rule) => [rule.label, rule.path, rule.contains, rule.matches]),
    ]),
  );

  return {
    describe: async (target) => ({
      ...target,
      fields: fieldsOf(vectorizer?.dimensions),
      fingerprint: hashOf(`${target.fingerprint} ${fingerprint}`),
    }),

    async check() {
      await loadClassifier();
      requireLanguages(parse);
    },

    async project(content) {
      if (content.type !== 'document') throw new Error('a source of documents gave a record');
      context.signal.throwIfAborted();
      const classify = await loadClassifier();
      const job = jobOf(content, config);
      const result = await (isInline(job) ? inTurn(() => extract(job)) : parsers.extract(job));
      if (result.status === 'failed') {
        const { unsupported, ...failure } = result;
        return unsupported ? { ...failure, skipped: extensionOf(content.path) } : failure;
      }

      const { path, url } = content;
      const { text, chunks } = result;
      const name = content.title || result.title || posix.parse(path).name || url;
      const title = name.slice(0, LONGEST_TITLE).replace(/\p{Cs}/gu, '');
      const labels = [...new Set([...(content.labels ?? []), ...classify({ path, title, text })])];
      const { modified = content.modified, ...properties } = result.properties;
      const metadata = sortedByKey({ ...properties, ...content.metadata, format: result.format });
      const incidental = Object.entries({ modified, size: job.bytes.length });
      const draft: Draft = {
        head: JSON.stringify({ title, url, text, labels: labels.sort(), metadata }),
        incidental: Object.fromEntries(incidental.filter(([key]) => !(key in metadata))),
        chunks,
      };
      const contentHash = hashOf(modelId + draft.head + JSON.stringify(chunks));
      return { status: 'projected', contentHash, draft, caveat: caveatOf(result) };
    },

    async finish(pending, { fresh }) {
      const drafts = pending as Draft[];
      const texts = drafts.map(({ chunks }) => chunks.map(({ text }) => text));
      const results = await vectorizer?.vectorize(texts, { fresh });
      const finishOne = (draft: Draft, index: number): Finished => {
        const result = results?.[index] ?? { vectors: [], embedded: 0, reused: 0 };
        if ('reason' in result) return { status: 'failed', reason: result.reason };
        const { vectors, embedded, reused } = result;
        return { status: 'finished', json: jsonWithVectors(draft, vectors), embedded, reused };
      };
      return Promise.all(drafts.map((draft, index) => inTurn(() => finishOne(draft, index))));
    },

    matches: (draft, storedJson) =>
      sameDocument(
        jsonWithVectors({ ...(draft as Draft), incidental: {} }, []),
        storedJson,
        (stored) => comparable(stored, draft as Draft),
      ),

    close: () => parsers.close(),
  };
}
