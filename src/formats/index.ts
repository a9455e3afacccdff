// Which formats Keelsync parses, and how a name, a media type or the first bytes tell them apart.
import { posix } from 'node:path';
import { filetypemime } from 'magic-bytes.js';

const OFFICE = 'application/vnd.openxmlformats-officedocument';
const OPEN = 'application/vnd.oasis.opendocument';

/** Each format's extensions and media types. */
const FORMATS = {
  text: ['txt text csv tsv rst', 'text/plain text/csv text/tab-separated-values'],
  markdown: ['md markdown mdx', 'text/markdown text/x-markdown'],
  asciidoc: ['adoc asciidoc', 'text/asciidoc'],
  html: ['html htm xhtml', 'text/html application/xhtml+xml'],
  xml: ['xml', 'application/xml text/xml'],
  json: ['json jsonl ndjson', 'application/json'],
  pdf: ['pdf', 'application/pdf'],
  image: [
    'png jpg jpeg tif tiff gif webp bmp',
    'image/png image/jpeg image/tiff image/gif image/webp image/bmp',
  ],
  docx: ['docx docm dotx', `${OFFICE}.wordprocessingml.document`],
  xlsx: [
    'xlsx xlsm xltx xlsb',
    `${OFFICE}.spreadsheetml.sheet application/vnd.ms-excel.sheet.macroenabled.12`,
  ],
  pptx: ['pptx pptm ppsx potx', `${OFFICE}.presentationml.presentation`],
  doc: ['doc', 'application/msword'],
  xls: ['xls', 'application/vnd.ms-excel'],
  ppt: ['ppt pps', 'application/vnd.ms-powerpoint'],
  odt: ['odt ott', `${OPEN}.text`],
  ods: ['ods ots', `${OPEN}.spreadsheet`],
  odp: ['odp otp odg', `${OPEN}.presentation ${OPEN}.graphics`],
  rtf: ['rtf', 'application/rtf text/rtf'],
  epub: ['epub', 'application/epub+zip'],
  eml: ['eml mht mhtml', 'message/rfc822'],
  msg: ['msg', 'application/vnd.ms-outlook'],
} as const;

export type Format = keyof typeof FORMATS;

const [BY_EXTENSION, BY_MEDIA_TYPE] = ([0, 1] as const).map(
  (column) =>
    new Map(
      Object.entries(FORMATS).flatMap(([format, row]) =>
        row[column].split(' ').map((name) => [name, format as Format] as const),
      ),
    ),
) as [Map<string, Format>, Map<string, Format>];

/** In lower case and without its dot. Empty for a name that has none. */
export function extensionOf(path: string): string {
  return posix.extname(path).slice(1).toLowerCase();
}

/** The format that a file claims to have. A media type that names none leaves it to the path. */
export function formatOf(path: string, mediaType = ''): Format | undefined {
  return (
    BY_MEDIA_TYPE.get(mediaType.replace(/;.*/s, '').trim().toLowerCase()) ??
    BY_EXTENSION.get(extensionOf(path))
  );
}

/** The format of a zip archive or of a compound file, as old Office writes, shows only in its parts. */
export type Signature = 'pdf' | 'rtf' | 'image' | 'zip' | 'compound';

/** How many of a file's first bytes `signatureOf` needs. */
export const SIGNATURE_BYTES = 1024;

const COMPOUND = Buffer.from('d0cf11e0a1b11ae1', 'hex').toString('latin1');

/** What the first bytes show the file to be, whatever its name says. Text has no signature. */
export function signatureOf(bytes: Uint8Array): Signature | undefined {
  const head = Buffer.from(bytes.subarray(0, SIGNATURE_BYTES));
  const start = head.toString('latin1');
  // Scripts that serve a download often print a byte-order mark or a blank line first.
  if (/^(\xef\xbb\xbf)?\s*%PDF-\d/.test(start)) return 'pdf';
  if (start.startsWith('{\\rtf')) return 'rtf';
  if (start.startsWith('PK\x03\x04')) return 'zip';
  if (start.startsWith(COMPOUND)) return 'compound';
  // A text may well begin with "BM", as a bitmap does.
  const isImage =
    head.includes(0) && filetypemime(head).some((type) => formatOf('', type) === 'image');
  return isImage ? 'image' : undefined;
}
