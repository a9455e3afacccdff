// What a source of files says about a path: its address for readers, and why it is left out.

import type { PathsConfig } from './config';

export function urlUnder(baseUrl: string, path: string): string {
  return baseUrl.replace(/\/?$/, '/') + path.split('/').map(encodeURIComponent).join('/');
}

export function tooLarge(size: number, maxBytes: number): string {
  return `the file is too large: ${size} bytes, and source.maxSize allows ${maxBytes}`;
}

/** For a file that exists and is out of scope. `excluded` is true if `exclude` names it. */
export function whyOutOfScope(
  { include }: PathsConfig,
  excluded: boolean,
): { reason: string; remedy: string } {
  if (excluded)
    return {
      reason: 'source.exclude matches its path',
      remedy: 'To index it, change source.exclude.',
    };
  return {
    reason: include
      ? 'source.include does not match its path'
      : 'it is hidden, or of a format that is not indexed by default',
    remedy: 'To index it, add a pattern for it to source.include.',
  };
}
