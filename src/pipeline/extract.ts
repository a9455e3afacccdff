import { messageOf } from '../model/errors';
import { type Format, formatOf } from '../formats/index';
import { type Chunk, chunksOf } from './chunks';
import { decode } from './formats/decode';
import type { Job } from './formats/job';
import { Closed, oneLine, type Outline, type Parsed, type Properties, Refusal } from './outline';

export type Extraction =
  | {
      status: 'extracted';
      format: Format;
      title: string;
      text: string;
      properties: Properties;
      chunks: Chunk[];
    }
  | { status: 'failed'; reason: string; closed?: boolean };

type Parse = (job: Job) => Outline | Promise<Outline>;

const LOADERS: Record<Format, () => Promise<Parse>> = {
  async text() {
    const { parseText } = await import('./formats/text.js');
    return (job) => parseText(decode(job, false));
  },
  async markdown() {
    const { parseMarkdown } = await import('./formats/markdown.js');
    return (job) => parseMarkdown(decode(job, false));
  },
  async html() {
    const { parseHtml } = await import('./formats/html.js');
    return (job) => parseHtml(decode(job, true), job);
  },
  pdf: async () => (await import('./formats/pdf.js')).parsePdf,
  docx: async () => (await import('./formats/docx.js')).parseDocx,
  xlsx: async () => (await import('./formats/xlsx.js')).parseXlsx,
  pptx: async () => (await import('./formats/pptx.js')).parsePptx,
};

const loaded: Partial<Record<Format, Promise<Parse>>> = {};

/** Half of a surrogate pair, or a NUL, would make a sink or an embedder refuse the document. */
function clean(text: string): string {
  return text
    .replace(/[\p{Cs}\0]/gu, '')
    .normalize()
    .trimEnd();
}

function assemble(outline: Parsed, job: Job): Extraction {
  const blocks = outline.blocks
    .map((block) => ({ ...block, text: clean(block.text) }))
    .filter(({ text }) => text !== '');
  const text = blocks.map((block) => block.text).join('\n\n');
  if (text.length > job.maxCharacters) {
    throw new Refusal(
      `the text is too long: ${text.length} characters, and pipeline.parse.maxCharacters allows ${job.maxCharacters}`,
    );
  }
  const chunks = chunksOf(blocks, job.chunkSize);
  if (chunks.length > job.maxChunks) {
    throw new Refusal(
      `the text makes too many chunks: ${chunks.length}, and pipeline.chunk.maxCount allows ${job.maxChunks}`,
    );
  }
  // A sheet's name is a heading, but it does not name the workbook.
  const heading =
    outline.format === 'xlsx'
      ? undefined
      : blocks.find(({ level }, index) => level === 1 || (level && index === 0));
  const title = oneLine(clean(outline.title ?? '')) || oneLine(heading?.text ?? '');
  const { format, properties = {} } = outline;
  return { status: 'extracted', format, title, text, properties, chunks };
}

/** Parses and chunks. Throws only if a parser cannot be loaded, which is no fault of the document. */
export async function extract(job: Job): Promise<Extraction> {
  const format = formatOf(job.path, job.mediaType) ?? 'text';
  const parse = await (loaded[format] ??= LOADERS[format]());
  try {
    return assemble({ ...(await parse(job)), format }, job);
  } catch (error) {
    if (error instanceof Closed) return { status: 'failed', reason: error.message, closed: true };
    if (error instanceof Refusal) return { status: 'failed', reason: error.message };
    const cause = messageOf(error).slice(0, 300);
    return { status: 'failed', reason: `the ${format} file is corrupt: ${cause}` };
  }
}
