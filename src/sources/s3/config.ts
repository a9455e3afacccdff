// The config of a source that reads a bucket of S3, or of a service like it.

import { z } from 'zod';
import { duration, text, tls } from '../../settings/shapes';
import { pathKeys } from '../paths/config';

const signed = z
  .strictObject({
    type: z.literal('sigv4'),
    region: text.optional().describe('Default: AWS_REGION, or the one that the server names.'),
    service: z.literal('s3').optional(),
    accessKeyId: text.optional(),
    secretAccessKey: text.optional(),
    sessionToken: text.optional(),
  })
  .refine(
    ({ accessKeyId, secretAccessKey, sessionToken }) =>
      (accessKeyId && secretAccessKey) || !(accessKeyId || secretAccessKey || sessionToken),
    "set both accessKeyId and secretAccessKey, or no key at all to use the worker's own credentials",
  );

export const s3Source = z.strictObject({
  kind: z.literal('s3'),
  bucket: text
    .regex(/^(arn:.*|[^/:\s]+)$/, "expected the bucket's name alone; a folder goes into prefix")
    .describe("The bucket's name."),
  prefix: z
    .string()
    .default('')
    .describe('The folder within the bucket, such as docs/. Default: the whole bucket.'),
  endpoint: text.optional().describe('The URL of a service other than AWS.'),
  pathStyle: z
    .boolean()
    .optional()
    .describe('Names the bucket in the path, not in the host. Default: true with an endpoint.'),
  auth: z
    .discriminatedUnion('type', [signed, z.strictObject({ type: z.literal('none') })])
    .default({ type: 'sigv4' })
    .describe("Without keys, AWS's usual credential chain applies. none is for a public bucket."),
  tls: tls.optional(),
  timeout: duration.default('60s').describe('How long the server may be silent within a request.'),
  ...pathKeys,
});

export type S3SourceConfig = z.output<typeof s3Source>;
