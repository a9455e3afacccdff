// What the zipped Office formats have in common.
import { posix } from 'node:path';
import { formatOf } from '../../../formats/index';
import { type Block, type Outline, timeOf } from '../../outline';
import type { Archive } from '../archive';
import type { Parsing } from '../job';
import { all, textIn } from '../xml-tree';

export async function relationsOf(
  archive: Archive,
  part: string,
): Promise<{ id?: string; type: string; part: string }[]> {
  const { dir, base } = posix.parse(part);
  return all(await archive.xml(`${dir}/_rels/${base}.rels`), 'Relationship').map(({ attribs }) => ({
    id: attribs.Id,
    type: attribs.Type ?? '',
    part: posix.resolve('/', dir, attribs.Target ?? '').slice(1),
  }));
}

export async function corePropertiesOf(archive: Archive): Promise<Omit<Outline, 'blocks'>> {
  const core = await archive.xml('docProps/core.xml');
  return {
    title: textIn(core, 'title'),
    properties: {
      author: textIn(core, 'creator'),
      created: timeOf(textIn(core, 'created')),
      modified: timeOf(textIn(core, 'modified')),
      language: textIn(core, 'language'),
      pages: Number(textIn(await archive.xml('docProps/app.xml'), 'Pages')),
    },
  };
}

/** A document without any text may be a scan that was pasted in, so its pictures are read. */
export async function orPictures(
  blocks: Block[],
  archive: Archive,
  job: Parsing,
): Promise<Block[]> {
  if (job.ocr === 'off' || blocks.some(({ text }) => text.trim() !== '')) return blocks;
  const pictures = archive.names.filter(
    (name) => /^((word|ppt)\/media|Pictures)\//.test(name) && formatOf(name) === 'image',
  );
  const read: Block[] = [];
  for (const path of pictures.sort(new Intl.Collator('en', { numeric: true }).compare)) {
    const picture = await job.embedded({ path, bytes: (await archive.bytes(path)) as Buffer });
    read.push(...picture.blocks.map(({ text }) => ({ text })));
  }
  return read;
}
