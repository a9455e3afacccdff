import MarkdownIt from 'markdown-it';
import { isMap, parseDocument } from 'yaml';
import type { Block, Outline } from '../outline';
import { withoutComments } from './markdown-comments';

const FRONT_MATTER =
  /^\n*---[ \t]*\n(?=[\w#-][^\n]*[:\n])([^]{0,10000}?)\n(?:---|\.\.\.)[ \t]*(?:\n|$)/;

// Bodies keep their Markdown, which reads well as it is; only headings need the inline pass.
const blockParser = new MarkdownIt().disable(['inline', 'text_join', 'reference']);
const inlineParser = new MarkdownIt({ html: true });

function plain(source: string): string {
  if (!/[*_`[<&\\~]/.test(source)) return source;
  return (inlineParser.parseInline(source, {})[0]?.children ?? [])
    .map(({ type, content }) =>
      type === 'html_inline' ? '' : type === 'softbreak' ? ' ' : content,
    )
    .join('');
}

/** Text between two rules that is no YAML mapping is content, not front matter. */
function splitFrontMatter(text: string): { title?: string; body: string } {
  const match = FRONT_MATTER.exec(text);
  if (!match) return { body: text };
  const matter = parseDocument(match[1] ?? '', { schema: 'failsafe' });
  if (matter.errors.length > 0 || !isMap(matter.contents)) return { body: text };
  const title = matter.get('title');
  return {
    title: typeof title === 'string' ? title : undefined,
    body: text.slice(match[0].length),
  };
}

export function parseMarkdown(text: string): Outline {
  const { title, body: whole } = splitFrontMatter(text);
  const body = withoutComments(whole);
  const lines = body.split('\n').map((line) => line.trimEnd());
  const tokens = blockParser.parse(body, {});
  const blocks: Block[] = [];
  tokens.forEach(({ type, tag, level, map }, index) => {
    if (type === 'heading_open' && level === 0) {
      blocks.push({ text: plain(tokens[index + 1]?.content ?? ''), level: Number(tag[1]) });
    } else if (map && level === 0 && type !== 'hr') {
      blocks.push({ text: lines.slice(...map).join('\n') });
    }
  });
  return { title, blocks };
}
