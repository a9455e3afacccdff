// Turns a table of any format into a block.
import { type Block, oneLine } from '../outline';

const MAX_SPAN = 1000;
const MAX_HEADER_ROWS = 3;

export interface Cell {
  text: string;
  rows: number;
  columns: number;
}

/** A row as one line. Empty cells keep their place, so that columns can be told apart. */
function rowOf(cells: string[]): string {
  const texts = Array.from(cells, (text = '') => oneLine(text));
  return texts.slice(0, texts.findLastIndex(Boolean) + 1).join(' | ');
}

/** Unless the format marks its header rows, the first row is taken for the header. */
export function tableOf(rows: string[][], marked = 0): Block {
  const lines = rows.map(rowOf).filter(Boolean);
  return { text: lines.join('\n'), headerRows: Math.min(marked || 1, MAX_HEADER_ROWS) };
}

/** Puts each cell under its own header. One that spans rows is repeated in each, so that a row stands alone. */
export function gridOf(rows: Cell[][]): string[][] {
  const grid = rows.map((): string[] => []);
  rows.forEach((cells, top) => {
    let left = 0;
    for (const { text, rows: height, columns } of cells) {
      while (grid[top]?.[left] !== undefined) left++;
      const width = Math.min(columns, MAX_SPAN);
      for (const row of grid.slice(top, top + Math.min(height, MAX_SPAN))) {
        for (let step = 0; step < width; step++) row[left + step] = step === 0 ? text : '';
      }
      left += width;
    }
  });
  return grid;
}

/** A sheet under its name. Rows of a single cell at its top are its caption, not its header. */
export function sheetOf(name: string, page: number, rows: string[][]): Block[] {
  const filled = rows.filter((row) => row.some(Boolean));
  if (filled.length === 0) return [];
  const first = Math.max(
    0,
    filled.slice(0, 10).findIndex((row) => row.filter(Boolean).length > 1),
  );
  const captions = filled.slice(0, first).map((row) => ({ text: row.join('') }));
  return [{ text: name, level: 2 }, ...captions, tableOf(filled.slice(first))].map((block) => ({
    ...block,
    page,
  }));
}
