// The keys of a MongoDB source, and the targets that they name.

import { unescape } from 'node:querystring';
import { z } from 'zod';
import { recordStepKeys } from '../../settings/record-steps';
import { duration, jsonObject, text, tls } from '../../settings/shapes';

const collectionName = text.regex(/^[^$\0]+$/, 'the name of a collection holds no "$"');

const collection = z.strictObject({
  name: collectionName,
  filter: jsonObject
    .optional()
    .describe('A query in Extended JSON. Documents that do not match it are left out.'),
  project: jsonObject
    .refine(
      (fields) => !Object.keys(fields).some((path) => /^_id(\.|$)/.test(path)),
      '_id is always the id and never part of the document, so leave it out; to keep a copy, write id: $_id',
    )
    .optional()
    .describe('A projection: the fields to leave out, or those to keep and to compute.'),
  allow: z
    .array(text)
    .optional()
    .describe('Dotted paths that are indexed although they look like credentials.'),
  ids: z
    .literal('plain')
    .optional()
    .describe('Makes the bare key the id. The collection needs an index of its own.'),
  idPrefix: text
    .max(200)
    .optional()
    .describe('What document ids start with. Default: database.collection.'),
  index: text.optional().describe("This collection's index, instead of the sink's."),
  mappings: jsonObject.optional().describe("Merged into the index's mappings."),
  ...recordStepKeys,
});

export const mongodbSource = z.strictObject({
  kind: z.literal('mongodb'),
  url: text.describe('A mongodb:// or mongodb+srv:// URL.'),
  database: text.optional().describe('Default: the one in the URL.'),
  tls: tls.optional(),
  timeout: duration.default('60s').describe('How long one query may run.'),
  collections: z.array(z.union([collectionName, collection])).min(1),
});

export type MongodbSourceConfig = z.output<typeof mongodbSource>;

export type CollectionConfig = z.output<typeof collection> & {
  target: string;
  /** Where the config has it, such as `source.collections[2]`. */
  place: string;
};

export const URL_START = /^mongodb(\+srv)?:\/\//;

/** Node's URL parser refuses the list of hosts that a replica set's URL has. */
export function databaseOf(config: { url: string; database?: string }): string | undefined {
  const path = /^mongodb[^/]*\/\/[^/?]*\/([^?]+)/.exec(config.url)?.[1];
  return config.database ?? (path && unescape(path));
}

/** Every collection in its long form. Of several entries for one, all but one go by their `idPrefix`. */
export function collectionConfigs(
  { collections }: MongodbSourceConfig,
  database: string,
): CollectionConfig[] {
  const entries = collections.map((entry) => (typeof entry === 'string' ? { name: entry } : entry));
  return entries.map((entry: z.output<typeof collection>, at) => {
    const alike = entries.filter(({ name }) => name === entry.name);
    const main = alike.find((other) => !('idPrefix' in other)) ?? alike[0];
    const own = `${database}.${entry.name}`;
    const target = entry === main ? own : (entry.idPrefix ?? own);
    return { ...entry, target, place: `source.collections[${at}]` };
  });
}
