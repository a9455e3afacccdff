// Writes the binary formats, so that no sample file has to be kept.
import { strToU8, zipSync } from 'fflate';
import { PDFDocument, PDFHexString, StandardFonts } from 'pdf-lib';

const SCHEMAS = 'http://schemas.openxmlformats.org';
const RELATIONS = `${SCHEMAS}/officeDocument/2006/relationships`;

export function zip(parts: Record<string, string | Uint8Array>, level: 0 | 1 = 1): Buffer {
  const entries = Object.entries(parts).map(([name, data]) => [
    name,
    typeof data === 'string' ? strToU8(data) : data,
  ]);
  return Buffer.from(zipSync(Object.fromEntries(entries), { level }));
}

function relations(targets: [type: string, target: string][]): string {
  const lines = targets.map(
    ([type, target], n) =>
      `<Relationship Id="rId${n + 1}" Type="${RELATIONS}/${type}" Target="${target}"/>`,
  );
  return `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${lines.join('')}</Relationships>`;
}

function envelope(main: string, title = ''): Record<string, string> {
  return {
    '[Content_Types].xml': `<Types xmlns="${SCHEMAS}/package/2006/content-types"/>`,
    '_rels/.rels': relations([['officeDocument', main]]),
    'docProps/core.xml': `<coreProperties xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>${title}</dc:title></coreProperties>`,
  };
}

export const word = {
  paragraph: (text: string, style = 'Normal') =>
    `<w:p><w:pPr><w:pStyle w:val="${style}"/></w:pPr><w:r><w:t>${text}</w:t></w:r></w:p>`,
  table: (rows: string[][]): string =>
    `<w:tbl>${rows.map((row) => `<w:tr>${row.map((cell) => `<w:tc>${word.paragraph(cell)}</w:tc>`).join('')}</w:tr>`).join('')}</w:tbl>`,
};

export function docxParts(body: string[], title?: string): Record<string, string> {
  return {
    ...envelope('word/document.xml', title),
    'word/document.xml': `<w:document xmlns:w="${SCHEMAS}/wordprocessingml/2006/main"><w:body>${body.join('')}</w:body></w:document>`,
  };
}

export const docx = (body: string[], title?: string) => zip(docxParts(body, title));

/** `serial` is a date as Excel stores it; `xml` is a cell's whole content. */
type Cell = string | number | null | { serial: number } | { type: string; xml: string };

