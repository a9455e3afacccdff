// What the steps for files and the steps for records have in common.
import { isDeepStrictEqual } from 'node:util';
import { parse } from 'lossless-json';
import type { Steps } from '../model/pipeline';

export interface OpenSteps extends Steps {
  /** Throws if the steps cannot work as they are configured. */
  check(): Promise<void>;
  close(): Promise<void>;
}

export type JsonObject = Record<string, unknown>;

/** Compares two documents digit for digit, after `strip` has taken the vectors from the stored one. */
export function sameDocument(
  json: string,
  storedJson: string,
  strip: (stored: JsonObject) => JsonObject | null,
): boolean {
  const read = (text: string): JsonObject =>
    parse(text, null, { onDuplicateKey: ({ newValue }) => newValue }) as JsonObject;
  try {
    return isDeepStrictEqual(read(json), strip(read(storedJson)));
  } catch {
    // Someone has stored a value that is not a document of this shape.
    return false;
  }
}
