import fc from 'fast-check';
import { type Chunk, chunksOf } from '../../src/pipeline/chunks';
import type { Block } from '../../src/pipeline/outline';

const SEED = 20_260_101;
const runs = { seed: SEED, numRuns: 300 };

const unit = fc.constantFrom(...'aeinrstAé李😀', ' ', ' ', '. ', '。', '\n', ':');
const text = (maxLength: number) =>
  fc
    .string({ unit, minLength: 1, maxLength, size: 'max' })
    .map((it) => it.trim())
    .filter(Boolean);
const blocks = (paragraph: fc.Arbitrary<string>) =>
  fc.array(
    fc.oneof(
      { weight: 6, arbitrary: paragraph.map((it): Block => ({ text: it })) },
      {
        weight: 1,
        arbitrary: fc.record({ text: text(30), level: fc.integer({ min: 1, max: 6 }) }),
      },
    ),
    { minLength: 1, maxLength: 40, size: 'max' },
  );
const size = fc.integer({ min: 100, max: 400 });

const squeezed = (texts: string[]) => texts.join('').replace(/\s/g, '');
const textsOf = (items: { text: string }[]) => items.map((it) => it.text);

function newIn(after: Chunk[], before: Chunk[]): number {
  const known = new Set(textsOf(before));
  return textsOf(after).filter((it) => !known.has(it)).length;
}

test('chunks are numbered, within the size, not blank, and never split a character', () => {
  fc.assert(
    fc.property(blocks(fc.oneof(text(20), text(500))), size, (document, limit) => {
      const faulty = chunksOf(document, limit).filter(
        (it, index) =>
          it.position !== index || it.text.length > limit || /^\s*$|\p{Cs}/u.test(it.text),
      );
      expect(faulty).toEqual([]);
    }),
    runs,
  );
});

test('the chunks hold all of the text, once and in order, and every heading', () => {
  fc.assert(
    fc.property(blocks(fc.oneof(text(20), text(500))), size, (document, limit) => {
      // Digits mark the headings, since no paragraph has any.
      const marked = document.map((it, n) => (it.level ? { ...it, text: `${1000 + n}` } : it));
      const chunks = chunksOf(marked, limit);
      expect(squeezed(textsOf(chunks)).replace(/\d/g, '')).toBe(
        squeezed(textsOf(marked.filter((it) => !it.level))),
      );
      const shown = chunks.map((it) => `${it.heading} ${it.text}`).join(' ');
      expect(marked.filter((it) => it.level && !shown.includes(it.text))).toEqual([]);
    }),
    runs,
  );
});

describe.each([
  ['short', 20, 150],
  ['equal', 300, 300],
  ['half a chunk', 450, 480],
  ['mixed', 40, 900],
  ['long', 900, 2000],
])('with %s paragraphs', (_, least, most) => {
  let state = SEED;
  const below = (limit: number) => (state = (state * 48_271) % 2_147_483_647) % limit;
  function paragraph(): Block {
    const length = least + below(most - least + 1);
    let written = '';
    while (written.length < length)
      written += `W${below(10 ** (1 + below(7)))}${below(15) === 0 ? '. ' : ' '}`;
    return { text: `${written.slice(0, length).trim()}.` };
  }
  const document = Array.from({ length: Math.round(170_000 / (least + most)) }, paragraph);
  const before = chunksOf(document, 1000);

  test('chunks are nearly full', () => {
    expect(
      before.map((it) => it.text.length).sort((a, b) => a - b)[before.length >> 1],
    ).toBeGreaterThan(750);
  });

  test('an edit of one paragraph makes at most 4 new chunks of about 100, on average over 200', () => {
    let made = 0;
    for (let edit = 0; edit < 200; edit++) {
      const at = below(document.length);
      const { text: old } = document[at];
      const cut = below(old.length);
      const replacements = [
        [],
        [paragraph()],
        [{ text: old }, paragraph()],
        [{ text: `${old.slice(0, cut)} some more words ${old.slice(cut)}` }],
      ];
      made += newIn(chunksOf(document.toSpliced(at, 1, ...replacements[edit % 4]), 1000), before);
    }
    expect(made / 200).toBeLessThanOrEqual(4);
  });
});

test('each chunk of a table starts with its header, and holds whole rows', () => {
  const rows = Array.from({ length: 300 }, (_, n) => `Part ${n}. Spare | ${n * 7}`);
  const chunks = chunksOf(
    [
      { text: 'Stock', level: 1 },
      { text: ['Name | Count', ...rows].join('\n'), headerRows: 1 },
    ],
    300,
  );
  const lines = chunks.map((it) => it.text.replace('Stock\n\n', '').split('\n'));
  expect(new Set(lines.map(([first]) => first))).toEqual(new Set(['Name | Count']));
  expect(lines.flatMap((own) => own.slice(1))).toEqual(rows);
});

test('a row added to a long table changes only the chunks near it', () => {
  const rows = Array.from({ length: 3000 }, (_, n) => `Part ${n} | ${(n * 7919) % 1000} in stock`);
  const chunk = (lines: string[]) => chunksOf([{ text: lines.join('\n') }], 1000);
  const before = chunk(rows);
  expect(before.length).toBeGreaterThan(50);
  let made = 0;
  for (let at = 0; at < rows.length; at += 100)
    made += newIn(chunk(rows.toSpliced(at, 0, `New part ${at}`)), before);
  expect(made / 30).toBeLessThanOrEqual(4);
});

test('a very long run of short paragraphs is packed tightly, to stay within maxCount', () => {
  const document = Array.from({ length: 30_000 }, (_, n) => ({ text: `Entry number ${n}.` }));
  const chunks = chunksOf(document, 1000);
  expect(chunks.length).toBeLessThan(2000);
  expect(squeezed(textsOf(chunks))).toBe(squeezed(textsOf(document)));
});
