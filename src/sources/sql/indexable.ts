// Legal JSON that the parser of a search index refuses, spelled so that it takes it.

import { parse, stringify } from 'lossless-json';

/** A string, which is passed over, or a number. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
export const MAX_NUMBER_LENGTH = 1000;

/** A number of over a thousand characters becomes a string of its digits. */
export function withoutHugeNumbers(json: string): string {
  if (json.length <= MAX_NUMBER_LENGTH || !/(?<![\d.])[\d.]{990}/.test(json)) return json;
  return json.replace(TOKEN, (token) =>
    token.length < MAX_NUMBER_LENGTH || token.startsWith('"') ? token : `"${token}"`,
  );
}

const NAME_OR_BRACE = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[{}]/g;

function repeatsName(json: string): boolean {
  const open: Set<string>[] = [];
  for (const [token, name, colon] of json.matchAll(NAME_OR_BRACE)) {
    if (token === '{') open.push(new Set());
    else if (token === '}') open.pop();
    else if (colon) {
      const names = open.at(-1) as Set<string>;
      if (names.size === names.add(JSON.parse(name as string) as string).size) return true;
    }
  }
  return false;
}

/** Of two members with one name the last counts, as it does in the database. */
export function withoutRepeatedNames(json: string): string {
  if (!repeatsName(json)) return json;
  return stringify(parse(json, null, { onDuplicateKey: ({ newValue }) => newValue })) as string;
}
