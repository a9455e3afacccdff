// Works out the numbers that Word shows before list items and headings. A file stores only the rules.
import type { Document, Element } from 'domhandler';
import { all, attribute, child } from '../xml-tree';

const MAX_STYLE_DEPTH = 20;
const ROMAN = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
});

const valueOf = (parent: Element | undefined, name: string): string | undefined =>
  attribute(child(parent, name), 'val');

function written(number: number, format = 'decimal'): string {
  if (!/Roman|Letter/.test(format) || number < 1 || number > 4000)
    return String(number).padStart(format === 'decimalZero' ? 2 : 1, '0');
  let text = '';
  if (format.endsWith('Letter'))
    text = String.fromCharCode(97 + ((number - 1) % 26)).repeat(Math.ceil(number / 26));
  else
    for (const [letters, worth] of ROMAN) for (; number >= worth; number -= worth) text += letters;
  return format.startsWith('upper') ? text.toUpperCase() : text;
}

/** Returns a function that gives each paragraph's label, if it is called for them in order. */
export function labeller(
  numbering: Document | null,
  styles: Document | null,
): (paragraph: Element) => string {
  const by = (elements: Element[], key: string): Map<string | undefined, Element> =>
    new Map(elements.map((element) => [attribute(element, key), element]));
  const [lists, kinds] = [
    by(all(numbering, 'num'), 'numId'),
    by(all(numbering, 'abstractNum'), 'abstractNumId'),
  ];
  const styleById = by(all(styles, 'style'), 'styleId');
  /** Lists of one kind count on from each other, unless one says where it starts. */
  const counters = new Map<Element | undefined, (number | undefined)[]>();
  const started = new Set<Element>();

  function setting(paragraph: Element | undefined, name: string): string | undefined {
    let owner = paragraph;
    for (let depth = 0; owner && depth < MAX_STYLE_DEPTH; depth++) {
      const own = valueOf(child(child(owner, 'pPr'), 'numPr'), name);
      if (own !== undefined) return own;
      owner = styleById.get(
        valueOf(child(owner, 'pPr'), 'pStyle') ?? valueOf(owner, 'basedOn') ?? '',
      );
    }
    return undefined;
  }

  function kindOf(list: Element | undefined): Element | undefined {
    return kinds.get(valueOf(list, 'abstractNumId') ?? '');
  }

  return (paragraph) => {
    const list = lists.get(setting(paragraph, 'numId') ?? '');
    if (!list) return '';
    const linked = styleById.get(valueOf(kindOf(list), 'numStyleLink') ?? '');
    const kind = linked ? kindOf(lists.get(setting(linked, 'numId') ?? '')) : kindOf(list);
    const at = (parent: Element | undefined, name: string, level: number): Element | undefined =>
      all(parent, name).find((one) => Number(attribute(one, 'ilvl')) === level);
    const ruleAt = (level: number): Element | undefined =>
      at(list, 'lvl', level) ?? at(kind, 'lvl', level);
    const startAt = (level: number): number => Number(valueOf(ruleAt(level), 'start') ?? 1);

    const depth = Math.min(8, Number(setting(paragraph, 'ilvl')) || 0);
    const format = valueOf(ruleAt(depth), 'numFmt');
    const counts = (counters.get(kind) ?? []).slice(0, depth + 1);
    const override = at(list, 'lvlOverride', depth);
    const restart =
      override && !started.has(override) ? valueOf(override, 'startOverride') : undefined;
    if (override) started.add(override);
    counts[depth] =
      restart === undefined ? (counts[depth] ?? startAt(depth) - 1) + 1 : Number(restart);
    counters.set(kind, counts);
    if (format === 'bullet') return '-';
    if (format === 'none') return '';
    return (valueOf(ruleAt(depth), 'lvlText') ?? `%${depth + 1}.`).replace(
      /%(\d)/g,
      (_, digit: string) => {
        const level = Number(digit) - 1;
        return written(counts[level] ?? startAt(level), valueOf(ruleAt(level), 'numFmt'));
      },
    );
  };
}
