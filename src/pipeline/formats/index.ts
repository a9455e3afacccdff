// The parsers, one for each format. Each is loaded when the first file needs it.
import { type Format, formatOf, signatureOf } from '../../formats/index';
import { messageOf } from '../../model/errors';
import { Excess, type Outline, type Parsed, Refusal, Unavailable, Unsupported } from '../outline';
import type { Job, Parsing } from './job';
import { decode } from './decode';
import { detectFormat } from './detect';

const MAX_NESTING = 20;

type Parse = (job: Parsing) => Outline | Promise<Outline>;

const fromText =
  (parse: (text: string, job: Parsing) => Outline, markup = false): Parse =>
  (job) =>
    parse(decode(job, markup), job);

const workbook = async (): Promise<Parse> => (await import('./office/workbook.js')).parseWorkbook;
const open = async (): Promise<Parse> =>
  (await import('./office/open-document.js')).parseOpenDocument;

const LOADERS: Record<Format, () => Promise<Parse>> = {
  text: async () => fromText((await import('./text.js')).parseTextFile),
  markdown: async () => fromText((await import('./markdown.js')).parseMarkdown),
  asciidoc: async () => fromText((await import('./asciidoc.js')).parseAsciidoc),
  html: async () => fromText((await import('./html/index.js')).parseHtml, true),
  xml: async () => fromText((await import('./xml.js')).parseXml, true),
  json: async () => fromText((await import('./json.js')).parseJson),
  pdf: async () => (await import('./pdf/index.js')).parsePdf,
  image: async () => (await import('./pdf/image.js')).parseImage,
  docx: async () => (await import('./office/docx.js')).parseDocx,
  pptx: async () => (await import('./office/pptx.js')).parsePptx,
  doc: async () => (await import('./office/doc.js')).parseDoc,
  ppt: async () => (await import('./office/ppt.js')).parsePpt,
  xlsx: workbook,
  xls: workbook,
  odt: open,
  ods: open,
  odp: open,
  rtf: async () => (await import('./office/rtf.js')).parseRtf,
  epub: async () => (await import('./epub.js')).parseEpub,
  eml: async () => (await import('./mail/eml.js')).parseEml,
  msg: async () => (await import('./mail/msg.js')).parseMsg,
};

async function parseAt(job: Job, depth: number, unpacked: { bytes: number }): Promise<Parsed> {
  const parsing: Parsing = {
    ...job,
    unpacked,
    async embedded({ bytes, path, mediaType }) {
      if (depth === MAX_NESTING)
        throw new Excess(`the file nests attachments more than ${MAX_NESTING} deep`);
      if ((unpacked.bytes += bytes.length) > job.maxUnpacked) {
        throw new Excess(
          `its attachments unpack to more than pipeline.parse.maxUnpacked, ${job.maxUnpacked} bytes`,
        );
      }
      if (!formatOf(path, mediaType) && !signatureOf(bytes))
        throw new Unsupported('no parser takes it');
      return parseAt({ ...job, bytes, path, mediaType, bare: true }, depth + 1, unpacked);
    },
  };
  let format = formatOf(job.path, job.mediaType);
  try {
    format = await detectFormat(parsing);
    const parse = await LOADERS[format]().catch((error: unknown) => {
      throw new Unavailable(messageOf(error));
    });
    return { ...(await parse(parsing)), format };
  } catch (error) {
    if (error instanceof Refusal || error instanceof Unavailable) throw error;
    throw new Refusal(
      `the ${format ? `${format} ` : ''}file is corrupt: ${messageOf(error).slice(0, 300)}`,
    );
  }
}

/** Throws a `Refusal` for a fault of the file. */
export function parseFile(job: Job): Promise<Parsed> {
  return parseAt(job, 0, { bytes: 0 });
}
