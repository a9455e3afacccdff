// Makes paragraphs of positioned words, for the pages whose layout the library cannot work out.
import { type Block, oneLine } from '../../outline';

/** Lines further apart than this many times their height are in different paragraphs. */
const PARAGRAPH_SPACING = 1.7;
const WORD_SPACING = 0.15;
const CELL_SPACING = 2.5;
const CELL = ' | ';

export const RIGHT_TO_LEFT =
  /[\p{Script=Arabic}\p{Script=Hebrew}\p{Script=Syriac}\p{Script=Thaana}]/u;

/** Text in the order of reading, and its place. `x` runs along the line, and `y` down the page. */
export interface Span {
  text: string;
  x: number;
  y: number;
  width: number;
  height: number;
}

/** A line that is mostly right-to-left is read from its right end, apart from its runs in other scripts. */
function inReadingOrder(line: Span[]): Span[] {
  const letters = (spans: Span[]): number =>
    spans.reduce((sum, { text }) => sum + text.replace(/\P{L}/gu, '').length, 0);
  const mirrored = letters(line.filter(({ text }) => RIGHT_TO_LEFT.test(text)));
  if (mirrored === 0) return line;
  const fromRight = mirrored >= letters(line) / 3;
  const isAgainst = ({ text }: Span): boolean =>
    /[\p{L}\p{N}]/u.test(text) && (RIGHT_TO_LEFT.test(text) && /\p{L}/u.test(text)) !== fromRight;
  const runs: Span[][] = [];
  for (const span of line.toSorted(
    (a, b) => (a.x + a.width / 2 - b.x - b.width / 2) * (fromRight ? -1 : 1),
  )) {
    const run = runs.at(-1);
    if (run && isAgainst(span) && isAgainst(run[0] as Span)) run.unshift(span);
    else runs.push([span]);
  }
  return runs.flat();
}

function textOf(line: Span[], height: number, spaced: boolean): string {
  const parts = inReadingOrder(line).map((span, index, spans) => {
    const last = spans[index - 1];
    const gap = last ? Math.max(span.x - last.x - last.width, last.x - span.x - span.width) : 0;
    if (gap > CELL_SPACING * height) return CELL + span.text;
    const changesScript =
      last &&
      /\p{L}{2}/u.test(last.text.slice(-1) + span.text[0]) &&
      RIGHT_TO_LEFT.test(last.text) !== RIGHT_TO_LEFT.test(span.text);
    return spaced || changesScript || gap > WORD_SPACING * span.height
      ? ` ${span.text}`
      : span.text;
  });
  // Arabic is often stored as the shapes that its letters take within a word.
  return oneLine(parts.join('')).replace(/[\ufb00-\ufdff\ufe70-\ufefc]+/g, (shapes) =>
    shapes.normalize('NFKC'),
  );
}

/** With `spaced`, each span is a whole word. */
export function paragraphsOf(spans: Span[], spaced: boolean): Block[] {
  const lines: { spans: Span[]; y: number; height: number }[] = [];
  for (const span of spans.filter(({ text }) => !/^[\s|]*$/.test(text))) {
    const line = lines.at(-1);
    if (line && Math.abs(span.y - line.y) < 0.6 * Math.max(line.height, span.height)) {
      line.spans.push(span);
      line.height = Math.max(line.height, span.height);
    } else lines.push({ spans: [span], y: span.y, height: span.height });
  }
  const blocks: Block[] = [];
  let wasRow = false;
  lines.forEach(({ spans: own, y, height }, index) => {
    const [text, block, above] = [textOf(own, height, spaced), blocks.at(-1), lines[index - 1]];
    const drop = y - (above?.y ?? y);
    if (!block || drop <= 0 || drop > PARAGRAPH_SPACING * Math.max(height, above?.height ?? 0))
      blocks.push({ text });
    else if (text.includes(CELL) || wasRow) block.text += `\n${text}`;
    else if (/\p{L}[-\u00ad]$/u.test(block.text.slice(-2)) && /^\p{Ll}/u.test(text))
      block.text = block.text.slice(0, -1) + text;
    else block.text += ` ${text}`;
    wasRow = text.includes(CELL);
  });
  return blocks;
}
