import { isLosslessNumber, parse } from 'lossless-json';
import type { Block, Outline } from '../outline';
import { parseText } from './text';

const isLeaf = (value: unknown): boolean =>
  typeof value !== 'object' || value === null || isLosslessNumber(value);

/** An object's plain values make one block, each on a line behind its name. */
function addBlocks(value: unknown, name: string, blocks: Block[]): void {
  const members: [string, unknown][] = isLeaf(value)
    ? [[name, value]]
    : Object.entries(value as object).map(([key, member]) => [
        Array.isArray(value) ? name : key,
        member,
      ]);
  const lines = members
    .filter(([, member]) => isLeaf(member) && member !== null && member !== '')
    .map(([key, member]) => (key === '' ? String(member) : `${key}: ${String(member)}`));
  if (name !== '' && !Array.isArray(value)) lines.unshift(name);
  blocks.push({ text: lines.join('\n') });
  for (const [key, member] of members) if (!isLeaf(member)) addBlocks(member, key, blocks);
}

function valuesOf(source: string): unknown[] | null {
  for (const texts of [[source], source.split('\n').filter((line) => line.trim() !== '')]) {
    try {
      return texts.map((text) => parse(text, null, { onDuplicateKey: ({ newValue }) => newValue }));
    } catch {
      continue;
    }
  }
  return null;
}

/** One value, or one on each line. Anything else, such as JSON with comments, is read as text. */
export function parseJson(source: string): Outline {
  const values = valuesOf(source);
  if (values === null) return { blocks: parseText(source) };
  const blocks: Block[] = [];
  for (const value of values) addBlocks(value, '', blocks);
  return { blocks };
}
