// Cuts Cypher into tokens, with each pair of brackets as one token that holds the rest.

export interface Token {
  /** A `name` is between backticks, and so is never a keyword. */
  kind: 'word' | 'name' | 'value' | 'sign' | 'group';
  /** A group's is its opening bracket. */
  text: string;
  items: Token[];
}

const TOKEN =
  /\s+|\/\/[^\n\r]*|\/\*[^]*?\*\/|(?<value>'(?:[^'\\]|\\[^])*'|"(?:[^"\\]|\\[^])*"|\d\w*)|`(?<name>(?:[^`]|``)*)`|(?<word>[\p{ID_Start}\p{Pc}]\p{ID_Continue}*)|(?<sign>[^])/gu;

/** Cypher takes these as parts of an arrow too. */
function plainSign(sign: string): string {
  return sign
    .replace(/[\u00ad\u2010-\u2015\u2212\ufe58\ufe63\uff0d]/, '-')
    .replace(/[\u27e8\u3008\ufe64\uff1c]/, '<')
    .replace(/[\u27e9\u3009\ufe65\uff1e]/, '>');
}

/** It refuses nothing, since the server judges whether the text is Cypher. */
export function tokensOf(cypher: string): Token[] {
  // The server decodes these escapes before it reads anything else.
  const decoded = cypher.replace(/\\\\|\\u([\da-f]{4})/gi, (all, code?: string) =>
    code ? String.fromCharCode(parseInt(code, 16)) : all,
  );
  const top: Token[] = [];
  const open = [top];
  for (const match of decoded.matchAll(TOKEN)) {
    const { value, name, word, sign } = match.groups ?? {};
    const items: Token[] = [];
    const add = (kind: Token['kind'], text: string): unknown =>
      open.at(-1)?.push({ kind, text, items });
    if (value !== undefined) add('value', value);
    else if (name !== undefined) add('name', name.replaceAll('``', '`'));
    else if (word !== undefined) add('word', word);
    else if (sign === undefined) continue;
    else if ('([{'.includes(sign)) {
      add('group', sign);
      open.push(items);
    } else if (!')]}'.includes(sign)) add('sign', plainSign(sign));
    else if (open.length > 1) open.pop();
  }
  return top;
}

/** True for a sign among `signs`, or for a group that one of them opens. */
export function is(token: Token | undefined, signs: string): boolean {
  return (token?.kind === 'sign' || token?.kind === 'group') && signs.includes(token.text);
}

export function nameOf(token: Token | undefined): string | undefined {
  return token?.kind === 'word' || token?.kind === 'name' ? token.text : undefined;
}

/** In upper case. Empty for anything but a word. */
export function wordOf(token: Token | undefined): string {
  return token?.kind === 'word' ? token.text.toUpperCase() : '';
}

export function splitAtCommas(tokens: Token[]): Token[][] {
  const parts: Token[][] = [[]];
  for (const token of tokens) {
    if (is(token, ',')) parts.push([]);
    else parts.at(-1)?.push(token);
  }
  return parts;
}
