// Rich Text Format.
import type { Outline } from '../../outline';
import { decodeCodePage } from '../decode';
import { startFlow } from './flow';

/** A control word with its number, an escaped byte, a control symbol, a brace, or plain text. */
const TOKEN = /\\([a-zA-Z]+)(-?\d+)? ?|\\'([0-9a-fA-F]{2})|\\([^])|([{}])|([^\\{}\r\n]+)|[\r\n]+/y;
/** Groups whose text is not the document's. A group that starts with `\*` is another. */
const ASIDE =
  /^(fonttbl|colortbl|stylesheet|info|title|author|pict|header[lrf]?|footer[lrf]?|fldinst|objdata|annotation|nonshppict|sn|sv|xe|tc|revtbl)$/;
/** Groups that are content although they lie within one that is not. */
const CONTENT = /^(shptxt|footnote)$/;
const CHARACTERS = new Map(
  Object.entries({
    line: '\n',
    tab: '\t',
    emdash: '—',
    endash: '–',
    bullet: '•',
    lquote: '‘',
    rquote: '’',
    ldblquote: '“',
    rdblquote: '”',
    emspace: ' ',
    enspace: ' ',
    nestcell: ' ',
    '~': ' ',
    _: '-',
    '\\': '\\',
    '{': '{',
    '}': '}',
  }),
);
/** The code pages of the character sets that a font may name. */
const CODE_PAGES: Record<number, number> = {
  77: 10000,
  128: 932,
  129: 949,
  134: 936,
  136: 950,
  161: 1253,
  162: 1254,
  163: 1258,
  177: 1255,
  178: 1256,
  186: 1257,
  204: 1251,
  222: 874,
  238: 1250,
};

interface Group {
  /** The destination, unless it is the document's text. */
  aside: string | null;
  /** True within a page header or a comment, where not even a text box is content. */
  barred: boolean;
  hidden: boolean;
  deleted: boolean;
  font?: number;
  style?: number;
  level?: number;
  inTable: boolean;
  /** How many characters follow a Unicode one for readers that cannot show it. */
  fallbacks: number;
}

export function parseRtf({ bytes }: { bytes: Buffer }): Outline {
  const source = bytes.toString('latin1');
  if (!source.startsWith('{\\rtf')) throw new Error('it does not start as RTF does');
  const flow = startFlow();
  const [fonts, styles, said] = [
    new Map<number | undefined, number | undefined>(),
    new Map<number | undefined, Group>(),
    { title: '', author: '' },
  ];
  const stack: Group[] = [];
  let group: Group = {
    aside: null,
    barred: false,
    hidden: false,
    deleted: false,
    inTable: false,
    fallbacks: 1,
  };
  let [pending, toSkip] = ['', 0];
  let codePage: number | undefined;
  let defaultFont: number | undefined;

  function write(text: string): void {
    if (group.aside === 'title' || group.aside === 'author') said[group.aside] += text;
    else if (group.aside === 'stylesheet' && group.style !== undefined) {
      const heading = /^\s*heading (\d)/i.exec(text)?.[1];
      styles.set(group.style, { ...group, level: heading ? Number(heading) : group.level });
    } else if (!group.aside && !group.hidden && !group.deleted) flow.add(text);
  }

  /** Bytes wait for their neighbours, since some code pages take two for a character. */
  function flush(): void {
    if (pending !== '')
      write(
        decodeCodePage(
          Buffer.from(pending, 'latin1'),
          fonts.get(group.font ?? defaultFont) ?? codePage,
        ),
      );
    pending = '';
  }

  function obey(word: string, value?: number): void {
    const character = CHARACTERS.get(word);
    if (character) return write(character);
    if (word === '*' || ASIDE.test(word)) {
      if (group.aside !== 'stylesheet') group.aside = word;
      group.barred ||= /^(header|footer|annotation)/.test(word);
    } else if (CONTENT.test(word) && !group.barred) {
      group.aside = null;
      write(' ');
    } else if (word === 'u') {
      write(String.fromCharCode((value ?? 0) & 0xffff));
      toSkip = group.fallbacks;
    } else if (word === 'uc') group.fallbacks = value ?? 1;
    else if (word === 'ansicpg') codePage = value;
    else if (word === 'deff') defaultFont = value;
    else if (word === 'f') group.font = value;
    else if (word === 'fcharset') fonts.set(group.font, CODE_PAGES[value ?? 0]);
    else if (word === 'v') group.hidden = value !== 0;
    else if (word === 'deleted') group.deleted = value !== 0;
    else if (word === 'plain')
      Object.assign(group, { hidden: false, deleted: false, font: undefined });
    else if (word === 'pard')
      Object.assign(group, { level: undefined, style: undefined, inTable: false });
    else if (word === 'intbl') group.inTable = true;
    else if (word === 's') Object.assign(group, { style: value, level: styles.get(value)?.level });
    else if (word === 'outlinelevel') group.level = (value ?? 9) < 9 ? (value ?? 0) + 1 : undefined;
    else if (group.aside) return;
    else if (/^(par|sect|page|\r|\n)$/.test(word)) flow.endParagraph(group);
    else if (word === 'cell') flow.endCell();
    else if (word === 'row') flow.endRow();
  }

  TOKEN.lastIndex = 0;
  do {
    const token = TOKEN.exec(source);
    if (!token) throw new Error('it is cut short');
    const [, word, digits, byte, symbol, brace, plain] = token;
    const text = byte ? String.fromCharCode(parseInt(byte, 16)) : plain;
    if (text !== undefined) {
      if (!group.aside || /^(title|author|stylesheet)$/.test(group.aside))
        pending += text.slice(toSkip);
      toSkip = Math.max(0, toSkip - text.length);
    } else if (word ?? symbol ?? brace) {
      flush();
      toSkip = 0;
      if (brace === '{') stack.push({ ...group });
      else if (brace === '}') group = stack.pop() as Group;
      else if (word === 'bin') TOKEN.lastIndex += Math.max(0, Number(digits ?? 0));
      else obey((word ?? symbol) as string, digits === undefined ? undefined : Number(digits));
    }
  } while (stack.length > 0);
  return { title: said.title, blocks: flow.finish(), properties: { author: said.author } };
}
