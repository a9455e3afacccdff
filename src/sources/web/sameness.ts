// Judges by a page's main text whether it is another's copy, or an error that came with status 200.
import type { Outline } from './outline';

const LONGEST_ERROR = 400;
const SUBJECT = '(page|article|document|product|post|content|file|url|item|resource)';
const MISSING = `(not (be )?found|does ?n.t exist|does not exist|n.t be found|no longer (exists|available)|(has been|was) (removed|deleted))`;
/** All of a title or a sentence, so that a page about such errors is not taken for one. */
const NOTICE = new RegExp(
  `^((oops|sorry|error|http|404)\\W*)*(404|((the|this|that) )?(requested )?(${SUBJECT} )?((that )?you.{0,25} (for|requested) )?((was|is|could|can) ?)?${MISSING}` +
    `|we (can.?t|cannot|could ?n.t|could not) find (the|this|that) ${SUBJECT}.{0,30}` +
    '|seite (wurde )?nicht gefunden|page (introuvable|non trouvée)|página no encontrada|pagina non trovata)\\W*(404\\W*)?$',
  'i',
);
const MENTIONS_MISSING = new RegExp(`${MISSING}|\\b404\\b`, 'i');

const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

/** The share of one text's runs of three words that the other has too. */
export function shareWithin(text: string, other: string): number {
  const runsOf = (words: string[]): string[] =>
    words.slice(0, Math.max(1, words.length - 2)).map((_, at) => words.slice(at, at + 3).join(' '));
  const [own, others] = [runsOf(wordsOf(text)), new Set(runsOf(wordsOf(other)))];
  if (own.length === 0) return others.size === 0 ? 1 : 0;
  return own.filter((run) => others.has(run)).length / own.length;
}

export function saysNotFound({ title, lines }: Outline): boolean {
  if (lines.join(' ').length > LONGEST_ERROR) return false;
  const parts = [title, ...lines.slice(0, 2)].flatMap((line) =>
    line.slice(0, LONGEST_ERROR).split(/ [|·–—-] |(?<=[.!]) /),
  );
  return parts.some((part) => part.length < 100 && NOTICE.test(part.trim()));
}

/** Whether a page is what its site answers for one that cannot exist. Such an answer often quotes the path. */
export function equalsErrorPage(
  page: { url: URL; outline: Outline },
  error: { url: URL; outline: Outline },
): boolean {
  const quotes = MENTIONS_MISSING.test(error.outline.lines.join(' '));
  const [own, other] = [page, error].map(({ url, outline }) => {
    const words = new Set(
      quotes ? [page.url, error.url, url].flatMap(({ pathname }) => wordsOf(pathname)) : [],
    );
    return wordsOf(outline.lines.join(' '))
      .filter((word) => !words.has(word))
      .join(' ');
  });
  // Every page of a site that scripts render looks the same, and that is another fault.
  return own === other && own !== '' && !/^loading\b|javascript/.test(own as string);
}
