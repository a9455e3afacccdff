import type { Block, Outline } from '../outline';
import { parseText } from './text';

const HEADING = /^(={1,6}) +(\S.*)$/;
const ATTRIBUTE = /^:!?([\w-]+)!?:(?: +(.*))?$/;
/** Opens and closes a comment, a listing or a literal, within which nothing is markup. */
const FENCE = /^(\/{4,}|-{4,}|\.{4,}|\+{4,})$/;
const ONLY_MARKUP = /^(\[.*\]|\|===|={4,}|\*{4,}|_{4,}|\+|\/\/.*)$/;

export function parseAsciidoc(source: string): Outline {
  const blocks: Block[][] = [];
  const attributes = new Map<string, string>();
  let lines: string[] = [];
  let fence: string | null = null;
  const flush = (): void => {
    blocks.push(parseText(lines.join('\n')));
    lines = [];
  };
  const filledIn = (line: string): string =>
    line.replace(/\{([\w-]+)\}/g, (reference, name: string) => attributes.get(name) ?? reference);

  for (const line of source.split('\n').map((raw) => raw.trimEnd())) {
    const [heading, attribute] = [HEADING.exec(line), ATTRIBUTE.exec(line)];
    if (fence === line) fence = null;
    else if (fence?.startsWith('/')) continue;
    else if (fence !== null) lines.push(line);
    else if (FENCE.test(line)) fence = line;
    else if (attribute) attributes.set(attribute[1] as string, attribute[2] ?? '');
    else if (heading) {
      flush();
      blocks.push([{ text: filledIn(heading[2] as string), level: heading[1]?.length }]);
    } else if (!ONLY_MARKUP.test(line)) lines.push(filledIn(line));
  }
  flush();
  return {
    blocks: blocks.flat(),
    properties: { author: attributes.get('author'), language: attributes.get('lang') },
  };
}
