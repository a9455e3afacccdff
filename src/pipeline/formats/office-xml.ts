import type { Element, ParentNode } from 'domhandler';
import { DomUtils } from 'htmlparser2';

/** Matches without the namespace prefix, which each program chooses for itself. */
export function all(parent: ParentNode, ...names: string[]): Element[] {
  return DomUtils.findAll(({ name }) => names.includes(name.replace(/^.*:/, '')), parent.children);
}

export function isOff(value: string | undefined): boolean {
  return ['0', 'false', 'off'].includes(value ?? '');
}
