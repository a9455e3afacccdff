import { dirname } from 'node:path';
import { getDocument, type PDFPageProxy, VerbosityLevel } from 'pdfjs-dist/legacy/build/pdf.mjs';
import { z } from 'zod';
import { type Block, encrypted, oneLine, type Outline } from '../outline';
import type { Job } from './job';

const ASSETS = dirname(require.resolve('pdfjs-dist/package.json'));
const HEADING_SCALE = 1.15;
const LONGEST_HEADING = 200;
/** Lines further apart than this many times their height are in different paragraphs. */
const PARAGRAPH_SPACING = 1.7;

/** What programs write when the author gave no title. */
const NO_TITLE =
  /^(\(anonymous\)|untitled|about:blank|PowerPoint Presentation|Microsoft \w+ - .*)$/i;

const information = z.object({ Title: z.string().optional().catch(undefined) });

interface Passage {
  text: string;
  /** The baseline of its last line. */
  y: number;
  height: number;
}

async function linesOf(page: PDFPageProxy): Promise<Passage[]> {
  const lines: Passage[] = [];
  let line: Passage | undefined;
  for (const item of (await page.getTextContent()).items) {
    if (!('str' in item)) continue;
    if (line) line.text += item.str;
    else if (item.str.trim() !== '') {
      lines.push((line = { text: item.str, y: item.transform[5] as number, height: 0 }));
    }
    if (line) line.height = Math.max(line.height, Math.round(item.height));
    if (item.hasEOL) line = undefined;
  }
  return lines;
}

/** A PDF has only positioned lines, so paragraphs are told by spacing and type size. */
function paragraphsOf(lines: Passage[]): Passage[] {
  const paragraphs: Passage[] = [];
  for (const line of lines) {
    const last = paragraphs.at(-1);
    const drop = last ? last.y - line.y : 0;
    if (last?.height === line.height && drop > 0 && drop <= PARAGRAPH_SPACING * line.height) {
      last.text += ` ${line.text}`;
      last.y = line.y;
    } else paragraphs.push(line);
  }
  return paragraphs;
}

function blocksOf(paragraphs: Passage[]): Block[] {
  const usage = new Map<number, number>();
  for (const { height, text } of paragraphs)
    usage.set(height, (usage.get(height) ?? 0) + text.length);
  const [bodyHeight = 0] = [...usage].sort(([, a], [, b]) => b - a)[0] ?? [];
  return paragraphs.map(({ text, height }) => ({
    text: oneLine(text),
    level: height > HEADING_SCALE * bodyHeight && text.length <= LONGEST_HEADING ? 2 : undefined,
  }));
}

export async function parsePdf({ bytes }: Job): Promise<Outline> {
  const task = getDocument({
    data: new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength),
    cMapUrl: `${ASSETS}/cmaps/`,
    standardFontDataUrl: `${ASSETS}/standard_fonts/`,
    isEvalSupported: false,
    // Otherwise a damaged file would replace its earlier version with whatever is left of it.
    stopAtErrors: true,
    verbosity: VerbosityLevel.ERRORS,
  });
  try {
    const pdf = await task.promise;
    const pages: Passage[][] = [];
    for (let number = 1; number <= pdf.numPages; number++) {
      const page = await pdf.getPage(number);
      pages.push(paragraphsOf(await linesOf(page)));
      page.cleanup();
    }
    const { Title: title = '' } = information.parse((await pdf.getMetadata()).info);
    return { title: NO_TITLE.test(title) ? undefined : title, blocks: blocksOf(pages.flat()) };
  } catch (error) {
    if ((error as Error).name !== 'PasswordException') throw error;
    throw encrypted();
  } finally {
    await task.destroy();
  }
}
