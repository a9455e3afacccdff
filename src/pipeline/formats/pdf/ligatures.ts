import { OPS, type PDFPageProxy } from 'pdfjs-dist/legacy/build/pdf.mjs';
import { RIGHT_TO_LEFT, type Span } from './lines';

const WORD = /[\p{L}\p{M}]+/gu;

/**
 * The library turns right-to-left text around letter by letter, which also turns the letters of a
 * ligature such as lam-alef. The page's glyphs tell which words that happened to.
 */
export async function withLigaturesMended(page: PDFPageProxy, spans: Span[]): Promise<Span[]> {
  const { fnArray: operators, argsArray: operands } = await page.getOperatorList();
  const mended = new Map<string, string>();
  operators.forEach((operator, index) => {
    if (operator !== OPS.showText) return;
    const words: string[][] = [[]];
    for (const glyph of (operands[index] as [(number | { unicode: string })[]])[0]) {
      if (typeof glyph === 'number') continue;
      if (RIGHT_TO_LEFT.test(glyph.unicode) && /\p{L}/u.test(glyph.unicode))
        words.at(-1)?.push(glyph.unicode);
      else words.push([]);
    }
    for (const glyphs of words)
      mended.set([...glyphs.join('')].reverse().join(''), glyphs.reverse().join(''));
  });
  return spans.map((span) => ({
    ...span,
    text: span.text.replace(WORD, (word) => mended.get(word) ?? word),
  }));
}
