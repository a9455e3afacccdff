// Gathers blocks from a format that is one flow of text with marks at the ends of things.
import type { Block } from '../../outline';
import { tableOf } from '../tables';

export interface Flow {
  add(text: string): void;
  endParagraph(paragraph: { level?: number; inTable: boolean }): void;
  endCell(): void;
  endRow(): void;
  finish(): Block[];
}

export function startFlow(): Flow {
  const blocks: Block[] = [];
  let [text, cells, rows] = ['', [] as string[], [] as string[][]];
  const flow: Flow = {
    add: (more) => void (text += more),
    endParagraph({ level, inTable }) {
      if (inTable) return flow.add(' ');
      if (cells.length > 0) flow.endRow();
      if (rows.length > 0) blocks.push(tableOf(rows));
      blocks.push({ text: text.trim(), level });
      [text, rows] = ['', []];
    },
    endCell() {
      cells.push(text);
      text = '';
    },
    endRow() {
      rows.push(cells);
      cells = [];
    },
    finish() {
      flow.endParagraph({ inTable: false });
      return blocks;
    },
  };
  return flow;
}
