// Finds the formatting of a place in a Word 97 file, as far as it decides what is shown. The names
// in capitals are those of [MS-DOC].

const PAGE_BYTES = 512;
const MAX_STYLE_DEPTH = 20;
const SPRM = {
  deleted: 0x0800,
  hidden: 0x083c,
  characterStyle: 0x4a30,
  inTable: 0x2416,
  endsRow: 0x2417,
  outlineLevel: 0x2640,
  tableDefinition: 0xd608,
};
const OPERAND_BYTES = [1, 1, 2, 4, 2, 2, 0, 3];
const PARAGRAPH_STYLE = 1;
/** The styles with these numbers are always the headings. */
const LAST_HEADING_STYLE = 9;

type Modifiers = Map<number, number>;

interface Run {
  end: number;
  style: number;
  modifiers: Modifiers;
}

export interface Formatting {
  /** Of the character at this offset in the main stream. */
  isShown(offset: number): boolean;
  /** Of the paragraph whose mark is at this offset. */
  paragraph(offset: number): { level?: number; inTable: boolean; endsRow: boolean };
}

function modifiersOf(list: Buffer): Modifiers {
  const modifiers: Modifiers = new Map();
  for (let at = 0; at + 2 < list.length;) {
    const code = list.readUInt16LE(at);
    at += 2;
    const fixed = OPERAND_BYTES[code >> 13] as number;
    if (at + (fixed || 2) > list.length) break;
    if (fixed) modifiers.set(code, list.readUIntLE(at, fixed));
    at += fixed || 1 + (code === SPRM.tableDefinition ? list.readUInt16LE(at) : list.readUInt8(at));
  }
  return modifiers;
}

/** Follows a PlcBte to its pages of runs, and gives the run at an offset. */
function runsOf(
  main: Buffer,
  index: Buffer,
  ofParagraphs: boolean,
): (offset: number) => Run | undefined {
  const runs: Run[] = [];
  const pages = (index.length - 4) / 8;
  for (let number = 0; number < pages; number++) {
    const page = main.subarray(
      PAGE_BYTES * (index.readUInt32LE(4 * (pages + 1 + number)) & 0x3fffff),
    );
    const count = page.readUInt8(PAGE_BYTES - 1);
    for (let run = 0; run < count; run++) {
      let at = 2 * page.readUInt8(4 * (count + 1) + run * (ofParagraphs ? 13 : 1));
      let length = at === 0 ? 0 : page.readUInt8(at++);
      let style = 0;
      if (ofParagraphs && at > 0) {
        length = (length === 0 ? 2 * page.readUInt8(at++) : 2 * length - 1) - 2;
        style = page.readUInt16LE(at);
        at += 2;
      }
      runs.push({
        end: page.readUInt32LE(4 * (run + 1)),
        style,
        modifiers: modifiersOf(page.subarray(at, at + length)),
      });
    }
  }
  return (offset) => {
    let [low, high] = [0, runs.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((runs[middle] as Run).end <= offset) low = middle + 1;
      else high = middle;
    }
    return runs[low];
  };
}

/** The numbers of the styles in a STSH that hide their text. */
function hidingStyles(sheet: Buffer): Set<number> {
  const styles: { base: number; hides?: number }[] = [];
  let at = sheet.length > 0 ? 2 + sheet.readUInt16LE(0) : 0;
  while (at + 2 <= sheet.length) {
    const style = sheet.subarray(at + 2, at + 2 + sheet.readUInt16LE(at));
    at += 2 + style.length + (style.length % 2);
    if (style.length === 0) {
      styles.push({ base: -1 });
      continue;
    }
    const [kindAndBase, nameAt] = [style.readUInt16LE(2), sheet.readUInt16LE(4)];
    let own = nameAt + 4 + 2 * style.readUInt16LE(nameAt);
    if ((kindAndBase & 15) === PARAGRAPH_STYLE && own + 2 <= style.length)
      own += 2 + 2 * Math.ceil(style.readUInt16LE(own) / 2);
    const hides =
      (kindAndBase & 15) <= 2 ? modifiersOf(style.subarray(own + 2)).get(SPRM.hidden) : undefined;
    styles.push({ base: kindAndBase >> 4, hides });
  }
  function hides(number: number, depth = 0): boolean {
    const style = styles[number];
    if (!style || depth > MAX_STYLE_DEPTH) return false;
    return style.hides === undefined ? hides(style.base, depth + 1) : style.hides % 2 === 1;
  }
  return new Set([...styles.keys()].filter((number) => hides(number)));
}

export function formattingOf(
  main: Buffer,
  tables: Record<'styles' | 'characters' | 'paragraphs', Buffer>,
): Formatting {
  const characterAt = runsOf(main, tables.characters, false);
  const paragraphAt = runsOf(main, tables.paragraphs, true);
  const hiding = hidingStyles(tables.styles);
  return {
    isShown(offset) {
      const own = characterAt(offset)?.modifiers;
      if ((own?.get(SPRM.deleted) ?? 0) % 2 === 1) return false;
      const byStyle =
        hiding.size > 0 &&
        (hiding.has(own?.get(SPRM.characterStyle) ?? -1) ||
          hiding.has(paragraphAt(offset)?.style ?? -1));
      // 0 and 1 are off and on; 0x80 is as the style has it, and 0x81 the opposite.
      const toggle = own?.get(SPRM.hidden) ?? 0x80;
      return toggle < 0x80 ? toggle === 0 : byStyle === (toggle === 0x81);
    },
    paragraph(offset) {
      const { style = 0, modifiers } = paragraphAt(offset) ?? {};
      const level =
        style > 0 && style <= LAST_HEADING_STYLE
          ? style
          : (modifiers?.get(SPRM.outlineLevel) ?? 9) + 1;
      return {
        level: level <= LAST_HEADING_STYLE ? level : undefined,
        inTable: modifiers?.get(SPRM.inTable) === 1,
        endsRow: modifiers?.get(SPRM.endsRow) === 1,
      };
    },
  };
}
