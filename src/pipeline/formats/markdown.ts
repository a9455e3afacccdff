import MarkdownIt from 'markdown-it';
import { isMap, parseDocument } from 'yaml';
import { parse as parseToml } from 'smol-toml';
import { z } from 'zod';
import { type Block, type Outline, timeOf } from '../outline';
import { withoutComments } from './markdown-comments';

const FRONT_MATTER =
  /^\n*---[ \t]*\n(?=[\w#-][^\n]*[:\n])([^]{0,10000}?)\n(?:---|\.\.\.)[ \t]*(?:\n|$)/;

const TOML_FRONT_MATTER = /^\n*\+\+\+[ \t]*\n([^]{0,10000}?)\n\+\+\+[ \t]*(?:\n|$)/;

const word = z.string().optional().catch(undefined);
const time = z
  .union([z.string().regex(/^\d{4}-\d\d-\d\d/), z.date()])
  .optional()
  .catch(undefined);
const frontMatter = z.object({
  title: word,
  author: word,
  lang: word,
  language: word,
  date: time,
  lastmod: time,
});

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

function settingsIn(text: string): { settings: unknown; length: number } | null {
  const [yaml, toml] = [FRONT_MATTER.exec(text), TOML_FRONT_MATTER.exec(text)];
  try {
    if (toml) return { settings: parseToml(toml[1] ?? ''), length: toml[0].length };
    const matter = parseDocument(yaml?.[1] ?? '', { schema: 'failsafe' });
    if (!yaml || matter.errors.length > 0 || !isMap(matter.contents)) return null;
    return { settings: matter.toJS(), length: yaml[0].length };
  } catch {
    return null;
  }
}

/** Text between two rules that is no mapping of settings is content, not front matter. */
function splitFrontMatter(text: string): Omit<Outline, 'blocks'> & { body: string } {
  const found = settingsIn(text);
  if (!found) return { body: text };
  const { title, author, lang, language = lang, date, lastmod } = frontMatter.parse(found.settings);
  return {
    title,
    properties: { author, language, created: timeOf(date), modified: timeOf(lastmod) },
    body: text.slice(found.length),
  };
}

export function parseMarkdown(text: string): Outline {
  const { body: whole, ...about } = splitFrontMatter(text);
  const body = withoutComments(whole);
  const lines = body.split('\n').map((line) => line.trimEnd());
  const tokens = blockParser.parse(body, {});
  const blocks: Block[] = [];
  tokens.forEach(({ type, tag, level, map }, index) => {
    if (type === 'heading_open' && level === 0) {
      blocks.push({ text: plain(tokens[index + 1]?.content ?? ''), level: Number(tag[1]) });
    } else if (map && level === 0 && type !== 'hr') {
      // A table's header is its first row and the rule below it.
      blocks.push({
        text: lines.slice(...map).join('\n'),
        headerRows: type === 'table_open' ? 2 : undefined,
      });
    }
  });
  return { ...about, blocks };
}
