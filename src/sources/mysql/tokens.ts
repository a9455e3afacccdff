// Writes names and text into MySQL's SQL, and reads SQL as far as its words and brackets.

import { escape } from 'mysql2';
import type { TableName } from '../sql/table-names';

export function quoteName(name: string): string {
  return `\`${name.replaceAll('`', '``')}\``;
}

export function quoteTable({ schema, table }: TableName): string {
  return `${quoteName(schema)}.${quoteName(table)}`;
}

/** Our sessions fix the `sql_mode` in which backslashes escape. */
export function quoteText(text: string): string {
  return escape(text);
}

export interface Token {
  kind: 'word' | 'name' | 'text' | 'sign';
  /** A word in upper case, or a sign. Empty for what is quoted. */
  word: string;
  /** As it was written, without the quotes. */
  value: string;
  start: number;
  end: number;
}

/** The server runs what stands in a comment that starts with `!`, so only its marks are skipped. */
const TOKEN =
  /\s+|\/\*M?!\d*|\*\/|\/\*.*?\*\/|(?:--(?=\s|$)|#)[^\n]*|(`[^`]*(?:``[^`]*)*`)|('(?:[^'\\]+|\\.|'')*(?:'|\\?$)|"(?:[^"\\]+|\\.|"")*(?:"|\\?$))|([\w$\u0080-\uffff]+)|(.)/gs;

export function tokensOf(sql: string): Token[] {
  const tokens: Token[] = [];
  for (const { 0: whole, 1: name, 2: text, 3: word, 4: sign, index: start } of sql.matchAll(
    TOKEN,
  )) {
    const span = { start, end: start + whole.length };
    const quoted = name ?? text;
    if (quoted) {
      const mark = quoted.charAt(0);
      const value = quoted.slice(1, -1).replaceAll(mark + mark, mark);
      tokens.push({ kind: name ? 'name' : 'text', word: '', value, ...span });
    } else if (word ?? sign) {
      tokens.push({
        kind: word ? 'word' : 'sign',
        word: whole.toUpperCase(),
        value: whole,
        ...span,
      });
    }
  }
  return tokens;
}

/** The dotted name that starts at a token, and the place of the token behind it. */
export function dottedAt(tokens: Token[], at: number): { parts: string[]; next: number } {
  const parts: string[] = [];
  for (let token; (token = tokens[at]) && token.kind !== 'sign'; at += 2) {
    parts.push(token.value);
    if (tokens[at + 1]?.word !== '.') return { parts, next: at + 1 };
  }
  return { parts, next: at };
}

/** False for SQL that would end the brackets or the statement that it is put into. */
export function staysWithin(sql: string): boolean {
  let depth = 0;
  for (const { word } of tokensOf(sql)) {
    if (word === '(') depth++;
    if ((word === ')' && --depth < 0) || word === ';') return false;
  }
  return depth === 0;
}

/** The first name behind each FROM and JOIN of a query. The FROM of `EXTRACT` or `TRIM` is none. */
export function relationsIn(sql: string): string[][] {
  const tokens = tokensOf(sql);
  const selecting = [false];
  const found: string[][] = [];
  for (const [at, { word }] of tokens.entries()) {
    if (word === '(') selecting.push(false);
    else if (word === ')') selecting.pop();
    else if (word === 'SELECT') selecting[selecting.length - 1] = true;
    const joins = ['JOIN', 'STRAIGHT_JOIN', 'TABLE'].includes(word);
    if (!joins && !(word === 'FROM' && selecting.at(-1))) continue;
    let first = at + 1;
    while (tokens[first]?.word === '(') first++;
    if (['SELECT', 'WITH', 'LATERAL', 'JSON_TABLE', 'DUAL'].includes(tokens[first]?.word ?? ''))
      continue;
    found.push(dottedAt(tokens, first).parts);
  }
  return found;
}
