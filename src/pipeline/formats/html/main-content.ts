import { opensPanel } from './hidden';
import type { Element, ParentNode } from 'domhandler';
import { DomUtils } from 'htmlparser2';

const FURNITURE_TAGS = new Set(['nav', 'button', 'select', 'dialog', 'noscript']);
const FRAME_TAGS = new Set(['header', 'footer', 'aside']);
const FURNITURE_ROLES = /^(navigation|banner|contentinfo|complementary|search|dialog|alertdialog)$/;
const FURNITURE_NAMES =
  /(^|\s)(nav|navbar|navigation|navheader|navfooter|breadcrumbs?|site-header|site-footer|headerlink|skip-link|cookie-(banner|consent|notice))(\s|$)/i;
const FRAME_NAMES = /(^|\s)(footer|sidebar|menu)(\s|$)/i;

export interface MainContent {
  root: ParentNode;
  isFurniture(element: Element): boolean;
}

function isWithinContent({ parent }: Element): boolean {
  for (let node = parent; node; node = node.parent) {
    if ('name' in node && (isMain(node) || ['article', 'section'].includes(node.name))) return true;
  }
  return false;
}

function isMain({ name, attribs }: Element): boolean {
  return (name === 'main' || attribs.role === 'main') && attribs.hidden === undefined;
}

/** The question of an accordion, or the name of a tab. */
function isContentButton(button: Element): boolean {
  const above = button.parent && 'name' in button.parent ? button.parent.name : '';
  return opensPanel(button) || /^(h[1-6]|dt|summary)$/.test(above);
}

function isFurniture(element: Element): boolean {
  const { name, attribs } = element;
  if (name === 'html' || name === 'body' || /^h[1-6]$/.test(name)) return false;
  if (name === 'button' && isContentButton(element)) return false;
  if (FURNITURE_TAGS.has(name) || FURNITURE_ROLES.test(attribs.role ?? '')) return true;
  // A class can name the layout, as in "sidebar" on a wrapper around the whole page.
  const named = (names: RegExp, value = ''): boolean =>
    names.test(value) && !DomUtils.existsOne((it) => it.name === 'h1', element.children);
  if (named(FURNITURE_NAMES, attribs.class)) return true;
  // Inside an article, a header or an aside is part of it, and an id is usually a heading's anchor.
  const framing =
    FRAME_TAGS.has(name) ||
    named(FRAME_NAMES, attribs.class) ||
    (name !== 'section' && (named(FURNITURE_NAMES, attribs.id) || named(FRAME_NAMES, attribs.id)));
  return framing && !isWithinContent(element);
}

/**
 * Goes by what the markup declares. Scoring text, as reader modes do, drops short paragraphs and
 * tables, and lets an edit in one place change what is kept in another.
 */
export function findMainContent(document: ParentNode): MainContent {
  return { root: DomUtils.findOne(isMain, document.children) ?? document, isFurniture };
}
