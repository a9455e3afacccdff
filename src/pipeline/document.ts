import type { Fields } from '../model/target';
import type { Chunk } from './chunks';
import type { JsonObject } from './steps';
import { digitsOf } from './vectors';

export interface Draft {
  /** The JSON object of every field but `chunks`. */
  head: string;
  /** What may differ while the content stands, and so is no reason to write. */
  incidental: { modified?: string; size?: number };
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
      fields: {
        path: { type: 'keyword' },
        format: { type: 'keyword' },
        modified: { type: 'date' },
        created: { type: 'date' },
        author: { type: 'text' },
        language: { type: 'keyword' },
        pages: { type: 'integer', lenient: true },
        size: { type: 'long', lenient: true },
        from: { type: 'keyword' },
        to: { type: 'keyword' },
        date: { type: 'date' },
      },
    },
    chunks: {
      type: 'nested',
      fields: {
        text: { type: 'prose' },
        heading: { type: 'text' },
        headings: { type: 'text' },
        position: { type: 'integer' },
        page: { type: 'integer' },
        anchor: { type: 'keyword' },
        ...(dimensions === undefined ? {} : { vector: { type: 'vector', dimensions } }),
      },
    },
  };
}

/** A stored document without what a comparison with its draft must pass over. */
export function comparable(stored: JsonObject, { incidental }: Draft): JsonObject {
  for (const name of Object.keys(incidental)) delete (stored.metadata as JsonObject)[name];
  for (const chunk of stored.chunks as JsonObject[]) delete chunk.vector;
  return stored;
}

export function jsonWithVectors(
  { head, chunks, incidental }: Draft,
  vectors: Float32Array[],
): string {
  const entries = chunks.map((chunk, index) => {
    const vector = vectors[index];
    return vector ? { ...chunk, vector: digitsOf(vector) } : chunk;
  });
  // The metadata comes last in the head.
  const more = JSON.stringify(incidental).slice(1, -1);
  return `${head.slice(0, -2)}${more && `,${more}`}},"chunks":${JSON.stringify(entries)}}`;
}
