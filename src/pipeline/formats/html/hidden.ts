import { type Document, type Element, isTag, type ParentNode } from 'domhandler';
import { DomUtils } from 'htmlparser2';

const HIDES =
  /(^|[;\s])(display\s*:\s*none|visibility\s*:\s*(hidden|collapse))\s*(!\s*important\s*)?(;|$)/i;
const CONCERNS_SHOWING = /(^|[;\s])(display|visibility)\s*:/i;

/** A class for some widths or states, which is meant to outweigh one that hides. */
const SHOWS_AT_TIMES = /[.-](sm|md|lg|\d?x+l|active|show|open|current|visible)([:-]|$)/;
const PANEL =
  /(^|\s)(tab-?(pane|panel|content)|tabbed-block|accordion[-_]+(collapse|content|panel|body))(\s|$)/i;

/** Whether an element is, or only wraps, the button of an accordion or a tab. */
export function opensPanel(element: Element): boolean {
  const { name, attribs } = element;
  const inner = element.children.filter(isTag);
  if (name !== 'button') return inner.length === 1 && opensPanel(inner[0] as Element);
  if ('aria-haspopup' in attribs) return false;
  return (
    'aria-expanded' in attribs ||
    'aria-controls' in attribs ||
    attribs.role === 'tab' ||
    /accordion|collaps|faq|question/i.test(attribs.class ?? '') ||
    /[?？]\W*$/.test(DomUtils.textContent(element).trim().slice(-10))
  );
}

/** The classes and ids, as `.name` and `#name`, that the page's own styles hide, and those that they show. */
function selectorsOf(document: Document): Record<'hidden' | 'shown', Set<string>> {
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
      for (const name of selectors.match(/[.#](?:[\w-]|\\.)+/g) ?? [])
        shown.add(name.replaceAll('\\', ''));
    else if (open.length === 0)
      for (const selector of selectors.split(',')) hidden.add(selector.trim());
  }
  return { hidden, shown };
}

/** The ids of the elements that a tab, a button or a link within the page opens. */
function controlledIds(document: Document): Set<string> {
  return new Set(
    DomUtils.findAll(() => true, document.children).flatMap(({ attribs }) => {
      const toggles =
        attribs.role === 'tab' || 'data-toggle' in attribs || 'data-bs-toggle' in attribs;
      const target = toggles
        ? (attribs['data-bs-target'] ?? attribs['data-target'] ?? attribs.href)
        : undefined;
      return [...(attribs['aria-controls']?.split(/\s+/) ?? []), target?.slice(1) ?? ''].filter(
        Boolean,
      );
    }),
  );
}

/** Removes what is hidden from a reader. A tab or a panel that a control opens is content. */
export function removeHidden(document: Document): void {
  const selectors = selectorsOf(document);
  const controlled = controlledIds(document);

  function isPanel(element: Element): boolean {
    const { id = '', role, class: classes = '' } = element.attribs;
    if (role === 'tabpanel' || controlled.has(id) || PANEL.test(classes)) return true;
    const opener = DomUtils.prevElementSibling(element);
    return opener !== null && opensPanel(opener);
  }

  function isHidden({
    name,
    attribs: { style = '', id = '', hidden, class: classes = '' },
  }: Element): boolean {
    // Pages hide their whole body until a script has run.
    if (name === 'html' || name === 'body') return false;
    if (hidden !== undefined && hidden !== 'until-found') return true;
    if (CONCERNS_SHOWING.test(style)) return HIDES.test(style.trim());
    const names = [`#${id}`, ...classes.split(/\s+/).map((one) => `.${one}`)];
    const hiding = names.filter((one) => selectors.hidden.has(one) && !selectors.shown.has(one));
    return (
      hiding.length > 0 &&
      !names.some((one) => selectors.shown.has(one) && SHOWS_AT_TIMES.test(one))
    );
  }

  function prune(parent: ParentNode): void {
    parent.children = parent.children.filter(
      (node) => !isTag(node) || !isHidden(node) || isPanel(node),
    );
    for (const node of parent.children) if (isTag(node)) prune(node);
  }
  prune(document);
}
