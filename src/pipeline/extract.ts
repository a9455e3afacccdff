// Parses a file and chunks its text. It runs in the worker or in a parser process.
import type { Format } from '../formats/index';
import { type Chunk, chunksOf } from './chunks';
import { parseFile } from './formats/index';
import type { Job } from './formats/job';
import { Closed, oneLine, type Parsed, type Properties, Refusal, Unsupported } from './outline';

export type Extraction =
  | {
      status: 'extracted';
      format: Format;
      title: string;
      text: string;
      properties: Properties;
      chunks: Chunk[];
    }
  | { status: 'failed'; reason: string; closed?: boolean; unsupported?: boolean };

/** A sheet's name is a heading, but it does not name the workbook. */
const WORKBOOKS: Format[] = ['xlsx', 'xls', 'ods'];
/** Nobody saves one of these to hold nothing, so without text it was not read as it is seen. */
const NEVER_EMPTY: Format[] = ['pdf', 'doc', 'docx', 'odt', 'rtf', 'epub', 'ppt', 'pptx', 'odp'];
const LONGEST_PROPERTY = 500;

/** Half of a surrogate pair, or a NUL, would make a sink or an embedder refuse the document. */
function clean(text: string): string {
  // A soft hyphen is not seen, and would split its word for a search.
  return text
    .replace(/[\p{Cs}\0\u00ad]/gu, '')
    .normalize()
    .trimEnd();
}

function known(properties: Properties): Properties {
  const tidy = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.length > 0 && value.map(tidy);
    if (typeof value === 'number') return value < 2 ** 31 && Math.max(0, Math.floor(value));
    return typeof value === 'string' && oneLine(clean(value.slice(0, LONGEST_PROPERTY)));
  };
  return Object.fromEntries(
    Object.entries(properties)
      .map(([name, value]) => [name, tidy(value)])
      .filter(([, value]) => value),
  ) as Properties;
}

function assemble({ format, properties = {}, ...outline }: Parsed, job: Job): Extraction {
  const blocks = outline.blocks
    .map((block) => ({
      ...block,
      text: clean(block.text),
      anchor: format === 'html' && block.anchor ? clean(block.anchor) : undefined,
    }))
    .filter(({ text }) => text !== '');
  const text = blocks.map((block) => block.text).join('\n\n');
  if (text === '' && NEVER_EMPTY.includes(format)) {
    throw new Closed(
      job.ocr === 'off'
        ? 'the file has no text; if it is a scan, set pipeline.parse.ocr: auto'
        : 'the file has no text, and OCR found none; if it is a scan, check pipeline.parse.languages',
    );
  }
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
  const heading = WORKBOOKS.includes(format)
    ? undefined
    : blocks.find(({ level }, index) => level === 1 || (level && index === 0));
  const title = oneLine(clean(outline.title ?? '')) || oneLine(heading?.text ?? '');
  return { status: 'extracted', format, title, text, properties: known(properties), chunks };
}

/** Throws only if a parser cannot be loaded, which is no fault of the document. */
export async function extract(job: Job): Promise<Extraction> {
  try {
    return assemble(await parseFile(job), job);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const failure = { status: 'failed', reason: error.message } as const;
    if (error instanceof Unsupported) return { ...failure, closed: true, unsupported: true };
    return error instanceof Closed ? { ...failure, closed: true } : failure;
  }
}
