import { z } from 'zod';
import { auth, duration, jsonObject, size, text, tls } from '../../settings/shapes';

export const takeOver = z
  .string()
  .regex(/^([0-9a-f]{8}|\$\{\w+\})$/, 'expected eight hex digits in quotes, such as "0a1b2c3d"')
  .describe('The id of another installation, whose documents this one takes over.');

const searchKeys = {
  index: text.describe('An index or alias. May hold {table}, {schema} and {target}.'),
  auth: auth.optional().describe('basic, bearer, apiKey or, for OpenSearch, sigv4.'),
  tls: tls.optional(),
  mappings: jsonObject.optional().describe('Laid over the mapping derived from the source.'),
  settings: jsonObject.optional().describe('Index settings.'),
  allowForeign: z
    .boolean()
    .default(false)
    .describe('Use an index that already holds documents of no connector.'),
  adopt: z
    .boolean()
    .optional()
    .describe(
      "The index's unmarked documents are the target's own, as another tool wrote them. Needs ids: plain.",
    ),
  takeOver: takeOver.optional(),
  timeout: duration.default('60s').describe('How long one request may take.'),
  bulk: z
    .strictObject({
      maxDocuments: z.int().min(1).default(5000).describe('Writes in one request.'),
      maxBytes: size.default('5MiB').describe('Size of one request. A larger document goes alone.'),
      maxDocumentBytes: size.default('95MiB').describe('A larger document is a dead letter.'),
    })
    .prefault({})
    .describe('Limits of a bulk request.'),
};

const url = text.describe('The address of the cluster. May hold a user and a password.');

export const opensearchSink = z.strictObject({ kind: z.literal('opensearch'), url, ...searchKeys });

export const elasticsearchSink = z
  .strictObject({
    kind: z.literal('elasticsearch'),
    url: url.optional(),
    cloudId: text.optional().describe('An Elastic Cloud id, in place of url.'),
    ...searchKeys,
  })
  .refine((sink) => (sink.url === undefined) !== (sink.cloudId === undefined), {
    error: 'set either url or cloudId',
    path: ['url'],
  });

export type OpensearchSinkConfig = z.output<typeof opensearchSink>;
export type ElasticsearchSinkConfig = z.output<typeof elasticsearchSink>;
export type SearchSinkConfig = OpensearchSinkConfig | ElasticsearchSinkConfig;

/** The index or alias that a target is written to. */
export function indexNameOf(
  config: { index: string },
  target: { name: string; index?: string },
): string {
  // A name is `schema.table`, where either part may be in double quotes.
  const [, schema = '', table = ''] =
    /^(?:("(?:[^"]|"")*"|[^.]*)\.)?(.*)$/s.exec(target.name) ?? [];
  const values = { schema, table, target: target.name };
  const template = target.index ?? config.index;
  const name = template.replace(/\{(schema|table|target)\}/g, (_, part: keyof typeof values) =>
    values[part]
      .replaceAll('"', '')
      .toLowerCase()
      .replace(/[\\/*?<>|,#:\s]/g, '_'),
  );
  return template.startsWith('{') ? name.replace(/^[-_+.]+/, '') : name;
}
