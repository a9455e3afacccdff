import { z } from 'zod';
import { pipeline } from '../pipeline/config';
import { type AccessConfig, accessKey } from '../settings/access';
import { duration, text, tls } from '../settings/shapes';
import { SINKS } from '../sinks/registry';
import { SOURCES } from '../sources/registry';

export const connectorName = z
  .string()
  .max(100)
  .regex(/^[a-z0-9][a-z0-9_-]*$/, 'use lower-case letters, digits, "_" and "-"');

export const schedule = z
  .union([
    duration,
    z.strictObject({ every: duration, jitter: duration.optional() }),
    z.strictObject({ cron: text, timezone: text.optional(), jitter: duration.optional() }),
  ])
  .describe('A duration, { every, jitter } or { cron, timezone, jitter }.');

function schemasOf<D extends { schema: unknown }>(all: D[]): [D['schema'], ...D['schema'][]] {
  return all.map(({ schema }) => schema) as [D['schema']];
}

type SourceSchema = (typeof SOURCES)[number]['schema'];

/** `access` is added here, so that a kind need not know of it. */
export const source = z.discriminatedUnion(
  'kind',
  schemasOf(
    SOURCES.map(({ schema }) => ({ schema: (schema as z.ZodObject).safeExtend(accessKey) })),
  ),
) as unknown as z.ZodType<z.output<SourceSchema> & AccessConfig>;

export const sink = z.discriminatedUnion('kind', schemasOf(SINKS));

export const connector = z.strictObject({
  id: connectorName
    .optional()
    .describe('What stored data and document ids use. By default the name; set it to rename.'),
  source,
  pipeline: pipeline.optional(),
  sink,
  schedule: schedule.optional(),
  schemaSchedule: schedule.optional().describe("When a database's schema is read. Default: 1h."),
  verify: z
    .strictObject({
      schedule,
      repair: z.boolean().default(false),
      deep: z.boolean().default(false),
    })
    .optional()
    .describe('Runs verify on a Schedule.'),
  deletion: z
    .strictObject({
      maxRatio: z
        .number()
        .min(0)
        .max(1)
        .default(0.5)
        .describe('Inferred deletions above this share of the documents are held.'),
    })
    .prefault({}),
  workerGroup: connectorName
    .optional()
    .describe('Only workers started with this --group open the source and the sink.'),
});

export const temporal = z.strictObject({
  address: text.optional(),
  namespace: text.optional(),
  taskQueue: text.optional(),
  apiKey: text.optional(),
  tls: z.union([z.boolean(), tls]).optional(),
  uiUrl: text.optional().describe('The Temporal UI, for links from the dashboard.'),
  heartbeatTimeout: duration
    .default('20s')
    .describe('How long a silent worker keeps its work before another takes over. At least 3s.'),
});

export const config = z.strictObject({
  state: text.optional().describe('The URL of the Postgres database for the state store.'),
  temporal: temporal.prefault({}),
  connectors: z.record(connectorName, connector),
});

export type Config = z.output<typeof config>;
export type ConnectorConfig = z.output<typeof connector>;
export type ScheduleConfig = z.output<typeof schedule>;
export type SinkConfig = z.output<typeof sink>;
export type TemporalConfig = z.output<typeof temporal>;
