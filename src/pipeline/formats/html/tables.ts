import { type Element, isTag, isText, type ParentNode } from 'domhandler';
import { DomUtils } from 'htmlparser2';
import { type Block, oneLine } from '../../outline';
import { type Cell, gridOf, tableOf } from '../tables';

/** A table that holds headings, code or other tables lays out the page, and has no rows to keep. */
export function holdsData(table: Element): boolean {
  return !DomUtils.existsOne(({ name }) => /^(h[1-3]|pre|table)$/.test(name), table.children);
}

/** The table's caption, if it has one, and its rows. */
export function blocksOfTable(
  table: Element,
  skip: (element: Element) => boolean,
  textOf: (element: Element) => string,
): Block[] {
  const captions: Block[] = [];
  const groups = new Map<ParentNode, Cell[][]>();
  let [headerRows, count] = [0, 0];
  function visit(parent: Element): void {
    for (const node of parent.children) {
      if (isText(node)) captions.push({ text: oneLine(node.data) });
      if (!isTag(node) || skip(node)) continue;
      if (node.name === 'caption') captions.push({ text: oneLine(textOf(node)) });
      else if (node.name !== 'tr') visit(node);
      else {
        const cells = node.children.filter(isTag).filter((cell) => !skip(cell));
        if (
          count++ === headerRows &&
          (parent.name === 'thead' || cells.every(({ name }) => name === 'th'))
        )
          headerRows++;
        // A span ends with its group of rows, and one of 0 reaches that far.
        const rows = groups.get(parent) ?? [];
        groups.set(parent, rows);
        rows.push(
          cells.map((cell) => ({
            text: textOf(cell),
            rows:
              cell.attribs.rowspan === '0'
                ? Infinity
                : Math.max(1, parseInt(cell.attribs.rowspan ?? '') || 1),
            columns: Math.max(1, parseInt(cell.attribs.colspan ?? '') || 1),
          })),
        );
      }
    }
  }
  visit(table);
  return [...captions, tableOf([...groups.values()].flatMap(gridOf), headerRows)];
}