export function xlsx(
  sheets: Record<string, Cell[][] | 'chart'>,
  states: Record<string, string> = {},
): Buffer {
  const strings: string[] = [];
  const cellOf = (cell: Cell, at: string): string => {
    if (cell === null) return '';
    if (typeof cell === 'number') return `<c r="${at}"><v>${cell}</v></c>`;
    if (typeof cell === 'string') return `<c r="${at}" t="s"><v>${strings.push(cell) - 1}</v></c>`;
    if ('serial' in cell) return `<c r="${at}" s="1"><v>${cell.serial}</v></c>`;
    return `<c r="${at}" t="${cell.type}">${cell.xml}</c>`;
  };
  const rowOf = (row: Cell[], n: number): string =>
    `<row r="${n + 1}">${row.map((cell, column) => cellOf(cell, `${'ABCDEFGH'[column]}${n + 1}`)).join('')}</row>`;
  const main = `xmlns="${SCHEMAS}/spreadsheetml/2006/main"`;
  const names = Object.keys(sheets);
  const worksheets = Object.values(sheets).map((rows, n) => [
    `xl/worksheets/sheet${n}.xml`,
    rows === 'chart'
      ? `<chartsheet ${main}/>`
      : `<worksheet ${main}><sheetData>${rows.map(rowOf).join('')}</sheetData></worksheet>`,
  ]);
  return zip({
    ...envelope('xl/workbook.xml'),
    ...Object.fromEntries(worksheets),
    'xl/workbook.xml': `<workbook ${main} xmlns:r="${RELATIONS}"><sheets>${names.map((name, n) => `<sheet name="${name}" state="${states[name] ?? 'visible'}" sheetId="${n + 1}" r:id="rId${n + 1}"/>`).join('')}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': relations([
      ...names.map((name, n): [string, string] => [
        sheets[name] === 'chart' ? 'chartsheet' : 'worksheet',
        `worksheets/sheet${n}.xml`,
      ]),
      ['sharedStrings', 'sharedStrings.xml'],
      ['styles', 'styles.xml'],
    ]),
    'xl/sharedStrings.xml': `<sst ${main}>${strings.map((text) => `<si><t>${text}</t></si>`).join('')}</sst>`,
    'xl/styles.xml': `<styleSheet ${main}><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>`,
  });
}

export function pptx(
  slides: { title: string; body: string[]; notes?: string; hidden?: boolean }[],
): Buffer {
  const spaces = `xmlns:p="${SCHEMAS}/presentationml/2006/main" xmlns:a="${SCHEMAS}/drawingml/2006/main" xmlns:r="${RELATIONS}"`;
  const shape = (role: string, lines: string[]) =>
    `<p:sp><p:nvSpPr><p:nvPr><p:ph type="${role}"/></p:nvPr></p:nvSpPr><p:txBody>${lines.map((line) => `<a:p><a:r><a:t>${line}</a:t></a:r></a:p>`).join('')}</p:txBody></p:sp>`;
  const page = (root: string, shapes: string) =>
    `<p:${root} ${spaces}><p:cSld><p:spTree>${shapes}</p:spTree></p:cSld></p:${root}>`;
  // Parts keep their names when slides are reordered, so these run against the order of showing.
  const nameOf = (n: number) => `slide${slides.length - n}.xml`;
  const parts: Record<string, string> = {
    ...envelope('ppt/presentation.xml', 'PowerPoint Presentation'),
    'ppt/presentation.xml': `<p:presentation ${spaces}><p:sldIdLst>${slides.map((_, n) => `<p:sldId id="${256 + n}" r:id="rId${n + 1}"/>`).join('')}</p:sldIdLst></p:presentation>`,
    'ppt/_rels/presentation.xml.rels': relations(
      slides.map((_, n) => ['slide', `slides/${nameOf(n)}`]),
    ),
  };
  slides.forEach(({ title, body, notes }, n) => {
    const shapes = shape('body', body) + shape('title', [title]) + shape('sldNum', [`${n + 1}`]);
    parts[`ppt/slides/${nameOf(n)}`] = page('sld', shapes);
    if (notes === undefined) return;
    parts[`ppt/notesSlides/${nameOf(n)}`] = page('notes', shape('body', [notes]));
    parts[`ppt/slides/_rels/${nameOf(n)}.rels`] = relations([
      ['notesSlide', `../notesSlides/${nameOf(n)}`],
    ]);
  });
  for (const [name, xml] of Object.entries(parts)) {
    const hidden = slides.some((slide) => slide.hidden && String(xml).includes(slide.title));
    if (hidden) parts[name] = String(xml).replace('<p:sld ', '<p:sld show="0" ');
  }
  return zip(parts);
}

/** Each page is a list of paragraphs. One that starts with `# ` is set in larger type. */
export async function pdf(pages: string[][], options: { title?: string; locked?: boolean } = {}) {
  const document = await PDFDocument.create();
  const font = await document.embedFont(StandardFonts.Helvetica);
  if (options.title) document.setTitle(options.title);
  for (const paragraphs of pages) {
    const page = document.addPage();
    let y = 780;
    for (const paragraph of paragraphs) {
      const size = paragraph.startsWith('# ') ? 20 : 11;
      page.drawText(paragraph.replace(/^# /, ''), { x: 50, y, size, font, lineHeight: 14 });
      y -= 14 * paragraph.split('\n').length + 20;
    }
  }
  if (options.locked) {
    // No password gives these check values, which is all that a reader can tell from outside.
    const check = PDFHexString.of('5a'.repeat(32));
    const { context } = document;
    context.trailerInfo.ID = context.obj([check, check]);
    context.trailerInfo.Encrypt = context.register(
      context.obj({ Filter: 'Standard', V: 1, R: 2, P: -44, O: check, U: check }),
    );
  }
  return Buffer.from(await document.save({ useObjectStreams: false }));
}
