// Takes apart a key that may have come from anywhere.

import type { Key } from '../../model/target';

/** Null for text that is not a key of this many parts. */
export function parseKey(key: Key, count: number): string[] | null {
  if (count === 1) return [key];
  try {
    const parts: unknown = JSON.parse(key);
    const fits = Array.isArray(parts) && parts.length === count;
    return fits && parts.every((part) => typeof part === 'string') ? parts : null;
  } catch {
    return null;
  }
}
