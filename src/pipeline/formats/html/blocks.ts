// Walks a page, and gives its headings, paragraphs, lists, code and tables.
import { type Element, isTag, isText, type ParentNode } from 'domhandler';
import { DomUtils } from 'htmlparser2';
import { type Block, oneLine } from '../../outline';
import { blocksOfTable, holdsData } from './tables';

const BLOCKS = new Set(
  (
    'address article aside blockquote body button caption center dd details div dl dt fieldset figcaption ' +
    'figure footer form header hr legend li main nav p section summary td th tr'
  ).split(' '),
);

type Skip = (element: Element) => boolean;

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
    number = Number.parseInt(node.attribs.value ?? '', 10) || number;
    return `${list.name === 'ol' ? `${number++}.` : '-'} ${text}`;
  });
  return lines.filter(Boolean).join('\n');
}

const ownId = ({ name, attribs }: Element): string | undefined =>
  attribs.id || (name === 'a' ? attribs.name : undefined);

/**
 * Only the ids of headings, of what a heading opens and of terms serve as anchors. Frameworks give
 * other elements ids that change with each request.
 */
function anchorOf(heading: Element): string | undefined {
  const before = DomUtils.prevElementSibling(heading);
  const opened = !before && heading.parent && isTag(heading.parent) ? heading.parent : null;
  const marker =
    before && DomUtils.textContent(before).trim() === '' && /^(a|span)$/.test(before.name)
      ? before
      : null;
  return [heading, ...DomUtils.findAll(() => true, heading.children), marker, opened].flatMap(
    (one) => (one && ownId(one)) || [],
  )[0];
}

export function blocksOf(root: ParentNode, skip: Skip): Block[] {
  const blocks: Block[] = [];
  let run = '';
  let anchor: string | undefined;
  const endRun = (): void => {
    const paragraph = run.split('\n').map(oneLine).join('\n').trim();
    run = '';
    // Two line breaks in a row are how older pages end a paragraph.
    for (const text of paragraph.split(/\n{2,}/)) if (text !== '') blocks.push({ text, anchor });
  };
  const add = (block: Block): void => {
    endRun();
    if (block.text !== '') blocks.push({ ...block, anchor });
  };
  const visit = (parent: ParentNode): void => {
    for (const node of parent.children) {
      if (isText(node)) run += node.data.replace(/\s+/g, ' ');
      if (!isTag(node) || skip(node)) continue;
      const { name } = node;
      if (name === 'br') run += '\n';
      else if (name === 'img') run += node.attribs.alt ? ` ${oneLine(node.attribs.alt)} ` : '';
      else if (/^h[1-6]$/.test(name)) {
        endRun();
        anchor = anchorOf(node) ?? anchor;
        add({ text: oneLine(textOf(node, skip)), level: Number(name[1]) });
      } else if (name === 'pre') add({ text: codeOf(node, skip) });
      else if (name === 'ul' || name === 'ol') add({ text: listOf(node, skip) });
      else if (name === 'table' && holdsData(node))
        blocksOfTable(node, skip, (cell) => textOf(cell, skip)).forEach(add);
      else if (BLOCKS.has(name)) {
        endRun();
        if (/^(section|article|dt|details)$/.test(name)) anchor = ownId(node) ?? anchor;
        visit(node);
        endRun();
      } else visit(node);
    }
  };
  visit(root);
  endRun();
  return blocks;
}
