import { type Document, Element, Text } from 'domhandler';
import { DomUtils } from 'htmlparser2';
import mammoth from 'mammoth';
import type { Block, Outline } from '../../outline';
import { type Archive, openArchive, requiredXml } from '../archive';
import { parseHtml } from '../html/index';
import type { Parsing } from '../job';
import { all, attribute, child, localName } from '../xml-tree';
import { hiddenRunRemover } from './hidden-word';
import { corePropertiesOf, orPictures, relationsOf } from './package';
import { labeller } from './word-numbering';

const NUMBERING = 'word/numbering.xml';

/** An element in the namespace of another. */
function beside(other: Element, name: string, ...children: (Element | Text)[]): Element {
  return new Element(other.name.slice(0, other.name.indexOf(':') + 1) + name, {}, children);
}

const runOf = (other: Element, text: string): Element =>
  beside(other, 'r', beside(other, 't', new Text(text)));

function paragraphsOf(other: Element, { text, level }: Block): Element[] {
  const style = beside(other, 'pStyle');
  style.attribs[beside(other, 'val').name] = level ? `Heading${Math.min(level, 6)}` : 'Normal';
  return text
    .split('\n')
    .map((line) => beside(other, 'p', beside(other, 'pPr', style), runOf(other, line)));
}

/** An `altChunk` stands for a whole file, such as a page of HTML, which Word merges in when it opens. */
async function mergeChunks(
  part: Document,
  name: string,
  archive: Archive,
  job: Parsing,
): Promise<void> {
  for (const chunk of all(part, 'altChunk')) {
    const path =
      (await relationsOf(archive, name)).find(({ id }) => id === attribute(chunk, 'id'))?.part ??
      '';
    const bytes = await archive.bytes(path);
    if (!bytes) throw new Error('an embedded part is missing');
    const mediaType = /\.(dat|bin)$/.test(path) ? 'text/html' : undefined;
    const { blocks } = await job.embedded({ bytes, path, mediaType });
    const content = beside(chunk, 'sdtContent');
    content.children = blocks.flatMap((block) => paragraphsOf(chunk, block));
    DomUtils.replaceElement(chunk, beside(chunk, 'sdt', content));
  }
}

function isCounted(paragraph: Element): boolean {
  if (child(child(child(paragraph, 'pPr'), 'rPr'), 'del')) return false;
  // A text box is stored twice, and the library reads the copy for older programs.
  for (let node = paragraph.parent; node; node = node.parent) {
    if ('name' in node && localName(node.name) === 'Choice') return false;
  }
  return all(paragraph, 't').length > 0;
}

export async function parseDocx(job: Parsing): Promise<Outline> {
  const archive = await openArchive(job);
  const styles = await archive.xml('word/styles.xml');
  const removeHiddenRuns = hiddenRunRemover(styles);
  const labelOf = labeller(await archive.xml(NUMBERING), styles);
  // The library takes an open archive under this key. It would neither tell which text is hidden
  // nor count list items, so it is given parts in which that is done.
  const file = {
    exists: (name: string) => name !== NUMBERING && archive.names.includes(name),
    async read(name: string): Promise<string> {
      const part = await requiredXml(archive, name);
      removeHiddenRuns(part);
      for (const paragraph of all(part, 'p').filter(isCounted)) {
        const label = labelOf(paragraph);
        if (label !== '') paragraph.children.unshift(runOf(paragraph, `${label} `));
      }
      await mergeChunks(part, name, archive, job);
      return DomUtils.getOuterHTML(part, { xmlMode: true });
    },
  };
  const { value } = await mammoth.convertToHtml({ file } as unknown as { buffer: Buffer }, {
    styleMap: ["p[style-name='Title'] => h1:fresh"],
    includeEmbeddedStyleMap: false,
    externalFileAccess: false,
    // Only a picture's description is kept, so its bytes are never read.
    convertImage: mammoth.images.imgElement(() => Promise.resolve({ src: '' })),
  });
  const { title, properties } = await corePropertiesOf(archive);
  const language =
    properties?.language ?? attribute(all(all(styles, 'docDefaults')[0], 'lang')[0], 'val');
  const blocks = await orPictures(parseHtml(value, { bare: true }).blocks, archive, job);
  return { title, blocks, properties: { ...properties, language } };
}
