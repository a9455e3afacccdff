import { KeelsyncError } from '../../model/errors';
import { isMalformedName, isReservedName } from '../../model/field-names';
import type { Field, Fields, Target } from '../../model/target';
import type { Cluster } from './cluster';
import type { Index } from './indexes';
import { childOf, expandDots, isJson, overlay } from './json';
import {
  passesOverScalars,
  schemalessMapping,
  schemalessPaths,
  withSchemaless,
} from './schemaless';
import type { Json, SchemalessSupport, VectorSupport } from './vendor';

/** A search of all fields passes over names that start with `_`, so `_keelsync.words` is indexed here. */
export const WORDS = 'keelsync_words';
export const WORDS_MAPPING = { type: 'text' };

export const MARKS_MAPPING = {
  properties: {
    connector: { type: 'keyword' },
    target: { type: 'keyword' },
    bucket: { type: 'long' },
    hash: { type: 'long', index: false },
    key: { type: 'keyword', index: false, doc_values: false },
    words: { type: 'text', index: false, copy_to: WORDS },
    whole: { type: 'object', enabled: false },
  },
};

/** No document has the field `open`. It tells this `dynamic: false` from a user's. */
const OPEN_MAPPING = {
  dynamic: false,
  properties: { _keelsync: { properties: { open: { type: 'boolean', index: false } } } },
};

export const SCALARS = {
  // The longest text that is sure to fit a Lucene term; a longer one would fail its document.
  keyword: { type: 'keyword', ignore_above: 8191 },
  text: { type: 'text', fields: { keyword: { type: 'keyword', ignore_above: 256 } } },
  prose: { type: 'text' },
  boolean: { type: 'boolean' },
  integer: { type: 'integer' },
  long: { type: 'long' },
  // Sources have values that an index has not, such as NaN and infinite dates.
  double: { type: 'double', ignore_malformed: true },
  date: { type: 'date', ignore_malformed: true },
  point: { type: 'geo_point', ignore_malformed: true },
  binary: { type: 'object', enabled: false },
};

/** What an index should look like for its targets. */
export interface Layout {
  /** Derived from the targets, with `configured` laid over it. */
  mappings: Json;
  /** The user's own part of `mappings`. */
  configured: Json;
  /** Flat: the user's, and those that vectors need. */
  settings: Json;
  /** Null without vector fields. */
  vectors: VectorSupport | null;
  /** The dotted paths of the fields that take any JSON, and how they are indexed. */
  schemaless: { paths: string[]; support: SchemalessSupport | null };
  /** True if Keelsync maps the fields of an open target as they appear. */
  open: boolean;
}

type Abilities = Pick<Layout, 'vectors' | 'schemaless'>;

function unmappable(message: string, remedy: string): KeelsyncError {
  return new KeelsyncError('config', { code: 'FIELD_UNMAPPABLE', message, remedy });
}

/** One type that takes the values of every target with a field of this name. */
function deriveField(
  path: string,
  all: Field[],
  configured: Json,
  can: Abilities,
): Json | undefined {
  const { vectors, schemaless } = can;
  // Whoever maps anything of such a field has chosen to have its paths typed.
  if (
    schemaless.support &&
    all.every(({ type }) => type === 'json') &&
    Object.keys(configured).length === 0
  ) {
    schemaless.paths.push(path);
    return schemalessMapping(schemaless.support);
  }
  const fields = all.filter(({ type }) => type !== 'dynamic' && type !== 'json');
  const types = new Set(fields.map(({ type }) => type));
  const only = (...allowed: Field['type'][]): boolean =>
    [...types].every((type) => allowed.includes(type));
  if (fields.length === 0) return undefined;

  if (only('object', 'nested')) {
    const children = fields.flatMap((field) => ('fields' in field ? [field.fields] : []));
    const properties = deriveProperties(`${path}.`, children, configured, can);
    return types.has('nested') ? { type: 'nested', properties } : { properties };
  }
  const lengths = new Set(fields.map((field) => (field.type === 'vector' ? field.dimensions : 0)));
  if (only('vector') && lengths.size === 1)
    return vectors?.mapping(
      Math.max(...lengths),
      fields.find((field) => field.type === 'vector')?.metric,
    );
  if (types.has('object') || types.has('nested') || types.has('vector')) {
    if (configured.type !== undefined || configured.enabled === false) return undefined;
    throw unmappable(
      `the targets of one index disagree on the field ${path}: ${[...types].join(', ')}`,
      'Give each an index of its own, with {table} in sink.index, or map the field in sink.mappings.',
    );
  }
  const lenient = fields.some((field) => 'lenient' in field) && { ignore_malformed: true };
  const lean = fields.every((field) => 'filterOnly' in field) && { doc_values: false };
  if (types.size === 1)
    return { ...SCALARS[[...types][0] as keyof typeof SCALARS], ...lenient, ...lean };
  if (only('integer', 'long')) return SCALARS.long;
  if (only('integer', 'double')) return SCALARS.double;
  return types.has('text') || types.has('prose') ? SCALARS.text : SCALARS.keyword;
}

