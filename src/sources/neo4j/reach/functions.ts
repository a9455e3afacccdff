// Sorts Cypher's functions by what their results depend on beside their arguments.

import { is, nameOf, splitAtCommas, type Token } from './tokens';

const TEMPORAL = '(date|datetime|localdatetime|time|localtime)';
const ALWAYS_UNSTEADY = new RegExp(
  `^(timestamp|rand|randomuuid|${TEMPORAL}\\.(realtime|statement|transaction)|apoc\\.(date\\.currenttimestamp|create\\.uuid.*|text\\.random|coll\\.(random.*|shuffle)))$`,
);
/** Only a function with a namespace can be a plugin's, which may read any part of the graph. */
const KNOWN_NAMESPACE = new RegExp(
  `^(${TEMPORAL}|duration|point|vector|coll|string|apoc\\.(coll|convert|date|map|math|number|temporal|text|util))\\.`,
);

export interface Call {
  name: string;
  /** `unsteady` is the clock or chance. */
  dependsOn: 'arguments' | 'unsteady' | 'graph';
}

/** Without a value to convert, a temporal function gives the present. */
function asksForNow(name: string, argumentTokens: Token[]): boolean {
  const [first] = argumentTokens;
  if (new RegExp(`^${TEMPORAL}\\.truncate$`).test(name))
    return splitAtCommas(argumentTokens).length === 1;
  if (!new RegExp(`^${TEMPORAL}$`).test(name)) return false;
  if (first === undefined) return true;
  return (
    is(first, '{') &&
    splitAtCommas(first.items).every(([key]) => /^timezone$/i.test(nameOf(key) ?? ''))
  );
}

/** The function whose arguments are the parentheses at `at`, or null if they are no function's. */
export function callAt(tokens: Token[], at: number): Call | null {
  const parts: string[] = [];
  for (let before = at - 1, part; (part = nameOf(tokens[before])) !== undefined; before -= 2) {
    parts.unshift(part);
    if (!is(tokens[before - 1], '.')) break;
  }
  if (parts.length === 0) return null;
  const name = parts.join('.');
  const folded = name.toLowerCase();
  if (ALWAYS_UNSTEADY.test(folded) || asksForNow(folded, tokens[at]?.items ?? [])) {
    return { name, dependsOn: 'unsteady' };
  }
  return {
    name,
    dependsOn: name.includes('.') && !KNOWN_NAMESPACE.test(folded) ? 'graph' : 'arguments',
  };
}
