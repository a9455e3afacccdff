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
