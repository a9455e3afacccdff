// Cuts a section's text into chunks that are nearly full. Each cut is chosen by the text around it,
// so that an edit moves only the cuts nearby. Any change here embeds most documents again.
import type { Block } from './outline';

/** What a cut costs at each kind of place. An empty chunk would cost `SLACK`. */
const COST = {
  block: 0,
  line: 0.15,
  sentence: 0.3,
  wrap: 1,
  word: 2,
  character: 3,
  introduction: 0.5,
  heading: 4,
};
const SLACK = 2;
/** How much a hash of the text adds to a cut's cost. It makes some places better from wherever one comes. */
const SCATTER = 0.3;
/** An edit moves no cut outside a stretch of at most this many full chunks. */
const STRETCH = 12;
const PLACES_IN_A_CHUNK = 20;
const GAP = '\n\n';

/** Text that is not cut, with the space behind it. */
interface Piece {
  text: string;
  /** Of a cut before it. */
  cost: number;
  /** What a chunk that starts here repeats: the header of its table. */
  header: string;
  block: Block;
}

/** FNV-1a with a final mix, as a share of 1. */
function scatter(text: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) {
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  }
  hash = Math.imul(hash ^ (hash >>> 15), 0x85ebca6b);
  return ((hash ^ (hash >>> 13)) >>> 0) / 2 ** 32;
}

function costAfter(before: string, next: string, isRow: boolean): number {
  if (before.endsWith('\n'))
    return isRow || /[.!?:]\s$/.test(before.slice(-2)) || !/^\s*\p{Ll}/u.test(next)
      ? COST.line
      : COST.wrap;
  if (/([.!?]["'”’)\]]?\s|[。！？])$/.test(before.slice(-3))) return COST.sentence;
  return /\s/.test(before.at(-1) as string) ? COST.word : COST.character;
}

function piecesOf(block: Block, before: Block | undefined, size: number): Piece[] {
  const isTable = block.headerRows !== undefined;
  const top = isTable ? `${block.text.split('\n', block.headerRows).join('\n')}\n` : '';
  const header = top.trim() !== '' && top.length <= size / 2 ? top : '';
  const room = size - header.length - GAP.length;
  const finer = (texts: string[], breaks: RegExp): string[] =>
    texts.flatMap((text) => (text.length > room ? text.split(breaks) : text));
  const sentences = block.text.split(isTable ? /(?<=\n)/ : /(?<=\n|[.!?]["'”’)\]]? |[。！？])/);
  const texts = finer(finer(sentences, /(?<=\s)/), /(?:)/u);
  let offset = 0;
  return texts.map((text, index) => {
    let cost = before?.level
      ? COST.heading
      : before?.text.endsWith(':')
        ? COST.introduction
        : COST.block;
    if (index > 0)
      cost =
        offset <= header.length
          ? COST.heading
          : costAfter(texts[index - 1] as string, text, isTable);
    const repeats = offset >= header.length ? header : '';
    offset += text.length;
    return {
      text: index === texts.length - 1 ? text + GAP : text,
      cost: cost + SCATTER * scatter(text),
      header: repeats,
      block,
    };
  });
}

/** Joins neighbours up to a length. What is longer is cut at its cheapest place, again and again. */
function grouped(pieces: Piece[], limit: number): Piece[][] {
  const offsets = [0];
  for (const { text } of pieces) offsets.push((offsets.at(-1) as number) + text.length);
  const groups: Piece[][] = [];
  const open: [number, number][] = [[0, pieces.length]];
  for (let stretch = open.pop(); stretch; stretch = open.pop()) {
    const [from, to] = stretch;
    if ((offsets[to] as number) - (offsets[from] as number) <= limit || to - from === 1) {
      groups.push(pieces.slice(from, to));
      continue;
    }
    let cut = from + 1;
    for (let index = cut + 1; index < to; index++) {
      const order = (pieces[index] as Piece).cost - (pieces[cut] as Piece).cost;
      // Among equal places, the one nearest the middle keeps the groups full.
      if (order < 0 || (order === 0 && index <= (from + to) / 2)) cut = index;
    }
    open.push([cut, to], [from, cut]);
  }
  return groups;
}

const joined = (pieces: Piece[]): Piece => ({
  ...(pieces[0] as Piece),
  text: pieces.map(({ text }) => text).join(''),
});

/** The cuts for which unused room and bad places cost least together. */
function cheapestCuts(pieces: Piece[], size: number): Piece[] {
  const best = [{ total: 0, from: 0 }];
  for (let to = 1; to <= pieces.length; to++) {
    const { text: last } = pieces[to - 1] as Piece;
    let choice = { total: Infinity, from: to - 1 };
    for (
      let from = to - 1, length = last.trimEnd().length - last.length;
      from >= 0 && length <= size;
      from--
    ) {
      const { text, header, cost } = pieces[from] as Piece;
      length += text.length;
      const unused = 1 - (length + header.length) / size;
      const total = (best[from] as typeof choice).total + cost + SLACK * unused ** 2;
      if (unused >= 0 && total < choice.total) choice = { total, from };
    }
    best.push(choice);
  }
  const chunks: Piece[] = [];
  for (let to = pieces.length; to > 0;) {
    const { from } = best[to] as { from: number };
    chunks.push(joined(pieces.slice(from, to)));
    to = from;
  }
  return chunks.reverse();
}

/** Texts of at most `size` characters, each with the block in which it starts. */
export function split(blocks: Block[], size: number): { text: string; block: Block }[] {
  const pieces = blocks.flatMap((block, index) => piecesOf(block, blocks[index - 1], size));
  const places = grouped(pieces, size / PLACES_IN_A_CHUNK).map(joined);
  return grouped(places, STRETCH * size)
    .flatMap((stretch) => cheapestCuts(stretch, size))
    .filter(({ text }) => text.trim() !== '')
    .map(({ header, text, block }) => ({
      text: header + text.replace(/^\n+/, '').trimEnd(),
      block,
    }));
}
