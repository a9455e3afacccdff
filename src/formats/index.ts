// Which formats Keelsync parses, and how a name, a media type or the first bytes tell them apart.
import { filetypemime } from 'magic-bytes.js';

export type Format = 'text' | 'markdown' | 'html' | 'pdf' | 'docx' | 'xlsx' | 'pptx';

const OFFICE = 'application/vnd.openxmlformats-officedocument';

const BY_EXTENSION = new Map<string, Format>([
  ['txt', 'text'],
  ['text', 'text'],
  ['csv', 'text'],
  ['tsv', 'text'],
  ['rst', 'text'],
  ['adoc', 'text'],
  ['md', 'markdown'],
  ['markdown', 'markdown'],
  ['mdx', 'markdown'],
  ['html', 'html'],
  ['htm', 'html'],
  ['xhtml', 'html'],
  ['pdf', 'pdf'],
  ['docx', 'docx'],
  ['xlsx', 'xlsx'],
  ['pptx', 'pptx'],
]);

const BY_MEDIA_TYPE = new Map<string, Format>([
  ['text/plain', 'text'],
  ['text/csv', 'text'],
  ['text/tab-separated-values', 'text'],
  ['text/markdown', 'markdown'],
  ['text/x-markdown', 'markdown'],
  ['text/html', 'html'],
  ['application/xhtml+xml', 'html'],
  ['application/pdf', 'pdf'],
  [`${OFFICE}.wordprocessingml.document`, 'docx'],
  [`${OFFICE}.spreadsheetml.sheet`, 'xlsx'],
  [`${OFFICE}.presentationml.presentation`, 'pptx'],
]);

/** The format that the pipeline would parse. A media type that names none leaves it to the path. */
export function formatOf(path: string, mediaType?: string): Format | undefined {
  const declared =
    mediaType && BY_MEDIA_TYPE.get(mediaType.replace(/;.*/s, '').trim().toLowerCase());
  if (declared) return declared;
  const dot = path.lastIndexOf('.');
  return dot < 0 ? undefined : BY_EXTENSION.get(path.slice(dot + 1).toLowerCase());
}

/** A container's format shows only in its parts, which the parser reads. */
export type Signature = 'pdf' | 'zip';

const BY_SIGNATURE = new Map<string, Signature>([
  ['application/pdf', 'pdf'],
  ['application/zip', 'zip'],
]);

/** How many of a file's first bytes `signatureOf` needs. */
export const SIGNATURE_BYTES = 1024;

/** What the first bytes show the file to be, whatever its name says. Text has no signature. */
export function signatureOf(bytes: Uint8Array): Signature | undefined {
  const types = filetypemime(bytes.subarray(0, SIGNATURE_BYTES));
  return types.map((type) => BY_SIGNATURE.get(type)).find(Boolean);
}
