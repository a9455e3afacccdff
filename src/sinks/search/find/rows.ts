// Finds the best rows of a table, by all of their fields.
import { READERS_FIELD, RULE_FIELD } from '../../../model/access';
import type { Hit, Question } from '../../../model/search';
import type { Fields } from '../../../model/target';
import { isJson } from '../json';
import { anyOf } from '../queries';
import type { Json } from '../vendor';
import { ask, type Found, type Place, within } from './ask';
import { fuse } from './fusion';

const LEAST_CANDIDATES = 50;
const LONGEST_PASSAGE = 1000;

function wordsIn(text: string, fields: Fields, prefix = ''): Json {
  const nested = (own: Fields, path: string): Json[] =>
    Object.entries(own).flatMap(([name, field]) => {
      if (!('fields' in field)) return [];
      if (field.type === 'object') return nested(field.fields, `${path}${name}.`);
      return {
        nested: {
          path: path + name,
          score_mode: 'max',
          ignore_unmapped: true,
          query: wordsIn(text, field.fields, `${path}${name}.`),
        },
      };
    });
  return anyOf(
    { multi_match: { query: text, type: 'most_fields', fields: [`${prefix}*`], lenient: true } },
    ...nested(fields, prefix),
  );
}

/** Only text, since a number may have lost digits on its way here. */
function linesOf(value: unknown, name: string): string[] {
  if (typeof value === 'string') return [`${name}: ${value}`];
  if (Array.isArray(value)) return value.flatMap((one) => linesOf(one, name));
  return isJson(value)
    ? Object.entries(value).flatMap(([key, one]) => linesOf(one, name ? `${name}.${key}` : key))
    : [];
}

function hitOf({ _id: id, _source: row }: Found, score: number, text: string): Hit {
  const words = text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const matches = (line: string): number =>
    Number(words.some((word) => line.toLowerCase().includes(word)));
  const lines = linesOf(row, '').sort((a, b) => matches(b) - matches(a));
  const title = [row.title, row.name, row.subject].find((value) => typeof value === 'string') ?? id;
  const passage = lines
    .join('\n')
    .slice(0, LONGEST_PASSAGE)
    .replace(/\p{Cs}/gu, '');
  return { id, score, title, url: typeof row.url === 'string' ? row.url : null, passage };
}

export async function findRows(
  place: Place,
  fields: Fields,
  { text, limit }: Question,
): Promise<Hit[]> {
  const { scope, meaning } = place;
  const size = meaning ? Math.max(limit, LEAST_CANDIDATES) : limit;
  const find = (query: Json): Promise<Found[]> =>
    ask(place, {
      size,
      _source: { excludes: ['_keelsync', RULE_FIELD, READERS_FIELD, 'vector'] },
      query: within(scope, query),
    });
  const [byWords, byMeaning] = await Promise.all([
    find(wordsIn(text, fields)),
    meaning ? find(meaning.queries.nearest('vector', meaning.vector, size, scope)) : [],
  ]);
  const scores = (found: Found[]): Map<string, number> =>
    new Map(found.map(({ _id, _score }) => [_id, _score ?? 0]));
  const rows = new Map([...byWords, ...byMeaning].map((row) => [row._id, row]));
  return fuse(scores(byWords), scores(byMeaning), limit).map(([id, score]) =>
    hitOf(rows.get(id) as Found, score, text),
  );
}
