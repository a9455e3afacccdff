// Web pages, and the HTML that other formats hold or are turned into.
import type { Document } from 'domhandler';
import { DomUtils } from 'htmlparser2';
import { type Block, type Outline, type Properties, Refusal, timeOf } from '../../outline';
import { parseTree } from '../xml-tree';
import { blocksOf } from './blocks';
import { removeHidden } from './hidden';
import { findMainContent } from './main-content';
import { isShell, placeStreamedContent } from './scripted';

const INVISIBLE = new Set(
  'title script style template svg iframe object canvas audio video'.split(' '),
);

function propertiesOf(document: Document): Properties {
  const tags = DomUtils.getElementsByTagName('meta', document);
  const meta = (...names: string[]): string | undefined =>
    tags.find(({ attribs }) =>
      names.includes((attribs.name ?? attribs.property ?? '').toLowerCase()),
    )?.attribs.content;
  return {
    author: meta('author', 'dc.creator'),
    created: timeOf(meta('article:published_time', 'dcterms.created', 'date')),
    modified: timeOf(meta('article:modified_time', 'dcterms.modified')),
    language: DomUtils.getElementsByTagName('html', document, true, 1)[0]?.attribs.lang,
  };
}

export function parseHtml(html: string, options: { bare: boolean }): Outline {
  const document = parseTree(html, 'html');
  placeStreamedContent(document);
  removeHidden(document);
  const titleElement = DomUtils.findOne(
    ({ name, parent }) =>
      name === 'title' && !(parent && 'name' in parent && !/^(head|html)$/.test(parent.name)),
    document.children,
  );
  const about = {
    title: titleElement ? DomUtils.textContent(titleElement) : undefined,
    properties: propertiesOf(document),
  };
  const whole = (): Block[] => blocksOf(document, ({ name }) => INVISIBLE.has(name));
  if (options.bare) return { ...about, blocks: whole() };

  const { root, isFurniture } = findMainContent(document);
  const main = blocksOf(root, (element) => INVISIBLE.has(element.name) || isFurniture(element));
  if (isShell(document, main, whole)) {
    throw new Refusal(
      'the page has no text until JavaScript runs, and Keelsync runs none; have the server render it, or exclude it',
    );
  }
  return { ...about, blocks: main.length > 0 ? main : whole() };
}
