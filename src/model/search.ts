import type { Reader } from './access';

/** What to look for in one target. */
export interface Question {
  /** Words as a person typed them. They have no syntax. */
  text: string;
  /** The text's vector, if the target has vectors. */
  vector?: number[];
  limit: number;
  /** Only what one of them may read is found. Without it, no document that has a rule is. */
  readers?: Reader[] | 'unfiltered';
}

/** A passage of a file or page, or a row. */
export interface Hit {
  /** The document's id. Several passages may share it. */
  id: string;
  /** From 0 to 1, and comparable only within one answer. */
  score: number;
  title: string;
  /** Leads to the passage's page or anchor, where the format has one. */
  url: string | null;
  passage: string;
  headings?: string[];
  page?: number;
  anchor?: string;
}
