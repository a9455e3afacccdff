// Joins a ranking by words with one by meaning. Scores are mixed, not ranks: a rank would hide how
// far a rare word puts one passage ahead of the rest.

const WEIGHT_OF_WORDS = 0.65;

/** From 1 for the best to 0 for `floor`. */
function scaled(scores: Map<string, number>, floor: number): (key: string) => number {
  const span = Math.max(floor, ...scores.values()) - floor;
  return (key) =>
    span > 0 ? ((scores.get(key) ?? floor) - floor) / span : Number(scores.has(key));
}

/** The best keys, with scores from 0 to 1. */
export function fuse(
  byWords: Map<string, number>,
  byMeaning: Map<string, number>,
  limit: number,
): [string, number][] {
  const words = scaled(byWords, 0);
  // Even unrelated texts have a cosine above 0, so the least that was seen stands for none.
  const meaning = scaled(byMeaning, Math.min(...byMeaning.values()));
  const weight = byMeaning.size === 0 ? 1 : WEIGHT_OF_WORDS;
  return [...new Set([...byWords.keys(), ...byMeaning.keys()])]
    .map((key): [string, number] => [key, weight * words(key) + (1 - weight) * meaning(key)])
    .sort(([, a], [, b]) => b - a)
    .slice(0, limit);
}
