// Applies the scope of a folder to a bucket, whose keys need not be tidy paths.

import { posix } from 'node:path';
import { inScope, scopeOf } from '../paths/scope';
import type { S3SourceConfig } from './config';

/** `skipped` is in scope, but of a format that no parser takes. */
export type Verdict = 'wanted' | 'skipped' | 'excluded' | 'unwanted';

const isName = (part: string): boolean => !/^\.{0,2}$/.test(part);

/** False if a server or a proxy may take the path for another, as with `a//b` or `a/../b`. */
export function isTidy(path: string): boolean {
  return path.split('/').every(isName);
}

export function judgeWith(config: S3SourceConfig): (path: string) => Verdict {
  const scope = scopeOf(config);
  const tidied = (path: string): string => path.split('/').filter(isName).join('/');

  return (path) => {
    // Consoles make an empty object with such a key to show a folder.
    if (path === '' || path.endsWith('/')) return 'unwanted';
    const plain = tidied(path);
    // An exclusion holds however an upload spelled the path, also with the separator of Windows.
    const slashed = path.replaceAll('\\', '/');
    const spellings = new Set([plain, tidied(slashed), tidied(posix.normalize(slashed))]);
    if ([...spellings].some((one) => one !== '' && scope.excludes(one))) return 'excluded';
    // The state store cannot hold this character.
    if (path.includes('\0')) return 'skipped';
    if (inScope(scope, plain)) return 'wanted';
    const names = plain.split('/');
    const name = names.pop() as string;
    const entered = names.every((own, at) => scope.enters(names.slice(0, at + 1).join('/'), own));
    return name !== '' && entered && scope.skips(plain, name) ? 'skipped' : 'unwanted';
  };
}
