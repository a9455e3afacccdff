// OpenDocument texts, spreadsheets and presentations.
import { type Element, isTag, isText, type ParentNode } from 'domhandler';
import { type Block, encrypted, oneLine, type Outline, timeOf } from '../../outline';
import { openArchive, requiredXml } from '../archive';
import type { Parsing } from '../job';
import { sheetOf, tableOf } from '../tables';
import { all, attribute, child, localName, textIn } from '../xml-tree';
import { orPictures } from './package';

const NEVER_SHOWN = [
  'tracked-changes',
  'annotation',
  'hidden-text',
  'note-citation',
  'forms',
  'binary-data',
  'script',
];
const REPEATED_ON_EVERY_SLIDE = ['page-number', 'date-time', 'footer', 'header'];
/** A sheet pads itself to its edge with one cell or row that is repeated. */
const MAX_REPEATS = 100;

type Skip = (element: Element) => boolean;

function skipperFor(styles: Element[]): Skip {
  const byName = new Map(styles.map((style) => [attribute(style, 'name'), style]));
  const hides = (style: Element | undefined, depth = 0): boolean =>
    style !== undefined &&
    depth < 20 &&
    (style.children
      .filter(isTag)
      .some(
        (one) =>
          ['none', 'false'].includes(attribute(one, 'display') ?? '') ||
          attribute(one, 'visibility') === 'hidden',
      ) ||
      hides(byName.get(attribute(style, 'parent-style-name') ?? ''), depth + 1));
  const hiding = new Set(
    styles.filter((style) => hides(style)).map((style) => attribute(style, 'name') ?? '?'),
  );
  return (element) =>
    NEVER_SHOWN.includes(localName(element.name)) ||
    attribute(element, 'display') === 'none' ||
    REPEATED_ON_EVERY_SLIDE.includes(attribute(element, 'class') ?? '') ||
    hiding.has(attribute(element, 'style-name') ?? '');
}

/** Frames and notes within a paragraph are added to `asides`, so that they do not break its sentence. */
function inlineText(parent: Element, skip: Skip, asides: Element[]): string {
  let text = '';
  for (const node of parent.children) {
    if (isText(node)) text += node.data.replace(/\s+/g, ' ');
    if (!isTag(node) || skip(node)) continue;
    const name = localName(node.name);
    if (name === 's' || name === 'tab') text += ' ';
    else if (name === 'line-break') text += '\n';
    else if (['frame', 'note', 'custom-shape', 'g'].includes(name)) asides.push(node);
    else text += inlineText(node, skip, asides);
  }
  return text;
}

const textOf = (parent: Element, skip: Skip): string =>
  blocksOf(parent, skip)
    .map(({ text }) => text)
    .filter(Boolean)
    .join('\n');

function repeated<T>(value: T, element: Element, axis: string): T[] {
  const count = Number(attribute(element, `number-${axis}-repeated`)) || 1;
  return new Array<T>(Math.max(1, Math.min(Math.floor(count), MAX_REPEATS))).fill(value);
}

function rowsOf(parent: Element, skip: Skip): string[][] {
  return parent.children.filter(isTag).flatMap((row) => {
    if (localName(row.name) !== 'table-row')
      return /rows$|row-group$/.test(row.name) ? rowsOf(row, skip) : [];
    const cells = row.children
      .filter(isTag)
      .flatMap((cell) =>
        repeated(/covered-/.test(cell.name) ? '' : textOf(cell, skip), cell, 'columns'),
      );
    return cells.some(Boolean) ? repeated(cells, row, 'rows') : [];
  });
}

function blocksOf(parent: ParentNode, skip: Skip): Block[] {
  return parent.children.filter(isTag).flatMap((element): Block[] => {
    const name = localName(element.name);
    if (skip(element)) return [];
    if (name === 'table') return [tableOf(rowsOf(element, skip))];
    if (attribute(element, 'class') === 'title')
      return [{ text: oneLine(textOf(element, skip)), level: 1 }];
    if (name !== 'p' && name !== 'h') return blocksOf(element, skip);
    const asides: Element[] = [];
    const text = inlineText(element, skip, asides).trim();
    const level = name === 'h' ? Number(attribute(element, 'outline-level')) || 1 : undefined;
    return [{ text, level }, ...asides.flatMap((aside) => blocksOf(aside, skip))];
  });
}

export async function parseOpenDocument(job: Parsing): Promise<Outline> {
  const archive = await openArchive(job);
  if (all(await archive.xml('META-INF/manifest.xml'), 'encryption-data').length > 0)
    throw encrypted();
  const [content, meta] = [
    await requiredXml(archive, 'content.xml'),
    await archive.xml('meta.xml'),
  ];
  const skip = skipperFor([
    ...all(await archive.xml('styles.xml'), 'style'),
    ...all(content, 'style'),
  ]);
  const [body] = all(content, 'body');
  if (!body) throw new Error('it has no body');
  const book = child(body, 'spreadsheet');
  const pages = (book ?? child(body, 'presentation') ?? child(body, 'drawing'))?.children
    .filter(isTag)
    .filter(({ name }) => ['table', 'page'].includes(localName(name)));
  const blocks =
    pages?.flatMap((page, index) => {
      if (skip(page)) return [];
      if (book) return sheetOf(attribute(page, 'name') ?? '', index + 1, rowsOf(page, skip));
      return blocksOf(page, skip).map((block) => ({ ...block, page: index + 1 }));
    }) ?? blocksOf(body, skip);
  return {
    title: textIn(meta, 'title'),
    blocks: await orPictures(blocks, archive, job),
    properties: {
      author: textIn(meta, 'initial-creator') ?? textIn(meta, 'creator'),
      created: timeOf(textIn(meta, 'creation-date')),
      modified: timeOf(textIn(meta, 'date')),
      language: textIn(meta, 'language'),
      pages: pages?.length ?? Number(attribute(all(meta, 'document-statistic')[0], 'page-count')),
    },
  };
}
