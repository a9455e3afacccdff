import type { Element, ParentNode } from 'domhandler';
import { DomUtils } from 'htmlparser2';

/** Without the namespace prefix, which each program chooses for itself. */
export const localName = (name: string): string => name.replace(/^.*:/, '');

export function all(parent: ParentNode, ...names: string[]): Element[] {
  return DomUtils.findAll(({ name }) => names.includes(localName(name)), parent.children);
}

export function isOff(value: string | undefined): boolean {
  return ['0', 'false', 'off'].includes(value ?? '');
}
