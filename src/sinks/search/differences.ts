// Compares an existing index's mapping and settings with what a target needs.

import { accepts, couldGain } from './fit';
import type { Index } from './indexes';
import { childOf, isJson, typeOf } from './json';
import type { Layout } from './mapping';
import { isSchemaless } from './schemaless';
import type { Json } from './vendor';

/** What separates an existing index from its layout. */
export interface Differences {
  /** Mapping updates that the index can take, one for each top-level field or option. */
  mappings: Json[];
  settings: Json;
  /** The fields and settings that only a new index can take. */
  fixed: string[];
  /** Those fields among them whose type in the index distorts the source's values. */
  misfits: string[];
  /** Fields that a new index would map better. */
  gains: string[];
}

const UPDATABLE = new Set([
  ...['coerce', 'copy_to', 'dynamic', 'eager_global_ordinals', 'fielddata', 'ignore_above'],
  ...['ignore_malformed', 'meta', 'search_analyzer', 'search_quote_analyzer'],
  ...['date_detection', 'dynamic_date_formats', 'dynamic_templates', 'numeric_detection'],
  ...['derived', 'runtime'],
]);

const STATIC_SETTING =
  /^index\.(analysis\.|similarity\.|sort\.|store\.|codec|knn\.derived_source|soft_deletes\.enabled|mapping\.(source|exclude_source_vectors)|(knn|mode|number_of_shards|number_of_routing_shards|routing_partition_size|replication\.type)$)/;

/** The server leaves a parameter out of its answer when it has its usual value. */
function usualValue(parameter: string, type: string): unknown {
  if (['index', 'enabled', 'coerce', 'date_detection', 'dynamic'].includes(parameter)) return true;
  if (parameter === 'doc_values') return type !== 'text' && type !== 'binary';
  if (parameter === 'norms') return type === 'text';
  if (parameter === 'index_options') return type === 'text' ? 'positions' : 'docs';
  if (parameter === 'format') return 'strict_date_optional_time||epoch_millis';
  if (parameter === 'term_vector') return 'no';
  if (parameter === 'similarity') return 'BM25';
  return false;
}

/** The server adds defaults, prints scalars as text, and turns one value into a list. */
function covers(actual: unknown, wanted: unknown): boolean {
  if (isJson(wanted)) {
    return isJson(actual) && Object.entries(wanted).every(([k, v]) => covers(actual[k], v));
  }
  if (Array.isArray(wanted) || Array.isArray(actual)) {
    const [has, needs] = [[actual].flat(), [wanted].flat()];
    return has.length === needs.length && needs.every((each, nth) => covers(has[nth], each));
  }
  return String(actual ?? null) === String(wanted);
}

function mentions(mapping: unknown, names: Set<string>): boolean {
  if (!isJson(mapping)) return false;
  return Object.entries(mapping).some(([key, value]) =>
    typeof value === 'string'
      ? /analyzer$|^normalizer$|^similarity$|^type$/.test(key) && names.has(value)
      : mentions(value, names),
  );
}

interface Comparison {
  fixed: string[];
  misfits: string[];
  gains: string[];
  schemaless: string[];
  /** Analyzers and types that depend on a setting which the index cannot take. */
  unavailable: Set<string>;
}

/**
 * The part of `wanted` to send, if any. A derived field that exists is left as it is, since the
 * index may have been mapped by hand; a configured one must match.
 */
