// PDF. One library checks the file and reads its properties, and another works out each page's layout.
import { withLigaturesMended } from './ligatures';
import { dirname } from 'node:path';
import type { ParsedPage } from '@llamaindex/liteparse';
import {
  getDocument,
  PDFDateString,
  type PDFDocumentProxy,
  type PDFPageProxy,
  VerbosityLevel,
} from 'pdfjs-dist/legacy/build/pdf.mjs';
import { z } from 'zod';
import { type Block, encrypted, type Outline, timeOf } from '../../outline';
import type { Job } from '../job';
import { blocksOfPage, formValuesOf, layOut } from './layout';
import { paragraphsOf, RIGHT_TO_LEFT, type Span } from './lines';
import { recognize } from './ocr';

const ASSETS = dirname(require.resolve('pdfjs-dist/package.json'));
/** What programs write when the author gave no title. */
const NO_TITLE =
  /^(\(anonymous\)|untitled|about:blank|PowerPoint Presentation|Microsoft \w+ - .*)$/i;
/** A page with less text than this, and this share of it in pictures, may have its text in them. */
const [SPARSE_LETTERS, PICTURE_SHARE] = [500, 0.1];

const given = z.string().optional().catch(undefined);
const information = z.object({
  Title: given,
  Author: given,
  CreationDate: given,
  ModDate: given,
  Language: given,
});

/** Measured along each piece's own direction, so that turned text reads like any other. */
async function spansOf(page: PDFPageProxy): Promise<(Span & { turned: boolean })[]> {
  const { items } = await page.getTextContent({ disableNormalization: true });
  return items.flatMap((item) => {
    if (!('str' in item)) return [];
    const [a, b, , , x, y] = item.transform as [number, number, number, number, number, number];
    const angle = Math.atan2(b, a);
    const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
    const turned = Math.cos(angle - (page.rotate * Math.PI) / 180) < 0.5;
    return {
      text: item.str,
      x: x * cos + y * sin,
      y: x * sin - y * cos,
      width: item.width,
      height: item.height,
      turned,
    };
  });
}

const lettersIn = (parts: { text: string }[]): number =>
  parts.reduce((sum, { text }) => sum + text.replace(/[^\p{L}\p{N}]/gu, '').length, 0);

async function blocksOf(pdf: PDFDocumentProxy, laidOut: ParsedPage, job: Job): Promise<Block[]> {
  const page = await pdf.getPage(laidOut.pageNum);
  const spans = await spansOf(page);
  const mirrored =
    spans.some(({ text }) => RIGHT_TO_LEFT.test(text)) && (await withLigaturesMended(page, spans));
  page.cleanup();
  const [letters, own] = [lettersIn(spans), blocksOfPage(laidOut)];
  // The layout reverses right-to-left text, and loses text that is turned.
  const isBeyondLayout =
    mirrored ||
    lettersIn(spans.filter(({ turned }) => turned)) > letters / 2 ||
    lettersIn(own) < 0.8 * letters;
  const blocks = isBeyondLayout ? paragraphsOf(mirrored || spans, false) : own;
  const { fullPageImage, imageCoverage = 0 } = laidOut.complexity ?? {};
  const isPictured =
    letters === 0 || (letters < SPARSE_LETTERS && (fullPageImage || imageCoverage > PICTURE_SHARE));
  const recognized = job.ocr === 'auto' && isPictured ? await recognize(job, laidOut) : [];
  return [...blocks, ...recognized, ...formValuesOf(laidOut, blocks)];
}

export async function parsePdf(job: Job): Promise<Outline> {
  const task = getDocument({
    // A copy, since the library takes the bytes away.
    data: new Uint8Array(job.bytes),
    cMapUrl: `${ASSETS}/cmaps/`,
    standardFontDataUrl: `${ASSETS}/standard_fonts/`,
    isEvalSupported: false,
    // Otherwise a damaged file would replace its earlier version with whatever is left of it.
    stopAtErrors: true,
    verbosity: VerbosityLevel.ERRORS,
  });
  try {
    const pdf = await task.promise;
    const blocks: Block[] = [];
    for await (const page of layOut(job.bytes, pdf.numPages)) {
      for (const block of await blocksOf(pdf, page, job))
        blocks.push({ ...block, page: page.pageNum });
    }
    const info = information.parse((await pdf.getMetadata()).info);
    const time = (text = ''): string | undefined =>
      timeOf(PDFDateString.toDateObject(text) ?? undefined);
    return {
      title: NO_TITLE.test(info.Title ?? '') ? undefined : info.Title,
      blocks,
      properties: {
        author: info.Author,
        created: time(info.CreationDate),
        modified: time(info.ModDate),
        language: info.Language,
        pages: pdf.numPages,
      },
    };
  } catch (error) {
    if ((error as Error).name !== 'PasswordException') throw error;
    throw encrypted();
  } finally {
    await task.destroy();
  }
}
