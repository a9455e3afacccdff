import { Lexer, Parser } from 'yaml';

const MAX_DEPTH = 100;
const MAX_TOKENS = 300_000;

/** The limit that a YAML text passes, if any. It stops there, so it needs little time and memory. */
export function exceededLimit(text: string): string | undefined {
  const parser = new Parser();
  let tokens = 0;
  for (const token of new Lexer().lex(text)) {
    Array.from(parser.next(token));
    if (++tokens > MAX_TOKENS)
      return `has more than ${MAX_TOKENS.toLocaleString('en-US')} YAML tokens`;
    if (parser.stack.length > MAX_DEPTH) return `is nested more than ${MAX_DEPTH} levels deep`;
  }
  return undefined;
}
