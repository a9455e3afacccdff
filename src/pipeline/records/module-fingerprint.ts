import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { hashOf } from '../../model/digest';

const RELATIVE_IMPORT = /\b(?:require|import|from)\s*\(?\s*['"`](\.\.?(?:\/[^'"`\n]*)?)['"`]/g;

function resolved(specifier: string, importer: string): string[] {
  try {
    return [createRequire(importer).resolve(specifier)];
  } catch {
    // The match was in a comment, or the module is broken, which loading it will report.
    return [];
  }
}

/**
 * A hash of a module and of the files that it imports by a relative path, found without running it.
 * Paths and line endings are left out, so that every worker's checkout gives the same hash.
 */
export async function fingerprintOfModule(entry: string): Promise<string> {
  const paths = new Set([entry]);
  const hashes: string[] = [];
  for (const path of paths) {
    const source = new TextDecoder().decode(await readFile(path)).replaceAll('\r\n', '\n');
    hashes.push(hashOf(source));
    for (const [, specifier = ''] of source.matchAll(RELATIVE_IMPORT)) {
      for (const found of resolved(specifier, path)) paths.add(found);
    }
  }
  return hashOf(hashes.join());
}
