import type { EntitySetConfig } from './config';
import { hashOf } from '../../model/digest';
import { KeelsyncError } from '../../model/errors';
import type { Field, Fields, Target } from '../../model/target';
import type { Metadata, Structure } from './metadata';

/** A configured entity set, checked against $metadata. */
export interface EntitySet {
  name: string;
  metadata: Metadata;
  structure: Structure;
  key: { name: string; type: string }[];
  filter: string | undefined;
  /** The $select and $expand that give a whole document. */
  shape: { $select: string | undefined; $expand: string | undefined };
  target: Target;
}

const FIELD_TYPES: Record<string, Exclude<Field['type'], 'vector' | 'object' | 'nested'>> = {
  'Edm.String': 'text',
  'Edm.Guid': 'keyword',
  'Edm.Time': 'keyword',
  'Edm.TimeOfDay': 'keyword',
  'Edm.Duration': 'keyword',
  'Edm.Boolean': 'boolean',
  'Edm.Byte': 'integer',
  'Edm.SByte': 'integer',
  'Edm.Int16': 'integer',
  'Edm.Int32': 'integer',
  'Edm.Int64': 'long',
  'Edm.Decimal': 'double',
  'Edm.Single': 'double',
  'Edm.Double': 'double',
  'Edm.Date': 'date',
  'Edm.DateTime': 'date',
  'Edm.DateTimeOffset': 'date',
  'Edm.Binary': 'binary',
};

/** `Items/Product` and `Items($select=...)` both start with `Items`. */
function headOf(path: string): string {
  return (path.split(/[/(]/)[0] ?? '').trim();
}

function fieldsOf(
  metadata: Metadata,
  structure: Structure,
  expand: string[],
  within: Structure[] = [],
): Fields {
  const fields: Fields = {};
  for (const [name, { type, navigation }] of structure.properties) {
    const paths = expand.filter((path) => headOf(path) === name);
    if (navigation && paths.length === 0) continue;
    const inner = metadata.structures.get(type);
    // A complex type may contain itself.
    if (inner === undefined || (!navigation && within.includes(inner))) {
      fields[name] = { type: FIELD_TYPES[type] ?? 'dynamic' };
    } else {
      const deeper = paths.flatMap((path) => /^[^(/]*\/(.*)/.exec(path)?.[1] ?? []);
      fields[name] = {
        type: 'object',
        fields: fieldsOf(metadata, inner, deeper, [...within, inner]),
      };
    }
  }
  return fields;
}

function unknownName(code: string, message: string, choices: Iterable<string>): KeelsyncError {
  const names = [...choices];
  const shown = names.slice(0, 40).join(', ') + (names.length > 40 ? ', and more' : '');
  const remedy = `Names are case-sensitive. $metadata has: ${shown || 'none'}.`;
  return new KeelsyncError('config', { code, message, remedy });
}

function checkNames(config: EntitySetConfig, { properties }: Structure): void {
  const all = [...properties.keys()];
  const navigations = all.filter((name) => properties.get(name)?.navigation);
  for (const [option, choices] of [
    ['select', all],
    ['expand', navigations],
  ] as const) {
    for (const path of config[option] ?? []) {
      const head = headOf(path);
      // Wildcards, type casts and paths into complex types are left to the service to judge.
      if (/[*.]/.test(head) || choices.includes(head)) continue;
      if (path.includes('/') && properties.has(head)) continue;
      const message = `${config.name} has no property ${head} to ${option}`;
      throw unknownName('ODATA_PROPERTY_UNKNOWN', message, choices);
    }
  }
}

function keyPartsOf(name: string, structure: Structure): EntitySet['key'] {
  const parts = structure.key.flatMap((part) => {
    const property = structure.properties.get(part);
    return property === undefined ? [] : [{ name: part, type: property.type }];
  });
  if (parts.length > 0 && parts.length === structure.key.length) return parts;
  throw new KeelsyncError('config', {
    code: 'ODATA_KEY_UNSUPPORTED',
    message: `${name} has no key, or one inside a complex property`,
    remedy: 'Use an entity set whose key is made of its own properties.',
  });
}

export function resolveEntitySet(metadata: Metadata, config: EntitySetConfig): EntitySet {
  const { name, filter, expand = [], index, mappings } = config;
  const structure = metadata.structures.get(metadata.entitySets.get(name) ?? '');
  if (structure === undefined) {
    const message = `the service has no entity set ${name}`;
    throw unknownName('ODATA_ENTITY_SET_UNKNOWN', message, metadata.entitySets.keys());
  }
  checkNames(config, structure);
  const key = keyPartsOf(name, structure);

  const select = config.select && new Set([...structure.key, ...config.select]);
  const chosen = new Set([...(select ?? structure.properties.keys())].map(headOf));
  for (const head of expand.map(headOf)) {
    // In v2, $select drops an expanded property that it does not name.
    if (metadata.version === 2 && !chosen.has(head)) select?.add(head);
    chosen.add(head);
  }
  const shape = { $select: select && [...select].join(), $expand: config.expand?.join() };
  const fields = Object.entries(fieldsOf(metadata, structure, expand));

  const target: Target = {
    name,
    ids: { prefix: config.idPrefix ?? name, parts: key.length },
    fingerprint: hashOf(JSON.stringify([key, filter, shape])),
    fields: Object.fromEntries(fields.filter(([field]) => chosen.has('*') || chosen.has(field))),
    index,
    mappings,
  };
  return { name, metadata, structure, key, filter, shape, target };
}
