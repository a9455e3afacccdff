// XML of any vocabulary: records become lines of names and values, and prose becomes paragraphs.
import { type Element, isCDATA, isTag, isText, type ParentNode } from 'domhandler';
import { DomUtils } from 'htmlparser2';
import { type Block, oneLine, type Outline } from '../outline';
import { all, localName, parseTree } from './xml-tree';

const LONGEST_VALUE = 80;
const PARAGRAPHS = ['p', 'para', 'simpara'];

function holdsText({ children }: Element): boolean {
  return children.some((node) => isCDATA(node) || (isText(node) && node.data.trim() !== ''));
}

function addBlocks(parent: ParentNode, blocks: Block[]): void {
  let lines: string[] = [];
  const flush = (): void => {
    blocks.push({ text: lines.join('\n') });
    lines = [];
  };
  for (const element of parent.children.filter(isTag)) {
    const name = localName(element.name);
    if (holdsText(element) || PARAGRAPHS.includes(name)) {
      const text = oneLine(DomUtils.textContent(element));
      if (text.length <= LONGEST_VALUE && !PARAGRAPHS.includes(name))
        lines.push(`${name}: ${text}`);
      else {
        flush();
        blocks.push({ text });
      }
      continue;
    }
    const values = Object.entries(element.attribs).filter(([key]) => !/^(xmlns|xsi:)/.test(key));
    if (values.length > 0)
      lines.push(values.map(([key, value]) => `${localName(key)}: ${oneLine(value)}`).join(', '));
    if (!element.children.some(isTag)) continue;
    flush();
    addBlocks(element, blocks);
  }
  flush();
}

export function parseXml(source: string): Outline {
  const tree = parseTree(source, 'xml');
  if (source.trim() !== '' && !tree.children.some(isTag)) throw new Error('it has no element');
  const blocks: Block[] = [];
  addBlocks(tree, blocks);
  const language = tree.children.find(isTag)?.attribs['xml:lang'];
  const title = DomUtils.textContent(
    all(tree.children.find(isTag), 'title')
      .filter(({ parent }) => parent?.parent === tree)
      .slice(0, 1),
  );
  return { title, blocks, properties: { language } };
}
