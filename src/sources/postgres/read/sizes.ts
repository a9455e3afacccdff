// Keeps answers bounded in bytes, by learning how large a plan's documents are.

import type { Plan } from '../catalog/plan';

/** An answer ends with the first document that reaches this. */
export const PAGE_BYTES = 8 * 2 ** 20;

/** How many rows fitted the last answer, so that large ones are not rendered only to be cut off. */
const fitted = new WeakMap<Plan, number>();

/** How many rows to ask for, so that they fill `pages` times `PAGE_BYTES`. */
export function worthAsking(plan: Plan, limit: number, pages = 2): number {
  return Math.min(limit, Math.ceil(pages * (fitted.get(plan) ?? Infinity)));
}

export function learnSize(plan: Plan, documents: number, bytes: number): void {
  if (bytes > 0) fitted.set(plan, Math.ceil((documents * PAGE_BYTES) / bytes));
}
