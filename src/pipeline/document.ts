import type { Fields } from '../model/target';
import type { Chunk } from './chunks';
import type { JsonObject } from './steps';
import { digitsOf } from './vectors';

export interface Draft {
  /** The JSON object of every field but `chunks`. */
  head: string;
  chunks: Chunk[];
}

export function fieldsOf(dimensions: number | undefined): Fields {
  return {
    title: { type: 'text' },
    url: { type: 'keyword' },
    text: { type: 'prose' },
    labels: { type: 'keyword' },
    metadata: {
      type: 'object',
      fields: { path: { type: 'keyword' }, format: { type: 'keyword' } },
    },
    chunks: {
      type: 'nested',
      fields: {
        text: { type: 'prose' },
        heading: { type: 'text' },
        position: { type: 'integer' },
        ...(dimensions === undefined ? {} : { vector: { type: 'vector', dimensions } }),
      },
    },
  };
}

export function withoutVectors(stored: JsonObject): JsonObject {
  for (const chunk of stored.chunks as JsonObject[]) delete chunk.vector;
  return stored;
}

export function jsonWithVectors({ head, chunks }: Draft, vectors: Float32Array[]): string {
  const entries = chunks.map((chunk, index) => {
    const vector = vectors[index];
    return vector ? { ...chunk, vector: digitsOf(vector) } : chunk;
  });
  return `${head.slice(0, -1)},"chunks":${JSON.stringify(entries)}}`;
}
