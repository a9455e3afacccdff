// Lets a word find its other English forms. It is done to the question, since not every cluster has
// a stemmer, and an index of another language then loses nothing.
import type { Json } from '../vendor';

const OTHER_FORM = 0.7;

function formsOf(word: string): string[] {
  const stem = word.replace(/(?<=...)(ies|ied|ing|ed|es|(?<!s)s|e|y)$/, '');
  const ending = word.slice(stem.length);
  if (/^(ies|ied|y)$/.test(ending))
    return ['y', 'ies', 'ied', 'ying', "y's"].map((own) => stem + own);
  // The e of "notes" belongs to the word, and that of "boxes" does not.
  const endsInE = ending === 'e' || (ending === 'es' && !/(ss|x|z|ch|sh)$/.test(stem));
  const mayEndInE = endsInE || ending === 'ed' || ending === 'ing';
  const bases = [...(endsInE ? [] : [stem]), ...(mayEndInE ? [`${stem}e`] : [])];
  const plural = (base: string): string => base + (/(s|x|z|ch|sh)$/.test(base) ? 'es' : 's');
  return [
    ...bases,
    ...bases.map(plural),
    `${word}'s`,
    `${stem}ed`,
    `${stem}ing`,
    ...(mayEndInE && /(.)\1$/.test(stem) ? [stem.slice(0, -1)] : []),
  ];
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
      const others = [
        ...new Set(possessive ? [word] : formsOf(word).filter((form) => form !== word)),
      ];
      return {
        dis_max: {
          queries: [
            exact,
            ...others.map((query) => ({ match: { [field]: { query, boost: OTHER_FORM } } })),
          ],
        },
      };
    });
}
