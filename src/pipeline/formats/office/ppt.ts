// PowerPoint 97 to 2003, as [MS-PPT] lays it out.
import { type Block, encrypted, oneLine, type Outline } from '../../outline';
import type { Job } from '../job';
import { openCompound, SUMMARY, summaryOf } from './compound';

const TYPE = {
  slideAtom: 1007,
  slideReference: 1011,
  showSettings: 1017,
  textHeader: 3999,
  wideText: 4000,
  narrowText: 4008,
  slideList: 4080,
};
const [SLIDES, NOTES] = [0, 2];
const TITLE_ROLES = [0, 6];
const ENCRYPTED_TOKEN = 0xf3d1c4df;
const HIDDEN = 4;

interface Part {
  type: number;
  instance: number;
  isContainer: boolean;
  body: Buffer;
}

function partAt(stream: Buffer, at: number): Part {
  const [options, length] = [stream.readUInt16LE(at), stream.readUInt32LE(at + 4)];
  const body = stream.subarray(at + 8, at + 8 + length);
  return {
    type: stream.readUInt16LE(at + 2),
    instance: options >> 4,
    isContainer: (options & 15) === 15,
    body,
  };
}

function childrenOf({ body }: Part): Part[] {
  const parts: Part[] = [];
  for (let at = 0; at + 8 <= body.length; at += 8 + (parts.at(-1) as Part).body.length)
    parts.push(partAt(body, at));
  return parts;
}

const atomsOf = (part: Part): Part[] =>
  part.isContainer ? childrenOf(part).flatMap(atomsOf) : [part];

/** Each save appends to the stream, so it holds deleted text too. The latest place of an object counts. */
function liveObjects(stream: Buffer, lastEdit: number): Map<number, Part> {
  const objects = new Map<number, Part>();
  for (let at = lastEdit, later = Infinity; at > 0 && at < later;) {
    const edit = partAt(stream, at).body;
    const directory = partAt(stream, edit.readUInt32LE(12)).body;
    for (let entry = 0; entry < directory.length;) {
      const head = directory.readUInt32LE(entry);
      entry += 4;
      for (let id = head & 0xfffff, left = head >>> 20; left > 0; left--, id++, entry += 4) {
        if (!objects.has(id)) objects.set(id, partAt(stream, directory.readUInt32LE(entry)));
      }
    }
    [later, at] = [at, edit.readUInt32LE(8)];
  }
  return objects;
}

function blocksOf(atoms: Part[]): Block[] {
  let isTitle = false;
  return atoms.flatMap(({ type, body }): Block[] => {
    if (type === TYPE.textHeader) isTitle = TITLE_ROLES.includes(body.readUInt32LE());
    if (type !== TYPE.wideText && type !== TYPE.narrowText) return [];
    const text = body
      .toString(type === TYPE.wideText ? 'utf16le' : 'latin1')
      .replace(/[\r\v]+/g, '\n')
      .trim();
    // A star stands in for the slide's number or date.
    if (text === '*') return [];
    return [isTitle ? { text: oneLine(text), level: 1 } : { text }];
  });
}

export function parsePpt({ bytes }: Job): Outline {
  const streamOf = openCompound(bytes);
  const [stream, user] = [streamOf('PowerPoint Document') as Buffer, streamOf('Current User')];
  if (!user) throw new Error('it does not say where its last save is');
  if (user.readUInt32LE(12) === ENCRYPTED_TOKEN) throw encrypted();
  const lastEdit = user.readUInt32LE(16);
  const objects = liveObjects(stream, lastEdit);
  function object(id: number): Part {
    const found = objects.get(id);
    if (!found) throw new Error('a slide is missing');
    return found;
  }
  const lists = childrenOf(object(partAt(stream, lastEdit).body.readUInt32LE(16)));

  /** By slide id, in order: the atoms that the list has for a slide, then those of its drawing. */
  function pagesIn(instance: number): Map<number, Part[]> {
    const list = lists.find((part) => part.type === TYPE.slideList && part.instance === instance);
    const pages: { reference: Buffer; atoms: Part[] }[] = [];
    for (const atom of list ? atomsOf(list) : []) {
      if (atom.type === TYPE.slideReference) pages.push({ reference: atom.body, atoms: [] });
      else pages.at(-1)?.atoms.push(atom);
    }
    return new Map(
      pages.map(({ reference, atoms }) => [
        reference.readUInt32LE(12),
        [...atoms, ...atomsOf(object(reference.readUInt32LE()))],
      ]),
    );
  }

  const [slides, notes] = [[...pagesIn(SLIDES).values()], pagesIn(NOTES)];
  const blocks = slides.flatMap((atoms, index) => {
    const find = (type: number): Buffer | undefined =>
      atoms.find((atom) => atom.type === type)?.body;
    if ((find(TYPE.showSettings)?.readUInt16LE(10) ?? 0) & HIDDEN) return [];
    const own = blocksOf(atoms);
    const spoken = blocksOf(notes.get(find(TYPE.slideAtom)?.readUInt32LE(16) ?? 0) ?? []);
    return [
      ...own.filter(({ level }) => level),
      ...own.filter(({ level }) => !level),
      ...spoken,
    ].map((block) => ({ ...block, page: index + 1 }));
  });
  const { title, properties } = summaryOf(streamOf(SUMMARY));
  return {
    title: blocks[0]?.level ? undefined : title,
    blocks,
    properties: { ...properties, pages: slides.length },
  };
}