function compareField(
  path: string,
  actual: Json | undefined,
  wanted: Json,
  configured: Json | undefined,
  comparison: Comparison,
): Json | undefined {
  const fix = (): undefined => void comparison.fixed.push(path);
  if (actual === undefined) return mentions(wanted, comparison.unavailable) ? fix() : wanted;
  const schemaless = comparison.schemaless.includes(path);
  if (schemaless ? !isSchemaless(actual) : !configured && couldGain(actual, wanted))
    return void comparison.gains.push(path);
  if (schemaless) return undefined;
  if (!configured && !accepts(actual, wanted)) {
    comparison.misfits.push(path);
    return fix();
  }
  if (configured && typeOf(actual) !== typeOf(wanted)) return fix();
  if (typeOf(actual) !== typeOf(wanted)) return undefined;

  const { properties, fields, ...current } = actual;
  const update: Json = {};
  for (const [parameter, value] of Object.entries(configured ?? {})) {
    if (['type', 'properties', 'fields'].includes(parameter)) continue;
    const implied = parameter.startsWith('search_') ? current.analyzer : undefined;
    if (covers(current[parameter] ?? implied ?? usualValue(parameter, typeOf(actual)), value)) {
      continue;
    }
    const possible =
      UPDATABLE.has(parameter) && !mentions({ [parameter]: value }, comparison.unavailable);
    if (!possible) return fix();
    update[parameter] = value;
  }
  if (configured && ['analyzer', 'normalizer'].some((key) => current[key] && !wanted[key])) {
    if (current.analyzer !== 'default') return fix();
  }
  if (actual.enabled === false) return undefined;

  for (const [group, existing] of Object.entries({ properties, fields })) {
    if (group === 'fields' && !configured?.fields) continue;
    const has = isJson(existing) ? existing : {};
    const changes = compareGroup(`${path}.`, group, has, wanted, configured, comparison);
    if (changes.length === 0) continue;
    // An update merges an object's properties, but replaces a field's twins.
    update[group] = { ...(group === 'fields' && has), ...Object.fromEntries(changes) };
  }
  return Object.keys(update).length > 0 ? { ...current, fields, ...update } : undefined;
}

function compareGroup(
  path: string,
  group: string,
  existing: Json,
  wanted: Json,
  configured: Json | undefined,
  comparison: Comparison,
): [string, unknown][] {
  const overrides = childOf(configured ?? {}, group) ?? {};
  return Object.entries(childOf(wanted, group) ?? {}).flatMap(
    ([name, field]): [string, unknown][] => {
      const update = isJson(field)
        ? compareField(
            path + name,
            childOf(existing, name),
            field,
            childOf(overrides, name),
            comparison,
          )
        : field;
      return update === undefined ? [] : [[name, update]];
    },
  );
}

export function differencesOf(index: Index, layout: Layout): Differences {
  const comparison: Comparison = {
    fixed: [],
    misfits: [],
    gains: [],
    schemaless: layout.schemaless.paths,
    unavailable: new Set(),
  };
  const settings: Json = {};
  for (const [key, value] of Object.entries(layout.settings)) {
    const usual = { 'index.codec': 'default', 'index.knn': false }[key];
    if (covers(index.settings[key] ?? usual, value)) continue;
    if (!STATIC_SETTING.test(key)) {
      settings[key] = value;
      continue;
    }
    comparison.fixed.push(key);
    const component = /^index\.(?:analysis\.\w+|similarity)\.([^.]+)/.exec(key)?.[1];
    if (component) comparison.unavailable.add(component);
    if (key === 'index.knn') comparison.unavailable.add('knn_vector');
  }

  const mappings: Json[] = [];
  for (const [option, value] of Object.entries(layout.configured)) {
    if (option === 'properties' || option === '_meta') continue;
    const usual = option === '_source' ? { enabled: true } : usualValue(option, 'object');
    if (covers(index.mappings[option] ?? usual, value)) continue;
    if (UPDATABLE.has(option) && !mentions(value, comparison.unavailable)) {
      mappings.push({ [option]: value });
    } else comparison.fixed.push(option);
  }
  const existing = childOf(index.mappings, 'properties') ?? {};
  const { mappings: wanted, configured } = layout;
  for (const [name, field] of compareGroup(
    '',
    'properties',
    existing,
    wanted,
    configured,
    comparison,
  )) {
    mappings.push({ properties: { [name]: field } });
  }
  const { fixed, misfits, gains } = comparison;
  return { mappings, settings, fixed, misfits, gains };
}
