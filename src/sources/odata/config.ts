import { z } from 'zod';
import { httpKeys } from '../../settings/http-keys';
import { recordStepKeys } from '../../settings/record-steps';
import { jsonObject, text } from '../../settings/shapes';

const entitySet = z.strictObject({
  name: text.describe('The name of the entity set in $metadata.'),
  select: z.array(text).min(1).optional().describe('$select. The key is always added.'),
  filter: text.optional().describe('$filter, not URL-encoded.'),
  expand: z.array(text).min(1).optional().describe('$expand, one navigation property each.'),
  idPrefix: z
    .string()
    .max(200)
    .regex(/^\w[\w.-]*$/, 'use letters, digits, "_", "." and "-"')
    .optional()
    .describe("What starts each document id. Default: the entity set's name."),
  index: text.optional().describe("Overrides the sink's index for this entity set."),
  mappings: jsonObject.optional().describe("Merged into the index's mappings."),
  ...recordStepKeys,
});

export type EntitySetConfig = z.output<typeof entitySet>;

function spelledOut(set: string | EntitySetConfig): EntitySetConfig {
  return typeof set === 'string' ? { name: set } : set;
}

export const odataSource = z.strictObject({
  kind: z.literal('odata'),
  url: text.describe('The service root: the URL of $metadata without that last part.'),
  sapClient: z
    .union([text, z.int().min(0).max(999)])
    .optional()
    .describe('Sent as sap-client with every request.'),
  entitySets: z
    .array(z.union([text, entitySet]))
    .min(1)
    .refine(
      (all) => new Set(all.map((set) => spelledOut(set).name)).size === all.length,
      'an entity set is listed twice',
    ),
  paging: z
    .enum(['server', 'client'])
    .default('server')
    .describe(
      'Use client ($top and $skip) for a service that would send a whole set in one reply.',
    ),
  pageSize: z
    .int()
    .min(1)
    .max(5000)
    .default(1000)
    .describe('The entities to ask for in one reply. The service may send fewer.'),
  ...httpKeys,
});

export type OdataSourceConfig = z.output<typeof odataSource>;

export function entitySetsOf(config: OdataSourceConfig): EntitySetConfig[] {
  return config.entitySets.map(spelledOut);
}

export function odataTargets(
  config: OdataSourceConfig,
): { name: string; prefix: string; index?: string }[] {
  return entitySetsOf(config).map(({ name, idPrefix, index }) => ({
    name,
    prefix: idPrefix ?? name,
    index,
  }));
}
