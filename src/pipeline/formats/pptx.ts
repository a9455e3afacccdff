import { posix } from 'node:path';
import type { Element, ParentNode } from 'domhandler';
import { DomUtils } from 'htmlparser2';
import { type Block, oneLine, type Outline, rowOf } from '../outline';
import { type Archive, openArchive } from './archive';
import type { Job } from './job';
import { all, isOff } from './office-xml';

const PRESENTATION = 'ppt/presentation.xml';
const TITLES = ['title', 'ctrTitle'];
const REPEATED_ON_EVERY_SLIDE = ['sldNum', 'dt', 'ftr', 'hdr'];

function textOf(shape: Element): string {
  const lines = all(shape, 'p').map((paragraph) =>
    all(paragraph, 't', 'br')
      .map((run) => (run.name.endsWith('br') ? '\n' : DomUtils.textContent(run)))
      .join(''),
  );
  return lines.filter((line) => line.trim() !== '').join('\n');
}

async function required(archive: Archive, part: string | undefined): Promise<ParentNode> {
  const document = part === undefined ? null : await archive.xml(part);
  if (!document) throw new Error(`${part ?? 'a slide'} is missing`);
  return document;
}

async function relationsOf(
  archive: Archive,
  part: string,
): Promise<{ id?: string; type: string; part: string }[]> {
  const { dir, base } = posix.parse(part);
  const document = await archive.xml(`${dir}/_rels/${base}.rels`);
  return (document ? all(document, 'Relationship') : []).map(({ attribs }) => ({
    id: attribs.Id,
    type: attribs.Type ?? '',
    part: posix.resolve('/', dir, attribs.Target ?? '').slice(1),
  }));
}

function blocksOf(slide: ParentNode): Block[] {
  // A fallback repeats, for older programs, the shape before it.
  all(slide, 'Fallback').forEach(DomUtils.removeElement);
  for (const { attribs, parent } of all(slide, 'cNvPr')) {
    const hidden = attribs.hidden !== undefined && !isOff(attribs.hidden);
    if (hidden && parent?.parent) DomUtils.removeElement(parent.parent);
  }
  return all(slide, 'sp', 'tbl').flatMap((shape): Block[] => {
    if (shape.name.endsWith('tbl')) {
      return [
        {
          text: all(shape, 'tr')
            .map((row) => rowOf(all(row, 'tc').map(textOf)))
            .join('\n'),
        },
      ];
    }
    const role = all(shape, 'ph')[0]?.attribs.type ?? '';
    if (REPEATED_ON_EVERY_SLIDE.includes(role)) return [];
    return [
      TITLES.includes(role) ? { text: oneLine(textOf(shape)), level: 1 } : { text: textOf(shape) },
    ];
  });
}

export async function parsePptx(job: Job): Promise<Outline> {
  const archive = await openArchive(job);
  const slides = all(await required(archive, PRESENTATION), 'sldId');
  const parts = new Map((await relationsOf(archive, PRESENTATION)).map((it) => [it.id, it.part]));
  const blocks: Block[] = [];
  for (const { attribs } of slides) {
    const part = parts.get(Object.entries(attribs).find(([name]) => name.endsWith(':id'))?.[1]);
    const slide = await required(archive, part);
    if (isOff(all(slide, 'sld')[0]?.attribs.show)) continue;
    const own = blocksOf(slide);
    blocks.push(...own.filter(({ level }) => level), ...own.filter(({ level }) => !level));
    for (const related of await relationsOf(archive, part as string)) {
      if (related.type.endsWith('/notesSlide'))
        blocks.push(...blocksOf(await required(archive, related.part)));
    }
  }
  // The title among the properties is most often the template's.
  return { title: blocks[0]?.level ? undefined : await archive.title(), blocks };
}
