/** Cuts valid JSON into its parts without parsing them, so that every byte of a document stays. */

function endOfString(text: string, open: number): number {
  for (let end = text.indexOf('"', open + 1); end !== -1; end = text.indexOf('"', end + 1)) {
    let slashes = 0;
    while (text[end - 1 - slashes] === '\\') slashes++;
    if (slashes % 2 === 0) return end;
  }
  return text.length;
}

/** The elements of an array, or the `"name": value` pairs of an object. */
export function partsOf(text: string): string[] {
  const parts: string[] = [];
  let depth = 0;
  let start = 0;
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (char === '"') at = endOfString(text, at);
    else if (char === '{' || char === '[') {
      if (++depth === 1) start = at + 1;
    } else if (char === ',' ? depth === 1 : (char === '}' || char === ']') && --depth === 0) {
      const part = text.slice(start, at);
      if (part.trim() !== '') parts.push(part);
      start = at + 1;
    }
  }
  return parts;
}

function splitPair(pair: string): [string, string] {
  const end = endOfString(pair, pair.indexOf('"')) + 1;
  return [JSON.parse(pair.slice(0, end)) as string, pair.slice(pair.indexOf(':', end) + 1).trim()];
}

export function membersOf(object: string): Map<string, string> {
  return new Map(partsOf(object).map(splitPair));
}

export function withoutMember(object: string, name: string): string {
  return `{${partsOf(object)
    .filter((pair) => splitPair(pair)[0] !== name)
    .join()}}`;
}

/** Replaces each value at a path, through any arrays on the way. All else keeps its bytes. */
export function mapAt(text: string, path: string[], change: (value: string) => string): string {
  const [name, ...rest] = path;
  if (name === undefined) return change(text);
  const start = text.trimStart()[0];
  if (start === '[')
    return `[${partsOf(text)
      .map((part) => mapAt(part, path, change))
      .join()}]`;
  if (start !== '{') return text;
  const pairs = partsOf(text).map((pair) => {
    const [key, value] = splitPair(pair);
    return key === name ? `${JSON.stringify(key)}:${mapAt(value, rest, change)}` : pair;
  });
  return `{${pairs.join()}}`;
}

/** Puts a member first in an object that has none of this name. */
export function withMember(json: string, name: string, value: string): string {
  const rest = json.slice(json.indexOf('{') + 1);
  return `{${JSON.stringify(name)}:${value}${/^\s*\}/.test(rest) ? '' : ','}${rest}`;
}
