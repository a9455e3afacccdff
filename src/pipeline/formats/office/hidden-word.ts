import { type Document, type Element, isTag } from 'domhandler';
import { DomUtils } from 'htmlparser2';
import { all, attribute, child, isOff, localName } from '../xml-tree';

const MAX_STYLE_DEPTH = 20;

/** Undefined if a run or a style leaves it to what it is based on. */
function vanishes(owner: Element | undefined): boolean | undefined {
  const vanish = child(child(owner, 'rPr'), 'vanish');
  return vanish && !isOff(attribute(vanish, 'val'));
}

/** Returns a function that empties the runs of a part which are hidden, by themselves or by a style. */
export function hiddenRunRemover(styles: Document | null): (part: Document) => void {
  const byId = new Map(
    (styles ? all(styles, 'style') : []).map((style) => [attribute(style, 'styleId'), style]),
  );

  function styleVanishes(reference: Element | undefined): boolean | undefined {
    for (let depth = 0; reference && depth < MAX_STYLE_DEPTH; depth++) {
      const style = byId.get(attribute(reference, 'val'));
      const own = vanishes(style);
      if (own !== undefined) return own;
      reference = child(style, 'basedOn');
    }
    return undefined;
  }

  function paragraphOf(run: Element): Element | undefined {
    let node = DomUtils.getParent(run);
    while (node && !(isTag(node) && localName(node.name) === 'p')) node = node.parent;
    return node && isTag(node) ? node : undefined;
  }

  return (part) => {
    for (const run of all(part, 'r')) {
      const hidden =
        vanishes(run) ??
        styleVanishes(child(child(run, 'rPr'), 'rStyle')) ??
        styleVanishes(child(child(paragraphOf(run), 'pPr'), 'pStyle'));
      // The marks of a field stay, since its start and end must pair up.
      if (hidden)
        run.children = run.children.filter((node) => isTag(node) && node.name.endsWith('fldChar'));
    }
  };
}
