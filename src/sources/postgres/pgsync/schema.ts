// PGSync's schema.json. This folder turns it into connectors that give the same documents.

import { z } from 'zod';
import { messageOf } from '../../../model/errors';
import { configError } from '../../sql/errors';
import { formatTableName } from '../../sql/table-names';

const object = z.record(z.string(), z.unknown());
const names = z.union([z.string(), z.array(z.string())]).transform((given) => [given].flat());
const lowered = z.string().toLowerCase();

const concat = z.object({
  columns: z.array(z.string()),
  destination: z.string(),
  delimiter: z.string().default(''),
});

const node = z.strictObject({
  table: z.string(),
  schema: z.string().default('public'),
  label: z.string().optional(),
  columns: z.array(z.string()).default([]),
  primary_key: names.optional(),
  base_tables: z.array(z.string()).default([]),
  relationship: z
    .strictObject({
      type: lowered.pipe(z.enum(['one_to_one', 'one_to_many'])).optional(),
      variant: lowered.pipe(z.enum(['scalar', 'object'])).optional(),
      through_tables: z.array(z.string()).max(1).default([]),
      foreign_key: z.object({ parent: names.optional(), child: names.optional() }).optional(),
    })
    .prefault({}),
  transform: z
    .looseObject({
      rename: object.optional(),
      replace: object.optional(),
      concat: z.union([concat, z.array(concat)]).optional(),
      mapping: z.record(z.string(), object).optional(),
    })
    .prefault({}),
  get children() {
    return z.array(node).optional();
  },
});

const document = z.looseObject({
  database: z.string().optional(),
  index: z.string().optional(),
  setting: object.nullish(),
  mapping: object.nullish(),
  mappings: object.nullish(),
  routing: z.string().nullish(),
  pipeline: z.string().nullish(),
  plugins: z.array(z.string()).nullish(),
  nodes: node,
});

export type PgsyncNode = z.output<typeof node>;
export type PgsyncDocument = z.output<typeof document>;
export type Concat = z.output<typeof concat>;

export function parseSchema(file: string, text: string): PgsyncDocument[] {
  const invalid = (cause: string): Error =>
    configError(
      'PGSYNC_SCHEMA',
      `${file} is not a PGSync schema: ${cause}`,
      'Name the schema.json that PGSync runs with, saved as UTF-8.',
    );
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw invalid(messageOf(error));
  }
  const parsed = z.array(document).min(1).safeParse(value);
  if (parsed.success) return parsed.data;
  throw invalid(
    parsed.error.issues
      .slice(0, 5)
      .map(({ path, message }) => `${path.join('.') || 'the top'}: ${message}`)
      .join('; '),
  );
}

export const labelOf = ({ label, table }: PgsyncNode): string => label ?? table;

export function tableNameOf({ schema, table }: Pick<PgsyncNode, 'schema' | 'table'>): string {
  return formatTableName({ schema, table });
}

/** A link or base table is in its node's schema, unless it names another. */
export function besideNode({ schema }: PgsyncNode, name: string): string {
  const [, own = schema, table = name] = /^([^.]*)\.(.*)$/.exec(name) ?? [];
  return formatTableName({ schema: own, table });
}

export function nodesOf(root: PgsyncNode): PgsyncNode[] {
  return [root, ...(root.children ?? []).flatMap(nodesOf)];
}
