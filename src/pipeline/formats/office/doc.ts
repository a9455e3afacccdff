// Word 97 to 2003, as [MS-DOC] lays it out. The libraries for it give hidden text as if it were shown.
import { encrypted, type Outline, Refusal } from '../../outline';
import { decodeCodePage } from '../decode';
import type { Job } from '../job';
import { openCompound, SUMMARY, summaryOf } from './compound';
import { formattingOf } from './doc-formatting';
import { startFlow } from './flow';

/** Offsets in the header of the main stream. */
const FIB = {
  version: 2,
  flags: 0x0a,
  lengths: 0x4c,
  styles: 0xa2,
  characters: 0xfa,
  paragraphs: 0x102,
  pieces: 0x1a2,
};
const [ENCRYPTED, SECOND_TABLE] = [0x100, 0x200];
const WORD_97 = 0xc0;
const COMPRESSED = 0x40000000;
/** The stories in their order: body, footnotes, page headers, macros, comments, endnotes, text boxes. */
const STORY_IS_CONTENT = [true, true, false, false, false, true, true];
const [FIELD_START, FIELD_RESULT, FIELD_END, CELL_END] = ['\x13', '\x14', '\x15', '\x07'];
const SPECIAL: Record<string, string> = { '\t': '\t', '\v': '\n', '\x0e': '\n', '\x1e': '-' };

/** Each character, in the order of the text, with its offset in the main stream. */
function* charactersOf(main: Buffer, clx: Buffer): Generator<[string, number]> {
  let at = 0;
  while (clx[at] === 1) at += 3 + clx.readUInt16LE(at + 1);
  const count = (clx.readUInt32LE(at + 1) - 4) / 12;
  const table = clx.subarray(at + 5);
  for (let piece = 0; piece < count; piece++) {
    const length = table.readUInt32LE(4 * piece + 4) - table.readUInt32LE(4 * piece);
    const place = table.readUInt32LE(4 * (count + 1) + 8 * piece + 2);
    const [start, width] = place & COMPRESSED ? [(place ^ COMPRESSED) / 2, 1] : [place, 2];
    if (start + length * width > main.length) throw new Error('its text is cut short');
    const bytes = main.subarray(start, start + length * width);
    const text = width === 1 ? decodeCodePage(bytes) : bytes.toString('utf16le');
    for (let index = 0; index < length; index++)
      yield [text[index] as string, start + index * width];
  }
}

export function parseDoc({ bytes }: Job): Outline {
  const stream = openCompound(bytes);
  const main = stream('WordDocument') as Buffer;
  const flags = main.readUInt16LE(FIB.flags);
  if (flags & ENCRYPTED) throw encrypted();
  if (main.readUInt16LE(FIB.version) < WORD_97)
    throw new Refusal('the file is from Word 95 or earlier; save it in a newer format');
  const table = stream(flags & SECOND_TABLE ? '1Table' : '0Table');
  if (!table) throw new Error('its table stream is missing');
  const part = (at: number): Buffer =>
    table.subarray(main.readUInt32LE(at)).subarray(0, main.readUInt32LE(at + 4));
  const formatting = formattingOf(main, {
    styles: part(FIB.styles),
    characters: part(FIB.characters),
    paragraphs: part(FIB.paragraphs),
  });

  const flow = startFlow();
  /** For each open field, whether its result has begun. Before that comes its code. */
  const fields: boolean[] = [];
  let [story, left] = [-1, 0];
  for (const [character, offset] of charactersOf(main, part(FIB.pieces))) {
    while (left === 0 && story < STORY_IS_CONTENT.length)
      left = main.readUInt32LE(FIB.lengths + 4 * ++story);
    left--;
    if (!STORY_IS_CONTENT[story]) continue;
    if (character === FIELD_START) fields.push(false);
    else if (character === FIELD_RESULT) fields.splice(-1, 1, true);
    else if (character === FIELD_END) fields.pop();
    else if (character === '\r' || character === '\f')
      flow.endParagraph(formatting.paragraph(offset));
    else if (character === CELL_END)
      (formatting.paragraph(offset).endsRow ? flow.endRow : flow.endCell)();
    else if (!fields.includes(false) && formatting.isShown(offset))
      flow.add(character < ' ' ? (SPECIAL[character] ?? '') : character);
  }
  return { ...summaryOf(stream(SUMMARY)), blocks: flow.finish() };
}
