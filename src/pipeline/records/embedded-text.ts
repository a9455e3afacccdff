// Which text of a record gives its vector.
import { KeelsyncError } from '../../model/errors';
import type { Fields, Target } from '../../model/target';
import type { JsonObject } from '../steps';

export const VECTOR = 'vector';

/** Hosted models refuse more than about 8,000 tokens, and one long value must not stop its row. */
const MAX_CHARACTERS = 8000;

const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null;

/** Each way to read a dotted name as a member and a path below it. A name may itself hold dots. */
function readings(name: string): [string, string][] {
  return [...name.matchAll(/\./g)].map(({ index }) => [
    name.slice(0, index),
    name.slice(index + 1),
  ]);
}

/** The values under a dotted name, through any lists on the way. Empty if there is no such field. */
function valuesAt(value: unknown, name: string): unknown[] {
  if (Array.isArray(value)) return value.flatMap((item) => valuesAt(item, name));
  if (!isObject(value)) return [];
  if (Object.hasOwn(value, name)) return [value[name]];
  return readings(name).flatMap(([head, rest]) => valuesAt(value[head], rest));
}

function wordsOf(value: unknown): string[] {
  if (isObject(value)) return Object.values(value).flatMap(wordsOf);
  return value === null ? [] : [String(value).trim()].filter(Boolean);
}

/**
 * The named fields of the document as it is written. A field that a transform has renamed or removed
 * is taken from the record as it was read.
 */
export function embeddedTextOf(
  json: string,
  originalJson: string,
  names: string[],
): { text: string } | { reason: string } {
  const document = JSON.parse(json) as JsonObject;
  if (Object.hasOwn(document, VECTOR)) {
    return { reason: `it has a field named ${VECTOR}, which vectorize needs; rename or remove it` };
  }
  const lines = names.map((name) => {
    const values = valuesAt(document, name);
    const kept = values.length > 0 || json === originalJson;
    return wordsOf(kept ? values : valuesAt(JSON.parse(originalJson), name)).join(', ');
  });
  const text = lines.filter(Boolean).join('\n').slice(0, MAX_CHARACTERS);
  return { text: text.replace(/[\p{Cs}\0]/gu, '') };
}

function mayHave(fields: Fields, name: string): boolean {
  if (Object.hasOwn(fields, name)) return true;
  return readings(name).some(([head, rest]) => {
    const field = fields[head];
    return field !== undefined && (!('fields' in field) || mayHave(field.fields, rest));
  });
}

/** A transform may add or remove any field, and a source without types declares none. */
export function requireFields(target: Target, names: string[], place: string): void {
  const { fields } = target;
  if (target.transform !== undefined || Object.keys(fields).length === 0) return;
  if (Object.hasOwn(fields, VECTOR)) {
    throw new KeelsyncError('config', {
      code: 'VECTORIZE_FIELD_TAKEN',
      message: `${place}.vectorize writes the field ${VECTOR}, which ${target.name} has already`,
      remedy: 'Leave that field out, or give it another name.',
    });
  }
  const unknown = names.find((name) => !mayHave(fields, name));
  if (unknown === undefined) return;
  throw new KeelsyncError('config', {
    code: 'VECTORIZE_FIELD_UNKNOWN',
    message: `${place}.vectorize names "${unknown}", which the documents of ${target.name} do not have`,
    remedy: `Choose among their fields: ${Object.keys(fields).join(', ')}.`,
  });
}
