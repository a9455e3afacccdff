// What a team would build without Keelsync: LangChain's splitter, then a model, BM25, or both.
import { homedir } from 'node:os';
import { join } from 'node:path';
import { RecursiveCharacterTextSplitter } from '@langchain/textsplitters';

export const [MODEL, CHUNK_SIZE, TOP] = ['Xenova/all-MiniLM-L6-v2', 1000, 5];
const [OVERLAP, K1, B, FUSION_RANK] = [200, 1.2, 0.75, 60];

export const wordsOf = (text: string): string[] =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu) ?? [];

const ranked = (scores: number[]): number[] =>
  [...scores.keys()].sort((a, b) => scores[b] - scores[a]);

function bm25(chunks: string[]): (question: string) => number[] {
  const texts = chunks.map(wordsOf);
  const mean = texts.flat().length / texts.length;
  const postings = new Map<string, Map<number, number>>();
  texts.forEach((words, at) => {
    for (const word of words) {
      const counts = postings.get(word) ?? new Map<number, number>();
      postings.set(word, counts.set(at, (counts.get(at) ?? 0) + 1));
    }
  });
  return (question) => {
    const scores = texts.map(() => 0);
    for (const counts of wordsOf(question).flatMap((word) => postings.get(word) ?? [])) {
      const rarity = Math.log(1 + (texts.length - counts.size + 0.5) / (counts.size + 0.5));
      for (const [at, count] of counts)
        scores[at] += (rarity * count) / (count + K1 * (1 - B + (B * texts[at].length) / mean));
    }
    return scores;
  };
}

export async function baselinesFor(
  texts: string[],
): Promise<(question: string) => Promise<Record<string, string[]>>> {
  const splitter = new RecursiveCharacterTextSplitter({
    chunkSize: CHUNK_SIZE,
    chunkOverlap: OVERLAP,
  });
  const chunks = (await Promise.all(texts.map((text) => splitter.splitText(text)))).flat();
  const { env, pipeline } = await import('@huggingface/transformers');
  env.cacheDir =
    process.env.KEELSYNC_MODEL_CACHE ?? join(homedir(), '.cache', 'keelsync', 'models');
  const model = await pipeline('feature-extraction', MODEL, { dtype: 'fp32' });
  const embed = async (text: string) =>
    (await model(text, { pooling: 'mean', normalize: true })).data as Float32Array;
  const vectors: Float32Array[] = [];
  for (const chunk of chunks) vectors.push(await embed(chunk));
  const byWords = bm25(chunks);

  return async (question) => {
    const asked = await embed(question);
    const meaning = ranked(
      vectors.map((vector) => vector.reduce((sum, value, at) => sum + value * asked[at], 0)),
    );
    const words = ranked(byWords(question));
    const fused = chunks.map(() => 0);
    for (const order of [meaning, words])
      order.forEach((at, rank) => (fused[at] += 1 / (FUSION_RANK + rank + 1)));
    const top = (order: number[]) => order.slice(0, TOP).map((at) => chunks[at]);
    return {
      'the model alone': top(meaning),
      'BM25 alone': top(words),
      'rank fusion of the two': top(ranked(fused)),
    };
  };
}
