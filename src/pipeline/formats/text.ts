import { stripVTControlCharacters } from 'node:util';
import { extensionOf } from '../../formats/index';
import type { Block, Outline } from '../outline';
import type { Job } from './job';

/** No editor wraps lines this late, so a longer line is a paragraph by itself. */
const LONGEST_WRAPPED_LINE = 160;

export function parseText(text: string): Block[] {
  const blocks: Block[] = [];
  let lines: string[] = [];
  const flush = (): void => {
    if (lines.length > 0) blocks.push({ text: lines.join('\n') });
    lines = [];
  };
  for (const raw of stripVTControlCharacters(text).split('\n')) {
    const line = raw.trimEnd();
    if (line !== '') lines.push(line);
    if (line === '' || line.length > LONGEST_WRAPPED_LINE) flush();
  }
  flush();
  return blocks;
}

export function parseTextFile(text: string, { path, mediaType = '' }: Job): Outline {
  const blocks = parseText(text);
  const isTable =
    ['csv', 'tsv', 'xls'].includes(extensionOf(path)) || /csv|tab-separated/.test(mediaType);
  if (!isTable) return { blocks };
  // Excel may name the separator in a line of its own.
  const rows = blocks
    .map((block) => block.text)
    .join('\n')
    .replace(/^sep=.?\n/, '');
  return { blocks: [{ text: rows, headerRows: 1 }] };
}
