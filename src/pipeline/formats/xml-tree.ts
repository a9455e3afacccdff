// Parses markup into a tree, and finds things in XML whatever prefixes its writer chose.
import { type Document, DomHandler, type Element, isTag, type ParentNode } from 'domhandler';
import { DomUtils, Parser } from 'htmlparser2';
import { Excess } from '../outline';

const MAX_DEPTH = 500;

class ShallowHandler extends DomHandler {
  override onopentag(name: string, attribs: Record<string, string>): void {
    if (this.tagStack.length > MAX_DEPTH)
      throw new Excess(`the markup nests more than ${MAX_DEPTH} elements deep`);
    super.onopentag(name, attribs);
  }
}

/** Entities that a document declares are never expanded. */
export function parseTree(markup: string, kind: 'xml' | 'html'): Document {
  const handler = new ShallowHandler(null, { xmlMode: kind === 'xml' });
  new Parser(handler, { xmlMode: kind === 'xml', recognizeSelfClosing: true }).end(markup);
  return handler.root;
}

/** Without the namespace prefix. */
export const localName = (name: string): string => name.slice(name.indexOf(':') + 1);

export function all(parent: ParentNode | null | undefined, ...names: string[]): Element[] {
  return DomUtils.findAll(({ name }) => names.includes(localName(name)), parent?.children ?? []);
}

export function child(parent: Element | undefined, name: string): Element | undefined {
  return parent?.children.find((one): one is Element => isTag(one) && localName(one.name) === name);
}

export function attribute(element: Element | undefined, name: string): string | undefined {
  return Object.entries(element?.attribs ?? {}).find(([key]) => localName(key) === name)?.[1];
}

/** The text of the first element of that name, if it has any. */
export function textIn(parent: ParentNode | null, name: string): string | undefined {
  return DomUtils.textContent(all(parent, name).slice(0, 1)).trim() || undefined;
}

export function isOff(value: string | undefined): boolean {
  return ['0', 'false', 'off'].includes(value ?? '');
}
