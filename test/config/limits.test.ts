import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readYamlFile } from '../../src/config/yaml-file';
import { glob, globMatcher } from '../../src/settings/globs';

function read(text: string) {
  const file = join(mkdtempSync(join(tmpdir(), 'config-')), 'keelsync.yaml');
  writeFileSync(file, text);
  return readYamlFile(file).value;
}

test.each([
  ['brackets', '['.repeat(900_000), /100 levels/],
  ['dashes', '- '.repeat(900_000), /100 levels/],
  ['keys', '{a: '.repeat(400_000), /100 levels/],
  ['list items', `[${'a,'.repeat(950_000)}]`, /300,000/],
  ['lines', '-\n'.repeat(950_000), /300,000/],
])('a config of endless %s is refused with its limit', (_name, text, limit) => {
  expect(() => read(text)).toThrow(limit);
});

test('a config with 10,000 tables is read', () => {
  expect(read('- name: public.table\n'.repeat(10_000))).toHaveLength(10_000);
});

test('a glob with Windows separators is refused, and an escaped bracket is not', () => {
  const accepted = ['hr\\**', 'hr\\pay.md', '**\\*.md', 'a\\[1\\].md', 'a[*].md'].filter(
    (pattern) => glob.safeParse(pattern).success,
  );
  expect(accepted).toEqual(['a\\[1\\].md', 'a[*].md']);
  expect(['a[1].md', 'a*.md', 'ab.md'].map(globMatcher(accepted, { dot: true }))).toEqual([
    true,
    true,
    false,
  ]);
});
