// Which paths `include`, `exclude` and the defaults take.

import picomatch from 'picomatch';
import { formatOf } from '../../formats/index';
import { globMatcher } from '../../settings/globs';
import type { PathsConfig } from './config';

/** Paths are relative to the folder, with forward slashes. */
export interface Scope {
  /** Whether a subfolder can hold a wanted file, given that its parent can. */
  enters(path: string, name: string): boolean;
  /** Whether a file is wanted, given that its folder is entered. */
  takes(path: string, name: string): boolean;
  /** Whether a file is left out only because no parser takes its extension. */
  skips(path: string, name: string): boolean;
  /** Whether `exclude` names the path or a folder above it. */
  excludes(path: string): boolean;
}

const folded = (path: string): string => path.normalize().toLowerCase();

export function scopeOf({ include, exclude }: PathsConfig): Scope {
  const excluded = exclude.length > 0 ? globMatcher(exclude, { dot: true }) : () => false;
  const included = include && globMatcher(include, { dot: false });
  const bases = (include ?? ['**']).map((pattern) => {
    const base = picomatch.scan(pattern, { unescape: true }).base.replace(/\/$/, '');
    return base === '' ? '' : `${folded(base)}/`;
  });
  const namesHidden = include?.some((pattern) =>
    /(^|[/{,(|])\.[^/]*\//.test(pattern.replace(/^\.\//, '')),
  );

  return {
    excludes: (path) =>
      path.split('/').some((_, at, names) => excluded(names.slice(0, at + 1).join('/'))),
    enters(path, name) {
      if ((name.startsWith('.') && !namesHidden) || excluded(path)) return false;
      const folder = `${folded(path)}/`;
      return bases.some((base) => folder.startsWith(base) || base.startsWith(folder));
    },
    skips: (path, name) =>
      !included && !/^(\.|~\$)/.test(name) && !excluded(path) && formatOf(name) === undefined,
    takes(path, name) {
      // Office keeps a lock file, with the document's extension, beside each open document.
      if (name.startsWith('~$') || excluded(path)) return false;
      return included ? included(path) : !name.startsWith('.') && formatOf(name) !== undefined;
    },
  };
}

/** True only for a key that a listing could yield, which rules out any path that leaves the folder. */
export function inScope(scope: Scope, key: string): boolean {
  const names = key.split('/');
  const barred = process.platform === 'win32' ? /^\.{0,2}$|[\0\\:]/ : /^\.{0,2}$|\0/;
  return names.every((name, index) => {
    if (barred.test(name)) return false;
    const path = names.slice(0, index + 1).join('/');
    return index === names.length - 1 ? scope.takes(path, name) : scope.enters(path, name);
  });
}
