import { posix } from 'node:path';
import { type Block, encrypted, type Outline, timeOf } from '../outline';
import { openArchive, requiredXml } from './archive';
import { decode } from './decode';
import { parseHtml } from './html/index';
import type { Parsing } from './job';
import { all, textIn } from './xml-tree';

export async function parseEpub(job: Parsing): Promise<Outline> {
  const archive = await openArchive(job);
  const [root] = all(await requiredXml(archive, 'META-INF/container.xml'), 'rootfile');
  const path = root?.attribs['full-path'];
  const book = await requiredXml(archive, path);
  const hrefs = new Map(all(book, 'item').map(({ attribs }) => [attribs.id, attribs.href]));
  // Fonts are often encrypted in a book whose text is not.
  const locked = all(await archive.xml('META-INF/encryption.xml'), 'CipherReference').map(
    ({ attribs }) => decodeURIComponent(attribs.URI ?? ''),
  );
  const chapters: Block[][] = [];
  for (const href of new Set(all(book, 'itemref').map(({ attribs }) => hrefs.get(attribs.idref)))) {
    const part = posix.join(posix.dirname(path ?? ''), decodeURIComponent(href ?? ''));
    if (locked.includes(part)) throw encrypted();
    const bytes = await archive.bytes(part);
    if (!bytes) throw new Error(`${part} is missing`);
    chapters.push(parseHtml(decode({ bytes }, true), { bare: true }).blocks);
  }
  return {
    title: textIn(book, 'title'),
    blocks: chapters.flat(),
    properties: {
      author: textIn(book, 'creator'),
      language: textIn(book, 'language'),
      created: timeOf(textIn(book, 'date')),
    },
  };
}
