import { z } from 'zod';
import { glob } from '../settings/globs';
import { auth, duration, size, text, tls } from '../settings/shapes';

const oneOrMore = z.union([text, z.array(text).min(1)]);

const parse = z.strictObject({
  timeout: duration.default('60s').describe('How long one document may take to parse.'),
  maxMemory: size.default('512MiB').describe('How much memory one parser process may use.'),
  maxUnpacked: size.default('200MB').describe('What one file may unpack to, with its attachments.'),
  maxCharacters: z.int().min(1).default(2_000_000).describe('How much text one document may hold.'),
  encoding: text
    .optional()
    .describe('The encoding of text that declares none and is not UTF-8, such as shift_jis.'),
  ocr: z
    .enum(['auto', 'off'])
    .default('auto')
    .describe('auto reads images, and pages without a text layer.'),
  languages: z
    .array(
      z
        .string()
        .regex(/^[a-z]{3}(_[a-z]+)*$/, 'expected a Tesseract language code, such as eng or deu'),
    )
    .min(1)
    .default(['eng'])
    .describe('The languages that OCR expects, as Tesseract names them.'),
});

const chunk = z.strictObject({
  size: z.int().min(100).max(100_000).default(1000).describe('The most characters in one chunk.'),
  maxCount: z
    .int()
    .min(1)
    .default(10_000)
    .describe("The most chunks in one document. Keep it within the index's nested_objects limit."),
});

const transform = z.strictObject({
  timeout: duration
    .default('5s')
    .describe("How long a target's transform may take for one record."),
  maxMemory: size
    .default('512MiB')
    .describe("How large the heap of one target's transform may grow."),
});

const vectorize = z.strictObject({
  url: text
    .optional()
    .describe(
      'An OpenAI-compatible endpoint: its base URL or its /embeddings URL. Without it, the model runs in the worker.',
    ),
  model: text.describe("The endpoint's model name, or an ONNX model's hub name or folder."),
  dimensions: z.int().min(1).max(16_000).describe("The length of the model's vectors."),
  sendDimensions: z
    .boolean()
    .default(false)
    .describe('Asks the endpoint to shorten its vectors to dimensions. Not every model can.'),
  prefix: z
    .string()
    .default('')
    .describe('Put before each embedded text, for models that expect one, such as "passage: ".'),
  queryPrefix: z
    .string()
    .optional()
    .describe('Put before the text of a search, for models that expect one, such as "query: ".'),
  pooling: z
    .enum(['mean', 'cls', 'last_token'])
    .default('mean')
    .describe("How a local model's token vectors become one. Its model card says which."),
  batchSize: z.int().min(1).max(2048).default(32).describe('Chunks in one request.'),
  timeout: duration.default('60s').describe('How long one request may take.'),
  auth: auth.optional(),
  tls: tls.optional(),
});

const rule = z
  .strictObject({
    label: text.describe('Given to a document that meets every condition of this rule.'),
    path: z
      .union([glob, z.array(glob).min(1)])
      .optional()
      .describe('Globs, one of which the path must match.'),
    contains: oneOrMore
      .optional()
      .describe('Phrases, one of which the title or text must contain, in any letter case.'),
    matches: text
      .optional()
      .describe('A regular expression in RE2 syntax that the title or text must match.'),
  })
  .refine(
    ({ path, contains, matches }) => (path ?? contains ?? matches) !== undefined,
    'a rule needs path, contains or matches',
  );

export const pipeline = z.strictObject({
  parse: parse.prefault({}).describe('Limits. A document past one becomes a dead letter.'),
  chunk: chunk.prefault({}).describe('How text is cut into chunks.'),
  transform: transform.prefault({}).describe('Limits. A record past one becomes a dead letter.'),
  vectorize: vectorize
    .optional()
    .describe('Gives a vector to each chunk, and to the records of targets that have vectorize.'),
  classify: z.array(rule).default([]).describe('Rules that give documents their labels.'),
});

export type PipelineConfig = z.output<typeof pipeline>;
export type VectorizeConfig = z.output<typeof vectorize>;
export type LabelRule = z.output<typeof rule>;
