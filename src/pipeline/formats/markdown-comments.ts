import MarkdownIt from 'markdown-it';

const parser = new MarkdownIt({ html: true }).disable(['inline', 'text_join']);

/** A link definition that leads nowhere, which is Markdown's own way to write a comment. */
const DEFINITION = /^ {0,3}\[[^\]\n]{0,99}\]:[ \t]*(#|<>)([ \t].*)?$/gm;
const CODE_OR_COMMENT = /(`{1,3})[^`\n]{1,1000}\1|\\<|<!--[^]*?(-->|$)/g;

function stripProse(text: string): string {
  return text
    .replace(DEFINITION, '')
    .replace(CODE_OR_COMMENT, (match, _ticks, end: string | undefined, at: number) => {
      // One that never ends hides the rest only if it starts a line.
      const isComment = end === '-->' || (end === '' && (at === 0 || text[at - 1] === '\n'));
      return isComment ? '' : match;
    });
}

/** Takes out what no rendered page shows. Inside code, a comment is text. */
export function withoutComments(text: string): string {
  if (!text.includes('<!--') && !text.includes(']:')) return text;
  const lines = text.split('\n');
  const parts: string[] = [];
  let at = 0;
  for (const { type, map } of parser.parse(text, {})) {
    if (!map || (type !== 'fence' && type !== 'code_block')) continue;
    if (map[0] > at) parts.push(stripProse(lines.slice(at, map[0]).join('\n')));
    parts.push(lines.slice(...map).join('\n'));
    at = map[1];
  }
  return [...parts, stripProse(lines.slice(at).join('\n'))].join('\n');
}
