// Finds the best passages of files and pages: first the documents that hold any, then the scores of
// their chunks, and last the text of the winners.
import { anyOf } from '../queries';
import { anyForm } from './word-forms';
import { z } from 'zod';
import type { Hit, Question } from '../../../model/search';
import type { Json } from '../vendor';
import { ask, type Found, type Place, within } from './ask';
import { fuse } from './fusion';

const LEAST_DOCUMENTS = 20;
/** The most that an index gives by default, as its max_inner_result_window says. */
const CHUNKS_PER_DOCUMENT = 100;
const VECTOR = 'chunks.vector';
const TITLE_BOOST = 0.3;
const HEADING_BOOST = 0.15;

const described = z.object({
  title: z.string().catch(''),
  url: z.string().nullable().catch(null),
  metadata: z.object({ format: z.string() }).catch({ format: '' }),
});
const chunk = z.object({
  text: z.string().catch(''),
  headings: z.array(z.string()).optional(),
  page: z.int().optional(),
  anchor: z.string().optional(),
});

const inChunks = (query: Json, shown?: Json): Json => ({
  nested: {
    path: 'chunks',
    score_mode: 'max',
    query,
    ...(shown && { inner_hits: { size: CHUNKS_PER_DOCUMENT, ...shown } }),
  },
});

function wordsIn(text: string): Json {
  return anyOf(...anyForm('chunks.text', text), {
    match: { 'chunks.headings': { query: text, boost: HEADING_BOOST } },
  });
}

function linkOf(
  url: string | null,
  format: string,
  { page, anchor }: z.output<typeof chunk>,
): string | null {
  const place = anchor
    ? encodeURIComponent(anchor)
    : format === 'pdf' && page
      ? `page=${page}`
      : null;
  return url === null || place === null ? url : `${url.replace(/#.*/s, '')}#${place}`;
}

/** The documents with a good chunk. */
interface Candidates {
  /** By id: the version that was within the scope. */
  versions: Map<string, number | undefined>;
  /** By id: how well the title matches. */
  titles: Map<string, number>;
}

async function candidates(place: Place, { text, limit }: Question): Promise<Candidates> {
  const { scope, meaning } = place;
  const size = Math.max(limit, LEAST_DOCUMENTS);
  const queries = [
    within(scope, { match: { title: { query: text, boost: TITLE_BOOST } } }),
    within(scope, inChunks(wordsIn(text))),
    ...(meaning
      ? [within(scope, inChunks(meaning.queries.nearest(VECTOR, meaning.vector, size, scope)))]
      : []),
  ];
  const found = await Promise.all(
    queries.map((query) => ask(place, { size, query, version: true })),
  );
  return {
    versions: new Map(found.flat().map(({ _id, _version }) => [_id, _version])),
    titles: new Map(found[0]?.map(({ _id, _score }) => [_id, _score ?? 0])),
  };
}

const keyOf = (id: string, position: number): string => `${position} ${id}`;
const partsOf = (key: string): [id: string, position: number] => [
  key.slice(key.indexOf(' ') + 1),
  parseInt(key),
];

function scoresIn(found: Found[], name: string): Map<string, number> {
  return new Map(
    found.flatMap(({ _id, inner_hits }) =>
      (inner_hits[name]?.hits.hits ?? []).map(
        ({ _nested, _score }) => [keyOf(_id, _nested.offset), _score ?? 0] as const,
      ),
    ),
  );
}

async function rank(
  place: Place,
  question: Question,
  { versions, titles }: Candidates,
): Promise<[string, number][]> {
  const ids = [...versions.keys()];
  if (ids.length === 0) return [];
  const should = [inChunks(wordsIn(question.text), { name: 'words', _source: false })];
  if (place.meaning)
    should.push(
      inChunks(place.meaning.queries.similarity(VECTOR, place.meaning.vector), {
        name: 'meaning',
        _source: false,
      }),
    );
  const found = await ask(place, {
    size: ids.length,
    query: { bool: { filter: { ids: { values: ids } }, should } },
  });
  const words = scoresIn(found, 'words');
  const matched = new Set([...words.keys()].map((key) => partsOf(key)[0]));
  for (const [key, score] of words) words.set(key, score + (titles.get(partsOf(key)[0]) ?? 0));
  // A document that only its title finds is shown by its start.
  for (const [id, score] of titles) if (!matched.has(id)) words.set(keyOf(id, 0), score);
  return fuse(words, scoresIn(found, 'meaning'), question.limit);
}

export async function findPassages(place: Place, question: Question): Promise<Hit[]> {
  const chosen = await candidates(place, question);
  const best = (await rank(place, question, chosen)).map(
    ([key, score]) => [...partsOf(key), score] as const,
  );
  const ids = [...new Set(best.map(([id]) => id))];
  if (ids.length === 0) return [];
  const shown = { name: 'best', _source: { excludes: [VECTOR] } };
  const should = inChunks(
    { terms: { 'chunks.position': best.map(([, position]) => position) } },
    shown,
  );
  const fetch = (...scope: Json[]): Promise<Found[]> =>
    ask(place, {
      size: ids.length,
      version: true,
      _source: ['title', 'url', 'metadata.format'],
      query: { bool: { filter: [...scope, { ids: { values: ids } }], should } },
    });
  // A reader's filter is costly, so it is applied again only if a document was written meanwhile.
  let found = await fetch();
  if (found.some(({ _id, _version }) => _version !== chosen.versions.get(_id)))
    found = await fetch(place.scope);
  return best.flatMap(([id, position, score]) => {
    const document = found.find(({ _id }) => _id === id);
    if (!document) return [];
    const { title, url, metadata } = described.parse(document._source);
    const own = chunk.parse(
      document.inner_hits.best?.hits.hits.find(({ _nested }) => _nested.offset === position)
        ?._source ?? {},
    );
    const { text: passage, ...where } = own;
    return { id, score, title, url: linkOf(url, metadata.format, own), passage, ...where };
  });
}
