import { type Document, type Element, isTag, type ParentNode } from 'domhandler';
import { DomUtils } from 'htmlparser2';

const HIDES =
  /(^|[;\s])(display\s*:\s*none|visibility\s*:\s*(hidden|collapse))\s*(!\s*important\s*)?(;|$)/i;
const CONCERNS_SHOWING = /(^|[;\s])(display|visibility)\s*:/i;

/** The classes and ids, as `.name` and `#name`, that the page's own styles hide and never show. */
function hiddenSelectors(document: Document): Set<string> {
  const css = DomUtils.getElementsByTagName('style', document)
    .filter(({ attribs }) => /^(all|screen|)$/i.test(attribs.media ?? ''))
    .map((style) => DomUtils.textContent(style))
    .join('\n')
    .replace(/\/\*[^]*?(\*\/|$)/g, '');
  const [hidden, shown] = [new Set<string>(), new Set<string>()];
  const open: string[] = [];
  for (const [, text = '', brace] of css.matchAll(/([^{}]*)([{}]|$)/g)) {
    if (brace === '{') {
      open.push(text.slice(text.lastIndexOf(';') + 1));
      continue;
    }
    const selectors = open.pop() ?? '';
    if (!CONCERNS_SHOWING.test(text)) continue;
    // A rule inside another, as in @media, hides only at times.
    if (!HIDES.test(text.trim()))
      for (const name of selectors.match(/[.#][\w-]+/g) ?? []) shown.add(name);
    else if (open.length === 0)
      for (const selector of selectors.split(',')) hidden.add(selector.trim());
  }
  return new Set([...hidden].filter((selector) => !shown.has(selector)));
}

/** Removes what styles hide from a reader. A tab or a panel that a control opens is content. */
export function removeHidden(document: Document): void {
  const selectors = hiddenSelectors(document);
  const controls = DomUtils.findAll(({ attribs }) => 'aria-controls' in attribs, document.children);
  const controlled = new Set(
    controls.flatMap(({ attribs }) => attribs['aria-controls']?.split(/\s+/) ?? []),
  );

  function isHidden({
    name,
    attribs: { style = '', id = '', role, class: classes = '' },
  }: Element): boolean {
    // Pages hide their whole body until a script has run.
    if (
      name === 'html' ||
      name === 'body' ||
      role === 'tabpanel' ||
      (id !== '' && controlled.has(id))
    )
      return false;
    if (CONCERNS_SHOWING.test(style)) return HIDES.test(style.trim());
    return selectors.has(`#${id}`) || classes.split(/\s+/).some((one) => selectors.has(`.${one}`));
  }

  function prune(parent: ParentNode): void {
    parent.children = parent.children.filter((node) => !isTag(node) || !isHidden(node));
    for (const node of parent.children) if (isTag(node)) prune(node);
  }
  prune(document);
}
