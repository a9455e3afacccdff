import { stringify } from 'yaml';

/** Text as YAML on one line whatever it holds, so that it can also stand in a comment. */
export function yamlScalar(text: string): string {
  return /[\p{C}\p{Zl}\p{Zp}]/u.test(text)
    ? JSON.stringify(text)
    : stringify(text, { lineWidth: 0 }).trimEnd();
}
