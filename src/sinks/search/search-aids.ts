// What is added under `_keelsync` so that values which no mapping takes can still be searched.

import type { Field, Fields, Target } from '../../model/target';
import type { Index } from './indexes';
import { fieldAt } from './json';
import { mapAt, membersOf, partsOf, withoutMember } from '../../model/raw-json';
import { hasTwin, isSchemaless, schemalessPaths } from './schemaless';

/** A string, with a colon if it is a name, or a number or a boolean. */
const TOKEN = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|-?\d[\d.eE+-]*|true|false/g;

/** Numbers and dates that a source has, and that fields of those types pass over. */
const UNMAPPABLE =
  /"(?:NaN|-?[Ii]nfinity|\d{4}-\d\d-\d\d[^"]{0,25} BC|\d{5,7}-\d\d-\d\d[^"\\]{0,25})"|(?<!\d)\d{309,}/g;

/** A `flat_object` makes one term of a string and its path, and a term holds 32,766 bytes. */
const LONGEST_TERM_BYTES = 30_000;
const PIECE = /[^]{1,7000}/gu;

/** Gives further members of `_keelsync`, each after a comma, and the document if it had to change. */
export type Aid = (json: string) => { members: string; json?: string };

export function leavesOf(value: string): string[] {
  return [...value.matchAll(TOKEN)].flatMap(([token, text, colon]) =>
    colon ? [] : (text ?? `"${token}"`),
  );
}

export function inPieces(value: string): string {
  if (value.length * 3 <= LONGEST_TERM_BYTES || !/^\s*[[{]/.test(value)) return value;
  return value.replace(TOKEN, (token, text: string | undefined, colon: string | undefined) => {
    const whole = text === undefined || colon ? '' : (JSON.parse(text) as string);
    return Buffer.byteLength(whole) > LONGEST_TERM_BYTES
      ? JSON.stringify(whole.match(PIECE))
      : token;
  });
}

/** A `flattened` field takes only objects, and no name with NUL. */
export function objectsOf(value: string): string[] {
  const start = value.trimStart()[0];
  if (start === '[') return partsOf(value).flatMap(objectsOf);
  if (start === 'n') return [];
  return [start === '{' ? value.replaceAll('\\u0000', '\\ufffd') : `{"value":${value}}`];
}

const [QUOTE, DASH] = Buffer.from('"-');
const isDigit = (byte = 0): boolean => byte >= 0x30 && byte <= 0x39;

/** Far faster on a whole batch than the expression that finds them. */
function mayHoldUnmappable(bodies: Buffer): boolean {
  if (['NaN"', 'finity"', 'BC"'].some((end) => bodies.includes(end))) return true;
  // A run of five digits or more covers one of the bytes that are looked at.
  for (let at = 0; at < bodies.length; at += 5) {
    if (!isDigit(bodies[at])) continue;
    let start = at;
    while (isDigit(bodies[start - 1])) start--;
    while (isDigit(bodies[at])) at++;
    const isYear = at - start > 4 && bodies[start - 1] === QUOTE && bodies[at] === DASH;
    if (isYear || at - start > 308) return true;
  }
  return false;
}

function hasType(fields: Fields, types: Field['type'][]): boolean {
  return Object.values(fields).some(
    (field) => types.includes(field.type) || ('fields' in field && hasType(field.fields, types)),
  );
}

/** Null if no document of this batch needs any, which is the usual case. */
export function aidFor(index: Index, { fields }: Target, bodies: Buffer): Aid | null {
  if (!fieldAt(index.mappings, '_keelsync.words')) return null;
  const schemaless = schemalessPaths(fields)
    .map((parts) => ({
      parts,
      path: parts.join('.'),
      mapping: fieldAt(index.mappings, parts.join('.')),
    }))
    .filter(({ mapping }) => isSchemaless(mapping));
  const unmappable = hasType(fields, ['double', 'date', 'point']) && mayHoldUnmappable(bodies);
  if (schemaless.length === 0 && !unmappable) return null;

  return (original) => {
    const words: string[][] = [
      unmappable
        ? (original.match(UNMAPPABLE) ?? []).map((text) =>
            text.startsWith('"') ? text : `"${text}"`,
          )
        : [],
    ];
    const twins: string[] = [];
    let json = original;
    for (const { parts, path, mapping } of schemaless) {
      const values: string[] = [];
      mapAt(original, parts, (value) => (values.push(value), value));
      words.push(values.flatMap(leavesOf));
      if (hasTwin(index, path))
        twins.push(`${JSON.stringify(path)}:[${values.flatMap(objectsOf).join()}]`);
      if (mapping?.type === 'flat_object' && values.some((value) => inPieces(value) !== value))
        json = mapAt(json, parts, inPieces);
    }
    const members = [
      words.some(({ length }) => length > 0) && `,"words":[${words.flat().join()}]`,
      twins.length > 0 && `,"json":{${twins.join()}}`,
      json !== original && `,"whole":${original}`,
    ];
    return {
      members: members.filter(Boolean).join(''),
      json: json === original ? undefined : json,
    };
  };
}

/** A stored document as it was given to the sink. */
export function withoutAids(source: string): string {
  const marks = source.includes('"whole":') ? membersOf(source).get('_keelsync') : undefined;
  return (marks && membersOf(marks).get('whole')) ?? withoutMember(source, '_keelsync');
}
