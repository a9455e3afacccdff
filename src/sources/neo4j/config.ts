import { z } from 'zod';
import { recordStepKeys } from '../../settings/record-steps';
import { duration, jsonObject, text, tls } from '../../settings/shapes';

const projection = z.strictObject({
  name: z
    .string()
    .max(200)
    .regex(/^\w[\w.-]*$/, 'use letters, digits, "_", "." and "-"')
    .describe("The target's name, which starts each of its document ids."),
  label: text.describe('Each node with this label becomes one document.'),
  where: text.optional().describe('A Cypher condition on the node `n`. Others are left out.'),
  cypher: text
    .optional()
    .describe(
      'Shapes the node `n` into one row with a map named `doc`. Default: the properties of `n`.',
    ),
  key: z
    .union([text, z.array(text).min(1).max(8)])
    .optional()
    .describe('The properties that identify a node. Default: its element id.'),
  index: text.optional().describe("Overrides the sink's index for this projection."),
  mappings: jsonObject.optional().describe("Merged into the index's mappings."),
  ...recordStepKeys,
});

export const neo4jSource = z.strictObject({
  kind: z.literal('neo4j'),
  url: text.describe('A bolt:// or neo4j:// URL; bolt+s:// and neo4j+s:// use TLS.'),
  user: text.default('neo4j'),
  password: text.optional().describe('Leave out for a server without authentication.'),
  database: text.optional().describe("Default: the user's home database."),
  tls: tls.optional(),
  timeout: duration
    .optional()
    .describe("How long one query, a whole listing too, may run. Default: the server's limit."),
  changeCapture: z
    .boolean()
    .optional()
    .describe('Streams changes, unless the connector has a schedule. It needs Enterprise or Aura.'),
  projections: z
    .array(projection)
    .min(1)
    .refine(
      (all) => new Set(all.map(({ name }) => name)).size === all.length,
      'two projections have the same name',
    ),
});

export type Neo4jSourceConfig = z.output<typeof neo4jSource>;
export type ProjectionConfig = z.output<typeof projection>;
