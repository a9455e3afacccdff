// Reads the text that one page, or an image, shows only as a picture.
import { LiteParse, type TextItem } from '@llamaindex/liteparse';
import { messageOf } from '../../../model/errors';
import { type Block, Unavailable } from '../../outline';
import type { Job } from '../job';
import { languageFolder } from './languages';
import { paragraphsOf } from './lines';

/** Below this, the page may lie on its side or on its head. */
const UPRIGHT_CONFIDENCE = 0.75;
/** Below this, the words are what the engine made of a photograph. */
const LEAST_CONFIDENCE = 0.5;
const DPI = 200;
const MAX_DPI = 450;
const [LEAST_PIXELS, MAX_PIXELS] = [3e6, 8e6];

export interface Sheet {
  pageNum: number;
  /** In points. */
  width: number;
  height: number;
}

/** The mean confidence of the letters. A word that stands on end counts for nothing. */
function confidenceOf(words: TextItem[]): number {
  const sum = (weight: (word: TextItem) => number): number =>
    words.reduce((total, word) => total + word.text.length * weight(word), 0);
  return (
    sum(({ text, width, height, confidence = 0 }) =>
      text.length > 2 && height > width ? 0 : confidence,
    ) / (sum(() => 1) || 1)
  );
}

/** A small picture is enlarged, since its letters are small too, and a large one is reduced. */
function resolutionFor(area: number): number {
  const giving = (pixels: number): number => 72 * Math.sqrt(pixels / area);
  return Math.ceil(Math.min(Math.max(DPI, giving(LEAST_PIXELS)), giving(MAX_PIXELS), MAX_DPI));
}

export async function recognize(
  job: Job,
  { pageNum: page, width, height }: Sheet,
): Promise<Block[]> {
  let tessdataPath: string;
  try {
    tessdataPath = languageFolder(job.languages);
  } catch (error) {
    throw new Unavailable(`OCR cannot unpack its languages: ${messageOf(error)}`);
  }
  let best: TextItem[] = [];
  for (const angle of [0, 90, 270, 180] as const) {
    const { pages } = await new LiteParse({
      ocrEnabled: true,
      ocrLanguage: job.languages.join('+'),
      tessdataPath,
      targetPages: String(page),
      pageOrientationCorrections: angle ? [{ page, angle }] : [],
      dpi: resolutionFor(width * height),
      outputFormat: 'json',
      numWorkers: 1,
      quiet: true,
    }).parse(job.bytes);
    const words = (pages[0]?.textItems ?? []).filter(({ fontName }) => fontName === 'OCR');
    if (confidenceOf(words) > confidenceOf(best)) best = words;
    if ((angle === 0 && words.length === 0) || confidenceOf(best) >= UPRIGHT_CONFIDENCE) break;
  }
  if (confidenceOf(best) < LEAST_CONFIDENCE) return [];
  return paragraphsOf(
    best.map((word) => ({ ...word, y: word.y + word.height / 2 })),
    true,
  );
}
