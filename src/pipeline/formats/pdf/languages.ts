// The data that OCR needs for each language. It comes from npm packages, and is never downloaded.
import { randomUUID } from 'node:crypto';
import { existsSync, lstatSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';

const EDITION = '4.0.0_best_int';

export const packageOf = (language: string): string => `@tesseract.js-data/${language}`;

/** Null if the language's package is not installed. */
export function packedDataOf(language: string): string | null {
  try {
    return require.resolve(`${packageOf(language)}/${EDITION}/${language}.traineddata.gz`);
  } catch {
    return null;
  }
}

/** The folder in which the languages lie unpacked, as the engine needs them. */
export function languageFolder(languages: string[]): string {
  const user = process.getuid?.();
  const folder = join(tmpdir(), `keelsync-ocr-${EDITION}-${user ?? 'user'}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (user !== undefined && lstatSync(folder).uid !== user)
    throw new Error(`${folder} belongs to another user`);
  for (const language of languages) {
    const [path, packed] = [join(folder, `${language}.traineddata`), packedDataOf(language)];
    if (existsSync(path)) continue;
    if (packed === null) throw new Error(`the package ${packageOf(language)} is not installed`);
    // Another process may be reading or writing the same file.
    const draft = `${path}.${randomUUID()}`;
    writeFileSync(draft, gunzipSync(readFileSync(packed)));
    renameSync(draft, path);
  }
  return folder;
}
