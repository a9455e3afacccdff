// What can be known of a page that scripts complete, without running them.
import { type Document, type Element, isComment } from 'domhandler';
import { DomUtils } from 'htmlparser2';
import type { Block } from '../../outline';

const LONGEST_NOTICE = 300;
const NOTICE =
  /^\W*(loading|please wait)\b.{0,30}$|(enable|requires?|needs?|without|turn on) javascript|javascript (is |must be )?(required|disabled|enabled)/is;
const MOUNT_POINT = /^(root|app|__next|__nuxt|___gatsby|main-app)$/;

/** Removes what React shows until the content for this placeholder has come. */
function removeFallback(placeholder: Element): void {
  for (let depth = 0, node = placeholder.next; node; node = placeholder.next) {
    if (isComment(node) && node.data === '/$' && depth-- === 0) return;
    if (isComment(node) && node.data.startsWith('$')) depth++;
    DomUtils.removeElement(node);
  }
}

/** React streams late content into a hidden element `S:n`, and a script moves it to `B:n` or `P:n`. */
export function placeStreamedContent(document: Document): void {
  const marked = DomUtils.findAll(
    ({ attribs }) => /[SBP]:[0-9a-f]+$/.test(attribs.id ?? ''),
    document.children,
  );
  const byId = new Map(marked.map((element) => [element.attribs.id, element]));
  for (const content of marked) {
    const [, prefix, number] = /^(.*)S:(\w+)$/.exec(content.attribs.id as string) ?? [];
    if (number === undefined) continue;
    const boundary = byId.get(`${prefix}B:${number}`);
    const placeholder = boundary ?? byId.get(`${prefix}P:${number}`);
    delete content.attribs.hidden;
    delete content.attribs.id;
    let above = placeholder?.parent;
    while (above && above !== content) above = above.parent;
    if (!placeholder || above) continue;
    if (boundary?.prev && isComment(boundary.prev)) removeFallback(boundary);
    DomUtils.removeElement(content);
    DomUtils.replaceElement(placeholder, content);
  }
}

/** Whether the page leaves its content to a script. `whole` is its text with navigation and `noscript`. */
export function isShell(document: Document, main: Block[], whole: () => Block[]): boolean {
  const textOf = (blocks: Block[]): string => blocks.map(({ text }) => text).join(' ');
  const text = textOf(main);
  const has = (test: (element: Element) => boolean): boolean =>
    DomUtils.existsOne(test, document.children);
  if (
    text.length > LONGEST_NOTICE ||
    !has(({ name, attribs }) => name === 'script' && !/json/.test(attribs.type ?? ''))
  )
    return false;
  if (text !== '') return NOTICE.test(text);
  const rest = textOf(whole());
  const awaitsScript = has(
    (element) =>
      (MOUNT_POINT.test(element.attribs.id ?? '') || /^(main|app-root)$/.test(element.name)) &&
      DomUtils.textContent(element).trim() === '',
  );
  return rest === '' || (rest.length <= LONGEST_NOTICE && (awaitsScript || NOTICE.test(rest)));
}
