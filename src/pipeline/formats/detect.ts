// Decides a file's format. The bytes count for more than the name and the media type.
import { type Format, formatOf, SIGNATURE_BYTES, signatureOf } from '../../formats/index';
import { Unsupported } from '../outline';
import type { Job } from './job';

/** Programs export pages, tables and mails under these names, because Office opens them anyway. */
const OFTEN_TEXT: Format[] = ['doc', 'xls', 'rtf', 'msg'];
const TEXTUAL: Format[] = ['markdown', 'asciidoc', 'html', 'json', 'eml'];
/** Text up to this size is not worth another process, and at its worst stalls this one briefly. */
const MAX_INLINE_BYTES = 32 * 1024;
const INLINE: Format[] = ['text', 'markdown', 'html', 'json'];
/** A few bytes of these can make a very large table. */
const SPANS = /(row|col)span/i;
const MAIL_HEADER = /^(mime-version|message-id|received|return-path|delivered-to):/im;

/** The format of a file without a signature. */
function textFormatOf({ bytes, path, mediaType }: Job): Format {
  const claimed = formatOf(path, mediaType);
  if (claimed && TEXTUAL.includes(claimed)) return claimed;
  const head = bytes.toString('utf8', 0, SIGNATURE_BYTES).trimStart();
  if (/^(<\?xml[^>]*>\s*)?<(!doctype html|html[\s>])/i.test(head)) return 'html';
  if (claimed && !OFTEN_TEXT.includes(claimed)) return claimed;
  if (/^<(table|head|body|meta|style)[\s>]/i.test(head)) return 'html';
  if (head.startsWith('<?xml')) return 'xml';
  if (/^[\w-]+:/.test(head) && MAIL_HEADER.test(head)) return 'eml';
  return 'text';
}

const ZIP_PARTS: [RegExp, Format][] = [
  [/^word\/document\d*\.xml$/, 'docx'],
  [/^xl\/workbook\.(xml|bin)$/, 'xlsx'],
  [/^ppt\/presentation\.xml$/, 'pptx'],
  [/^META-INF\/container\.xml$/, 'epub'],
];

async function zipFormatOf(job: Job): Promise<Format | undefined> {
  const archive = await (await import('./archive.js')).openArchive(job);
  const byPart = ZIP_PARTS.find(([part]) => archive.names.some((name) => part.test(name)));
  const declared = (await archive.bytes('mimetype'))
    ?.toString()
    .replace(/-(template|master)\s*$/, '');
  return byPart?.[1] ?? formatOf('', declared);
}

async function compoundFormatOf(job: Job): Promise<Format | undefined> {
  const stream = (await import('./office/compound.js')).openCompound(job.bytes);
  if (stream('WordDocument')) return 'doc';
  if (stream('Workbook') ?? stream('Book')) return 'xls';
  if (stream('PowerPoint Document')) return 'ppt';
  return stream('__properties_version1.0') ? 'msg' : undefined;
}

export async function detectFormat(job: Job): Promise<Format> {
  const signature = signatureOf(job.bytes);
  if (signature === undefined) return textFormatOf(job);
  if (signature !== 'zip' && signature !== 'compound') return signature;
  const format = await (signature === 'zip' ? zipFormatOf : compoundFormatOf)(job);
  if (format) return format;
  if (formatOf(job.path, job.mediaType)) throw new Error('it is an archive without a document');
  throw new Unsupported('the format is not supported: the file is an archive without a document');
}

/** Whether the worker may parse the document itself, outside the limits on time and memory. */
export function isInline(job: Job): boolean {
  if (signatureOf(job.bytes) === 'image') return job.ocr === 'off';
  return (
    job.bytes.length <= MAX_INLINE_BYTES &&
    signatureOf(job.bytes) === undefined &&
    INLINE.includes(textFormatOf(job)) &&
    !SPANS.test(job.bytes.toString('latin1'))
  );
}
