// The shapes of slides, and those that lie on a sheet.
import type { Element, ParentNode } from 'domhandler';
import { DomUtils } from 'htmlparser2';
import { all, isOff } from '../xml-tree';

export function textOfShape(shape: Element): string {
  const lines = all(shape, 'p').map((paragraph) =>
    all(paragraph, 't', 'br')
      .map((run) => (run.name.endsWith('br') ? '\n' : DomUtils.textContent(run)))
      .join(''),
  );
  return lines.filter((line) => line.trim() !== '').join('\n');
}

/** Those that are shown. */
export function shapesOf(drawing: ParentNode | null, ...names: string[]): Element[] {
  // A fallback repeats, for older programs, the shape before it.
  all(drawing, 'Fallback').forEach(DomUtils.removeElement);
  for (const { attribs, parent } of all(drawing, 'cNvPr')) {
    const hidden = attribs.hidden !== undefined && !isOff(attribs.hidden);
    if (hidden && parent?.parent) DomUtils.removeElement(parent.parent);
  }
  return all(drawing, ...names);
}
