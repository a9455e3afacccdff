// Lets a word find its other English forms. It is done to the question, since not every cluster has
// a stemmer, and an index of another language then loses nothing.
import type { Json } from '../vendor';

const OTHER_FORM = 0.7;
const ENDINGS = ['', 's', 'ed', 'ing'];

function formsOf(word: string): string[] {
  const stem = word.replace(/(?<=...)(ies|ied|ing|ed|es|(?<!s)s|e|y)$/, '');
  const ending = word.slice(stem.length);
  const forms = /^(ies|ied|y)$/.test(ending)
    ? ['y', 'ies', 'ied', 'ying'].map((own) => stem + own)
    : [...ENDINGS, 'e', 'es'].map((own) => stem + own);
  return [...forms, stem.replace(/(.)\1$/, '$1'), `${word}s`, `${word}'s`].filter(
    (form) => form !== word,
  );
}

/** Each word counts once, by the form that matches best. */
export function anyForm(field: string, text: string): Json[] {
  return text
    .split(/\s+/)
    .filter((typed) => /[\p{L}\p{N}]/u.test(typed))
    .map((typed) => {
      const [, word, possessive] = /^\W*([a-z]{4,})(['’]s)?\W*$/.exec(typed.toLowerCase()) ?? [];
      const exact = { match: { [field]: typed } };
      if (word === undefined) return exact;
      const others = [...new Set(possessive ? [word] : formsOf(word))].join(' ');
      return {
        dis_max: { queries: [exact, { match: { [field]: { query: others, boost: OTHER_FORM } } }] },
      };
    });
}
