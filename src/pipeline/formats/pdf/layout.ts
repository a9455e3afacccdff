// A page's headings, paragraphs, tables and form values, from the layout that the library works out.
import { LiteParse, type ParsedPage } from '@llamaindex/liteparse';
import { type Block, oneLine } from '../../outline';
import { tableOf } from '../tables';

const PAGES_AT_ONCE = 50;
const HEADING_SCALE = 1.15;
const PASSWORD_FIELD = 1 << 13;

type LayoutBlock = NonNullable<ParsedPage['blocks']>[number];

export async function* layOut(bytes: Buffer, pageCount: number): AsyncGenerator<ParsedPage> {
  const parser = new LiteParse({
    ocrEnabled: false,
    outputFormat: 'json',
    extractBlocks: true,
    extractFormFields: true,
    extractLinks: false,
    includeComplexity: true,
    keepHeadersFooters: true,
    maxPages: pageCount,
    quiet: true,
  });
  for await (const { result } of parser.parseBatches(bytes, { batchSize: PAGES_AT_ONCE }))
    yield* result.pages;
}

/** The library writes emphasis, and the characters that could be taken for it, as Markdown does. */
function plain(text = ''): string {
  return text.replace(/\\([\\*_`[\]~|<>#])|\*{1,3}|~~/g, '$1');
}

function blockOf({
  kind,
  text,
  level,
  marker,
  ordered,
  lines,
  header,
  rows = [],
}: LayoutBlock): Block {
  if (kind === 'heading') return { text: plain(text), level: level ?? 1 };
  if (kind === 'list_item') return { text: `${ordered ? marker : '-'} ${plain(text)}` };
  if (kind === 'table')
    return tableOf([header ?? [], ...rows].map((cells) => cells.map((cell) => cell.text)));
  return { text: lines?.join('\n') ?? plain(text) };
}

/** The lines in larger type than most of the page, which the library overlooks among little text. */
function largeLines({ textItems }: ParsedPage): Set<string> {
  const usage = new Map<number, number>();
  for (const { fontSize = 0, text } of textItems)
    usage.set(fontSize, (usage.get(fontSize) ?? 0) + text.length);
  const [body = 0] = [...usage].sort(([, a], [, b]) => b - a)[0] ?? [];
  return new Set(
    textItems
      .filter(({ fontSize = 0 }) => fontSize > HEADING_SCALE * body)
      .map(({ text }) => oneLine(text)),
  );
}

export function blocksOfPage(page: ParsedPage): Block[] {
  const large = largeLines(page);
  return (page.blocks ?? [])
    .map(blockOf)
    .filter(({ text }) => text.trim() !== '')
    .map((block) =>
      large.has(block.text) && /\p{L}{2}/u.test(block.text) ? { level: 2, ...block } : block,
    );
}

/** What was filled in, as far as the page's text lacks it. */
export function formValuesOf({ formFields = [] }: ParsedPage, blocks: Block[]): Block[] {
  const shown = formFields.length > 0 ? oneLine(blocks.map(({ text }) => text).join(' ')) : '';
  const lines = formFields.flatMap(
    ({ type, name, alternateName, value = '', checked, fieldFlags, selectedOptions }) => {
      const isChoice = /check|radio/i.test(type);
      const text = oneLine(selectedOptions.join(', ') || value);
      if (isChoice ? !checked : text === '' || fieldFlags & PASSWORD_FIELD || shown.includes(text))
        return [];
      return `${alternateName ?? name ?? 'Field'}: ${text}`;
    },
  );
  return lines.length > 0 ? [{ text: [...new Set(lines)].join('\n') }] : [];
}
