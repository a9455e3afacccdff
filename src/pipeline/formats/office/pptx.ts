import type { ParentNode } from 'domhandler';
import { type Block, oneLine, type Outline } from '../../outline';
import { openArchive, requiredXml } from '../archive';
import type { Parsing } from '../job';
import { tableOf } from '../tables';
import { all, isOff } from '../xml-tree';
import { shapesOf, textOfShape } from './drawing';
import { corePropertiesOf, orPictures, relationsOf } from './package';

const PRESENTATION = 'ppt/presentation.xml';
const TITLES = ['title', 'ctrTitle'];
const REPEATED_ON_EVERY_SLIDE = ['sldNum', 'dt', 'ftr', 'hdr'];

function blocksOf(slide: ParentNode): Block[] {
  return shapesOf(slide, 'sp', 'tbl').flatMap((shape): Block[] => {
    if (shape.name.endsWith('tbl')) {
      return [tableOf(all(shape, 'tr').map((row) => all(row, 'tc').map(textOfShape)))];
    }
    const role = all(shape, 'ph')[0]?.attribs.type ?? '';
    if (REPEATED_ON_EVERY_SLIDE.includes(role)) return [];
    return [
      TITLES.includes(role)
        ? { text: oneLine(textOfShape(shape)), level: 1 }
        : { text: textOfShape(shape) },
    ];
  });
}

export async function parsePptx(job: Parsing): Promise<Outline> {
  const archive = await openArchive(job);
  // Sections list the slides once more, deeper down.
  const slides = all(await requiredXml(archive, PRESENTATION), 'sldId').filter(
    ({ parent }) => parent?.parent?.parent?.parent === null,
  );
  const parts = new Map((await relationsOf(archive, PRESENTATION)).map((it) => [it.id, it.part]));
  const blocks: Block[] = [];
  let hides = false;
  for (const [index, { attribs }] of slides.entries()) {
    const part = parts.get(Object.entries(attribs).find(([name]) => name.endsWith(':id'))?.[1]);
    const slide = await requiredXml(archive, part);
    if (isOff(all(slide, 'sld')[0]?.attribs.show)) {
      hides = true;
      continue;
    }
    const own = blocksOf(slide).sort((a, b) => (b.level ?? 0) - (a.level ?? 0));
    for (const { type, part: related } of await relationsOf(archive, part as string)) {
      if (type.endsWith('/diagramData'))
        own.push({
          text: all(await archive.xml(related), 'pt')
            .map(textOfShape)
            .filter(Boolean)
            .join('\n'),
        });
      if (type.endsWith('/notesSlide')) own.push(...blocksOf(await requiredXml(archive, related)));
    }
    blocks.push(...own.map((block) => ({ ...block, page: index + 1 })));
  }
  const { title, properties } = await corePropertiesOf(archive);
  // The title among the properties is most often the template's.
  return {
    title: blocks[0]?.level ? undefined : title,
    // The pictures of a hidden slide could not be told from the others.
    blocks: hides ? blocks : await orPictures(blocks, archive, job),
    properties: { ...properties, pages: slides.length },
  };
}
