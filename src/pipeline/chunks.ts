// Gives a document its chunks, each with the place that a citation names.
import type { Block } from './outline';
import { split } from './split';

export interface Chunk {
  text: string;
  /** The nearest heading above the chunk. */
  heading: string | null;
  /** All the headings above it, outermost first. */
  headings: string[];
  position: number;
  page?: number;
  anchor?: string;
}

const LONGEST_HEADING = 300;

interface Section {
  path: Block[];
  blocks: Block[];
}

/** A heading or a new page starts a section, so that all of a chunk lies where its citation points. */
function sectionsOf(blocks: Block[]): Section[] {
  const sections: Section[] = [];
  for (const given of blocks) {
    const block = given.text.length > LONGEST_HEADING ? { ...given, level: undefined } : given;
    let section = sections.at(-1);
    const last = section?.blocks.at(-1);
    if (
      !section ||
      last?.page !== block.page ||
      (block.level && block.level <= (last?.level ?? Infinity))
    ) {
      sections.push((section = { path: section?.path ?? [], blocks: [] }));
    }
    section.blocks.push(block);
    const { level } = block;
    if (level)
      section.path = [...section.path.filter((above) => (above.level as number) < level), block];
  }
  return sections;
}

export function chunksOf(blocks: Block[], size: number): Chunk[] {
  return sectionsOf(blocks)
    .flatMap(({ path, blocks: own }) => {
      const headings = path.map(({ text }) => text);
      return split(own, size).map(({ text, block }) => {
        const { anchor } = block.level ? (path.at(-1) as Block) : block;
        return { text, heading: headings.at(-1) ?? null, headings, page: block.page, anchor };
      });
    })
    .map((chunk, position) => ({ ...chunk, position }));
}
