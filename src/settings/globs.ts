import picomatch from 'picomatch';
import { text } from './shapes';

export const glob = text
  .regex(/^[^!/]/, 'a glob is relative and cannot start with "/" or "!"')
  // A Windows path would match nothing, and as an exclusion would let everything in.
  .refine(
    (pattern) => !pattern.replace(/\\[[\](){}!+@|]/g, '').includes('\\'),
    'a glob separates folders with "/", not with a backslash; to match a literal * or ?, write [*] or [?]',
  );

/** Matches in any letter case, and however the file system spells accents. */
export function globMatcher(globs: string[], options: { dot: boolean }): (path: string) => boolean {
  const patterns = globs.map((pattern) => pattern.normalize().replace(/\/$/, '/**'));
  // Without the s flag, a line break in a file name would slip past an exclude.
  const matches = picomatch(patterns, { dot: options.dot, flags: 'is' });
  return (path) => matches(path.normalize());
}
