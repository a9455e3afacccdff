// The source contract as schemas. Objects are strict, since a misspelt `gaps` would otherwise pass
// for a complete listing.
import { types } from 'node:util';
import { z } from 'zod';
import type { Finding } from '../../model/errors';
import type { ListPage, ReadResult } from '../../model/source';
import type { Field, Target } from '../../model/target';

const MAX_PAGE_ITEMS = 10_000;

const method = z.custom((value) => typeof value === 'function', 'expected a function');
const key = z.string();
const name = z
  .string()
  .max(200)
  .regex(/^\w[\w.-]*$/, 'use letters, digits, "_", "." and "-"');

export const sourceShape = z.object({
  yields: z.enum(['records', 'documents']),
  batchSize: z.int().min(1).max(MAX_PAGE_ITEMS),
  check: method,
  targets: method,
  identity: method,
  list: method,
  read: method,
  close: method,
  crawl: z
    .strictObject({ minIntervalMs: z.number().min(0), maxIntervalMs: z.number().min(0) })
    .optional(),
});

export const identityShape = z.string().min(1);

export const findingsShape: z.ZodType<Finding[]> = z.array(
  z.strictObject({
    level: z.enum(['error', 'warning']),
    code: z.string().min(1),
    message: z.string().min(1),
    remedy: z.string(),
  }),
);

const fields = z.record(
  z.string(),
  z.lazy(() => field),
);

const field: z.ZodType<Field> = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.enum([
      'keyword',
      'text',
      'prose',
      'boolean',
      'integer',
      'long',
      'double',
      'date',
      'binary',
      'dynamic',
    ]),
  }),
  z.strictObject({ type: z.literal('vector'), dimensions: z.int().min(1) }),
  z.strictObject({ type: z.enum(['object', 'nested']), fields }),
]);

const distinct = (values: string[]): boolean => new Set(values).size === values.length;

export const targetsShape: z.ZodType<Target[]> = z
  .array(
    z.strictObject({
      name,
      ids: z.strictObject({ prefix: name, parts: z.union([z.int().min(1), z.literal('raw')]) }),
      fingerprint: z.string(),
      layout: z.string().optional(),
      fields,
      index: z.string().min(1).optional(),
      mappings: z.record(z.string(), z.unknown()).optional(),
    }),
  )
  .min(1)
  .refine((all) => distinct(all.map((target) => target.name)), 'two targets have the same name')
  .refine((all) => distinct(all.map(({ ids }) => ids.prefix)), 'two targets have the same prefix');

export const pageShape: z.ZodType<ListPage> = z.strictObject({
  items: z
    .array(
      z.strictObject({
        key,
        version: z.string().optional(),
        hint: z.string().optional(),
        size: z.int().min(0).optional(),
        excluded: z.boolean().optional(),
      }),
    )
    .max(MAX_PAGE_ITEMS),
  cursor: z.string().optional(),
  gaps: z.array(z.string()).optional(),
});

const content = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('record'), json: z.string() }),
  z.strictObject({
    type: z.literal('document'),
    bytes: z.custom<Uint8Array>(types.isUint8Array, 'expected a Uint8Array or a Buffer'),
    path: z.string(),
    url: z.string(),
    mediaType: z.string().optional(),
    bare: z.boolean().optional(),
    modified: z.iso.datetime({ offset: true }).optional(),
    title: z.string().optional(),
    labels: z.array(z.string()).optional(),
    metadata: z.record(z.string(), z.union([z.string(), z.array(z.string())])).optional(),
  }),
]);

const result = z.strictObject({ key, links: z.array(key).optional() });

export const resultsShape: z.ZodType<ReadResult[]> = z.array(
  z.discriminatedUnion('status', [
    result.extend({ status: z.literal('found'), content, version: z.string().optional() }),
    result.extend({ status: z.literal('unchanged') }),
    result.extend({ status: z.literal('gone') }),
    result.extend({ status: z.literal('failed'), reason: z.string() }),
  ]),
);
