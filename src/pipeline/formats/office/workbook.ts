// Excel's formats, old and new.
import {
  type CellObject,
  CFB,
  read,
  set_cptable,
  utils,
  type WorkBook,
  type WorkSheet,
} from '@e965/xlsx';
import { signatureOf } from '../../../formats/index';
import { encrypted, type Outline, timeOf } from '../../outline';
import { type Archive, openArchive } from '../archive';
import { decodeCodePage } from '../decode';
import type { Parsing } from '../job';
import { sheetOf } from '../tables';
import { all, attribute } from '../xml-tree';
import { shapesOf, textOfShape } from './drawing';
import { corePropertiesOf, relationsOf } from './package';

const WORKBOOK = 'xl/workbook.xml';
const TYPES = '[Content_Types].xml';
const CONTENT_TYPE = 'application/vnd.openxmlformats-officedocument.spreadsheetml';

/** Excel keeps 15 digits; the stored ones beyond them are rounding noise. */
const DIGITS = 15;
/** In a wider sheet, empty cells do not keep their place. */
const MAX_ALIGNED_COLUMNS = 256;

set_cptable({
  utils: {
    decode: (page: number, bytes: number[] | string) =>
      decodeCodePage(
        typeof bytes === 'string' ? Buffer.from(bytes, 'latin1') : Buffer.from(bytes),
        page,
      ),
  },
});

/** As shown, but a number without a format keeps the digits that a narrow column would round. */
function cellText({ t: type, v: value, w: shown, z: format = 'General' }: CellObject): string {
  if (type === 'n' && (format === 'General' || shown === undefined))
    return String(Number((value as number).toPrecision(DIGITS)));
  return (shown ?? String(value ?? '')).trim();
}

/** Goes by the cells that exist, so that a stray one far from the rest costs nothing. */
function rowsOf(sheet: WorkSheet): string[][] {
  const cells = Object.entries(sheet)
    .filter(([address]) => !address.startsWith('!'))
    .map(([address, cell]) => ({
      ...utils.decode_cell(address),
      text: cellText(cell as CellObject),
    }))
    .filter(({ text }) => text !== '')
    .sort((a, b) => a.r - b.r || a.c - b.c);
  const used = [...new Set(cells.map(({ c }) => c))].sort((a, b) => a - b);
  const places = new Map(
    used.length > MAX_ALIGNED_COLUMNS ? [] : used.map((column, place) => [column, place]),
  );
  const rows = new Map<number, string[]>();
  for (const { r, c, text } of cells) {
    const row = rows.get(r) ?? [];
    rows.set(r, row);
    row[places.get(c) ?? row.length] = text;
  }
  return [...rows.values()];
}

/** For each sheet in order, the text boxes that lie on it. */
async function textBoxesOf(archive: Archive): Promise<string[][]> {
  const parts = await relationsOf(archive, WORKBOOK);
  const boxes: string[][] = [];
  for (const sheet of all(await archive.xml(WORKBOOK), 'sheet')) {
    const part = parts.find(({ id }) => id === attribute(sheet, 'id'))?.part ?? '';
    const drawing = (await relationsOf(archive, part)).find(({ type }) =>
      type.endsWith('/drawing'),
    );
    boxes.push(shapesOf(await archive.xml(drawing?.part ?? ''), 'sp').map(textOfShape));
  }
  return boxes;
}

/** The library finds strings and styles by their content types, which some small writers leave out. */
async function withPartsDeclared(bytes: Buffer, archive: Archive): Promise<Buffer> {
  if (!archive.names.includes(WORKBOOK) || (await archive.bytes(TYPES))?.includes('spreadsheetml'))
    return bytes;
  const parts = [{ part: WORKBOOK, type: 'sheet.main' }, ...(await relationsOf(archive, WORKBOOK))];
  const types = parts.map(
    ({ part, type }) =>
      `<Override PartName="/${part}" ContentType="${CONTENT_TYPE}.${type.split('/').at(-1)}+xml"/>`,
  );
  const declared = `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">${types.join('')}</Types>`;
  const zip = CFB as {
    parse(bytes: Buffer, how: object): object;
    find(zip: object, name: string): object | null;
    write(zip: object, how: object): Buffer;
  };
  const container = zip.parse(bytes, {});
  Object.assign(zip.find(container, TYPES) ?? {}, {
    content: Buffer.from(declared),
    size: Buffer.byteLength(declared),
  });
  return zip.write(container, { type: 'buffer', fileType: 'zip' });
}

export async function parseWorkbook(job: Parsing): Promise<Outline> {
  // The library would take any other bytes for a table of comma-separated values.
  const archive = signatureOf(job.bytes) === 'compound' ? null : await openArchive(job);
  const [core, boxes] = archive
    ? [await corePropertiesOf(archive), await textBoxesOf(archive)]
    : [];
  let book: WorkBook;
  try {
    book = read(archive ? await withPartsDeclared(job.bytes, archive) : job.bytes, {
      cellNF: true,
      cellFormula: false,
      cellHTML: false,
      dateNF: 'yyyy-mm-dd',
    });
  } catch (error) {
    throw /password|encrypt/i.test(String(error)) ? encrypted() : error;
  }
  const blocks = book.SheetNames.flatMap((name, index) => {
    if (book.Workbook?.Sheets?.[index]?.Hidden) return [];
    const sheet = book.Sheets[name];
    if (!sheet) throw new Error(`the sheet ${name} cannot be read`);
    const page = index + 1;
    const notes = (boxes?.[index] ?? []).map((text) => ({ text, page }));
    return sheet['!type'] === 'chart' ? [] : [...sheetOf(name, page, rowsOf(sheet)), ...notes];
  });
  const { Title, Author, CreatedDate, ModifiedDate } = book.Props ?? {};
  const own = core?.properties ?? {
    author: Author,
    created: timeOf(CreatedDate),
    modified: timeOf(ModifiedDate),
  };
  return {
    title: core?.title ?? Title,
    blocks,
    properties: { ...own, pages: book.SheetNames.length },
  };
}
