import { LiteParse } from '@llamaindex/liteparse';
import { imageSize } from 'image-size';
import { type Block, Excess, type Outline, Unsupported } from '../../outline';
import type { Job } from '../job';
import { recognize } from './ocr';

const MAX_PIXELS = 50e6;
/** No line of text fits in a smaller image. */
const LEAST_SIDE = 12;

export async function parseImage(job: Job): Promise<Outline> {
  if (job.ocr === 'off') throw new Unsupported('it is an image, and pipeline.parse.ocr is off');
  const { width = 0, height = 0 } = imageSize(job.bytes);
  if (width * height > MAX_PIXELS) {
    throw new Excess(
      `the image is too large: ${width} by ${height} pixels, and OCR takes ${MAX_PIXELS / 1e6} million; scale it down`,
    );
  }
  if (Math.min(width, height) < LEAST_SIDE) return { blocks: [] };
  const { pages } = await new LiteParse({
    ocrEnabled: false,
    outputFormat: 'json',
    quiet: true,
  }).parse(job.bytes);
  const blocks: Block[] = [];
  for (const sheet of pages) {
    const page = pages.length > 1 ? sheet.pageNum : undefined;
    for (const block of await recognize(job, sheet)) blocks.push({ ...block, page });
  }
  return { blocks };
}
