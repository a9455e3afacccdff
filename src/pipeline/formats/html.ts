import { DomHandler, type Element, isTag, isText, type ParentNode } from 'domhandler';
import { DomUtils, Parser } from 'htmlparser2';
import { type Block, oneLine, type Outline, Refusal, rowOf } from '../outline';
import { removeHidden } from './hidden-html';
import { findMainContent } from './main-content';

const MAX_DEPTH = 500;

const tags = (names: string): Set<string> => new Set(names.split(' '));
const INVISIBLE = tags('title script style template svg iframe object canvas audio video');
const BLOCKS = tags(
  'address article aside blockquote body caption center dd details div dl dt fieldset figcaption ' +
    'figure footer form header hr legend li main nav p section summary td th tr',
);

type Skip = (element: Element) => boolean;

class ShallowHandler extends DomHandler {
  override onopentag(name: string, attribs: Record<string, string>): void {
    if (this.tagStack.length > MAX_DEPTH) {
      throw new Refusal(`the HTML nests more than ${MAX_DEPTH} elements deep`);
    }
    super.onopentag(name, attribs);
  }
}

function isInvisible({ name, attribs }: Element): boolean {
  return INVISIBLE.has(name) || (attribs.hidden !== undefined && attribs.hidden !== 'until-found');
}

function verbatim(parent: ParentNode, skip: Skip): string {
  let text = '';
  for (const node of parent.children) {
    if (isText(node)) text += node.data;
    else if (isTag(node) && !skip(node)) {
      text += verbatim(node, skip);
      if (node.name === 'br' || (node.name === 'div' && !text.endsWith('\n'))) text += '\n';
    }
  }
  return text;
}

function codeOf(pre: Element, skip: Skip): string {
  const lines = verbatim(pre, skip)
    .split('\n')
    .map((line) => line.trimEnd());
  return lines.join('\n').replace(/^\n+/, '').trimEnd();
}

function textOf(parent: ParentNode, skip: Skip): string {
  return blocksOf(parent, skip)
    .map(({ text }) => text)
    .join('\n');
}

function listOf(list: Element, skip: Skip): string {
  let number = Number.parseInt(list.attribs.start ?? '', 10) || 1;
  const lines = list.children.map((node) => {
    if (isText(node)) return oneLine(node.data);
    if (!isTag(node) || skip(node)) return '';
    const text = textOf(node, skip).replaceAll('\n', '\n  ');
    if (node.name !== 'li' || text === '') return text;
    return `${list.name === 'ol' ? `${number++}.` : '-'} ${text}`;
  });
  return lines.filter(Boolean).join('\n');
}

function rowsOf(parent: ParentNode, skip: Skip): string[] {
  return parent.children.flatMap((node) => {
    if (isText(node)) return oneLine(node.data);
    if (!isTag(node) || skip(node)) return [];
    if (node.name === 'caption') return oneLine(textOf(node, skip));
    if (node.name !== 'tr') return rowsOf(node, skip);
    const cells = node.children.filter(isTag).filter((cell) => !skip(cell));
    return rowOf(cells.map((cell) => textOf(cell, skip)));
  });
}

/** A table that holds headings, code or other tables lays out the page, and has no rows to keep. */
function holdsData(table: Element): boolean {
  return !DomUtils.existsOne(({ name }) => /^(h[1-3]|pre|table)$/.test(name), table.children);
}

function blocksOf(root: ParentNode, skip: Skip): Block[] {
  const blocks: Block[] = [];
  let run = '';
  const add = (text: string, level?: number): void => {
    const paragraph = run.split('\n').map(oneLine);
    run = '';
    // Two line breaks in a row are how older pages end a paragraph.
    for (const part of paragraph
      .join('\n')
      .trim()
      .split(/\n{2,}/)) {
      if (part !== '') blocks.push({ text: part });
    }
    if (text !== '') blocks.push({ text, level });
  };
  const visit = (parent: ParentNode): void => {
    for (const node of parent.children) {
      if (isText(node)) run += node.data.replace(/\s+/g, ' ');
      if (!isTag(node) || skip(node)) continue;
      const { name } = node;
      if (name === 'br') run += '\n';
      else if (name === 'img') run += node.attribs.alt ? ` ${oneLine(node.attribs.alt)} ` : '';
      else if (/^h[1-6]$/.test(name)) add(oneLine(textOf(node, skip)), Number(name[1]));
      else if (name === 'pre') add(codeOf(node, skip));
      else if (name === 'ul' || name === 'ol') add(listOf(node, skip));
      else if (name === 'table' && holdsData(node))
        add(rowsOf(node, skip).filter(Boolean).join('\n'));
      else if (BLOCKS.has(name)) {
        add('');
        visit(node);
        add('');
      } else visit(node);
    }
  };
  visit(root);
  add('');
  return blocks;
}

export function parseHtml(html: string, options: { bare: boolean }): Outline {
  const handler = new ShallowHandler();
  new Parser(handler, { recognizeSelfClosing: true }).end(html);
  const document = handler.root;
  removeHidden(document);
  const titleElement = DomUtils.findOne(
    ({ name, parent }) =>
      name === 'title' && !(parent && isTag(parent) && !/^(head|html)$/.test(parent.name)),
    document.children,
  );
  const title = titleElement ? DomUtils.textContent(titleElement) : undefined;
  if (!options.bare) {
    const { root, isFurniture } = findMainContent(document);
    const blocks = blocksOf(root, (element) => isInvisible(element) || isFurniture(element));
    if (blocks.length > 0) return { title, blocks };
  }
  return { title, blocks: blocksOf(document, isInvisible) };
}