function deriveProperties(path: string, groups: Fields[], configured: Json, can: Abilities): Json {
  const byName = new Map<string, Field[]>();
  for (const [name, field] of groups.flatMap((fields) => Object.entries(fields))) {
    if ((path === '' && isReservedName(name)) || isMalformedName(name)) {
      throw unmappable(
        `an index cannot hold a field named ${JSON.stringify(path + name)}`,
        'Leave it out with columns, or give it another name in a view or projection.',
      );
    }
    byName.set(name, [...(byName.get(name) ?? []), field]);
  }
  const overrides = childOf(configured, 'properties') ?? {};
  return Object.fromEntries(
    [...byName].flatMap(([name, fields]) => {
      const mapping = deriveField(path + name, fields, childOf(overrides, name) ?? {}, can);
      return mapping ? [[name, mapping]] : [];
    }),
  );
}

function hasVector(fields: Fields): boolean {
  return Object.values(fields).some(
    (field) => field.type === 'vector' || ('fields' in field && hasVector(field.fields)),
  );
}

function flatten(settings: Json, path = ''): [string, unknown][] {
  return Object.entries(settings).flatMap(([name, value]): [string, unknown][] => {
    const key = path + name;
    if (isJson(value)) return flatten(value, `${key}.`);
    return [[key.startsWith('index.') ? key : `index.${key}`, value]];
  });
}

/** With `within`, the layout is one that this existing index can be extended to. */
export async function layoutOf(
  cluster: Cluster,
  targets: Target[],
  within?: Index,
): Promise<Layout> {
  const groups = targets.map(({ fields }) => fields);
  const vectors = groups.some(hasVector) ? await cluster.vectors() : null;
  const configured = [cluster.config, ...targets]
    .map(({ mappings }) => expandDots(mappings ?? {}))
    .reduce(overlay);
  if (childOf(childOf(configured, 'properties') ?? {}, '_keelsync')) {
    throw unmappable('the mapping of _keelsync cannot be changed', 'Take it out of mappings.');
  }
  // Whoever says how unknown fields are mapped has chosen the server's way.
  const open =
    targets.some((target) => target.open) &&
    (configured.dynamic ?? configured.dynamic_templates) === undefined;
  const wanted =
    (open || groups.some((fields) => schemalessPaths(fields).length > 0)) &&
    configured.dynamic_templates === undefined;
  const offered = wanted ? await cluster.schemaless() : null;
  const support = offered === 'flat' && within && !passesOverScalars(within) ? null : offered;
  const schemaless = { paths: [], support };
  const derived = expandDots({
    properties: deriveProperties('', groups, configured, { vectors, schemaless }),
  });
  return {
    mappings: overlay(derived, configured),
    configured,
    settings: {
      ...vectors?.settings,
      ...Object.fromEntries(flatten(cluster.config.settings ?? {})),
    },
    vectors,
    schemaless,
    open,
  };
}

/** The body that creates an index. */
export function definitionOf(
  layout: Layout,
  note: Json | undefined,
): { mappings: Json; settings: Json } {
  // One string that looks like a date would otherwise fail every later string in its field.
  const mappings = { date_detection: false, ...layout.mappings };
  const own = {
    ...(note && { _meta: { keelsync: note } }),
    properties: { _keelsync: MARKS_MAPPING, [WORDS]: WORDS_MAPPING },
  };
  return withSchemaless(layout, {
    mappings: overlay(layout.open ? overlay(mappings, OPEN_MAPPING) : mappings, own),
    settings: { 'index.gc_deletes': '1h', ...layout.settings },
  });
}
