// Judges a field as an index has it against the type that was derived for it.

import { typeOf } from './json';
import type { Json } from './vendor';

const NUMBERS = [
  'byte',
  'short',
  'integer',
  'long',
  'half_float',
  'float',
  'scaled_float',
  'double',
];
const NARROW = [...NUMBERS, 'boolean', 'date', 'date_nanos', 'object', 'nested'];

/** Whether a field as it is mapped takes the values of the type that was derived for it. */
export function accepts(actual: Json, wanted: Json): boolean {
  const [has, needs] = [typeOf(actual), typeOf(wanted)];
  if (has === needs) return actual.dims === wanted.dims && actual.dimension === wanted.dimension;
  if (actual.enabled === false) return true;
  if (wanted.enabled === false) return !NARROW.includes(has);
  if (needs === 'nested' || needs.endsWith('_vector')) return false;
  if (needs === 'object') return ['nested', 'flattened', 'flat_object', 'geo_point'].includes(has);
  if (needs === 'double') return !NARROW.includes(has) || NUMBERS.indexOf(has) >= 4;
  if (NUMBERS.includes(needs) && NUMBERS.includes(has)) {
    return NUMBERS.indexOf(has) >= NUMBERS.indexOf(needs);
  }
  return !NARROW.includes(has) || (needs === 'date' && has === 'date_nanos');
}

/** True for a field that takes the values, but indexes them only as text, or not at all. */
export function couldGain(actual: Json, wanted: Json): boolean {
  const [has, needs] = [typeOf(actual), typeOf(wanted)];
  if (has === needs) return false;
  if (actual.enabled === false) return needs === 'keyword';
  return (
    ['text', 'keyword'].includes(has) &&
    (['double', 'geo_point'].includes(needs) || needs.endsWith('_vector'))
  );
}
