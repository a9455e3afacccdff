// The mapping of fields that take any JSON. Left to dynamic mapping, the first value would decide a
// type that distorts or refuses the next. `search-aids` adds what such a field is searched by.

import type { Fields } from '../../model/target';
import type { Index } from './indexes';
import { childOf, fieldAt, isJson, overlay, typeOf } from './json';
import type { Layout } from './mapping';
import type { Json, SchemalessSupport } from './vendor';

const LENIENT = 'index.mapping.ignore_malformed';

/** The types that would inherit the index's leniency. */
const STRICT_TYPES =
  /^(byte|short|integer|long|unsigned_long|(half_|scaled_)?float|double|date|date_nanos|ip|geo_point|geo_shape)$/;

/** Each path as its parts, since a name may hold a dot. */
export function schemalessPaths(fields: Fields): string[][] {
  return Object.entries(fields).flatMap(([name, field]) => {
    if (field.type === 'json') return [[name]];
    return 'fields' in field ? schemalessPaths(field.fields).map((path) => [name, ...path]) : [];
  });
}

export function schemalessMapping(support: SchemalessSupport): Json {
  return support === 'flat' ? { type: 'flat_object' } : { type: 'object', enabled: false };
}

export function isSchemaless(mapping: Json | undefined): boolean {
  return mapping?.type === 'flat_object' || mapping?.enabled === false;
}

/** A `flat_object` refuses a value that is no object, unless the whole index is lenient. */
export function passesOverScalars({ settings }: Index): boolean {
  return String(settings[LENIENT]) === 'true';
}

/** The fields of a `passthrough` object answer to their names without its own. */
export function twinsMapping(properties: Json): Json {
  const json = { type: 'passthrough', priority: 1, properties };
  return { properties: { _keelsync: { properties: { json } } } };
}

export const FLATTENED = { type: 'flattened', ignore_above: 8191, depth_limit: 1000 };

export function twinMapping(paths: string[]): Json {
  return twinsMapping(Object.fromEntries(paths.map((path) => [path, FLATTENED])));
}

export function hasTwin({ mappings }: Index, path: string): boolean {
  return (
    childOf(childOf(fieldAt(mappings, '_keelsync.json') ?? {}, 'properties') ?? {}, path) !==
    undefined
  );
}

function strict(mapping: Json): Json {
  if (STRICT_TYPES.test(typeOf(mapping))) return { ignore_malformed: false, ...mapping };
  const properties = Object.entries(childOf(mapping, 'properties') ?? {});
  if (properties.length === 0) return mapping;
  return {
    ...mapping,
    properties: Object.fromEntries(
      properties.map(([name, field]) => [name, isJson(field) ? strict(field) : field]),
    ),
  };
}

type Definition = { mappings: Json; settings: Json };

/** Adds to the definition of a new index what its schemaless fields need. */
export function withSchemaless(
  { schemaless: { paths, support }, open }: Layout,
  { mappings, settings }: Definition,
): Definition {
  if ((paths.length === 0 && !open) || support === null || support === 'words')
    return { mappings, settings };
  if (support === 'twin') return { mappings: overlay(mappings, twinMapping(paths)), settings };
  if (LENIENT in settings) return { mappings, settings };
  // The limit on depth also counts the arrays within arrays of a value.
  return {
    mappings: strict(mappings),
    settings: { 'index.mapping.depth.limit': 1000, ...settings, [LENIENT]: true },
  };
}
