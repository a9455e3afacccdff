// Reading and merging the plain JSON of mappings.

import type { Json } from './vendor';

export function isJson(value: unknown): value is Json {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Names come from users' columns, and one may be `constructor`. */
export function childOf(parent: Json, name: string): Json | undefined {
  const value = Object.hasOwn(parent, name) ? parent[name] : undefined;
  return isJson(value) ? value : undefined;
}

export function typeOf(mapping: Json): string {
  return typeof mapping.type === 'string' ? mapping.type : 'object';
}

export function overlay(base: Json, over: Json): Json {
  // Another type shares no parameters with the one it replaces.
  if (typeof over.type === 'string' && over.type !== typeOf(base)) {
    const keepsFields = ['object', 'nested'].includes(over.type) && base.properties !== undefined;
    return keepsFields ? overlay({ type: over.type, properties: base.properties }, over) : over;
  }
  const merged = Object.entries(over).map(([name, value]) => {
    const under = childOf(base, name);
    return [name, under && isJson(value) ? overlay(under, value) : value];
  });
  return { ...base, ...Object.fromEntries(merged) };
}

/** The server reads `a.b` as `b` inside `a`, and reports it that way. */
export function expandDots(mapping: Json): Json {
  if (!isJson(mapping.properties) || mapping.subobjects === false) return mapping;
  let properties: Json = {};
  for (const [name, value] of Object.entries(mapping.properties)) {
    const [first = name, ...rest] = name.split('.');
    const field = rest.length > 0 ? { properties: { [rest.join('.')]: value } } : value;
    properties = overlay(properties, { [first]: isJson(field) ? expandDots(field) : field });
  }
  return { ...mapping, properties };
}

/** The mapping of the field at a dotted path. */
export function fieldAt(mapping: Json, path: string): Json | undefined {
  return path
    .split('.')
    .reduce<Json | undefined>(
      (parent, name) => parent && childOf(childOf(parent, 'properties') ?? {}, name),
      mapping,
    );
}
