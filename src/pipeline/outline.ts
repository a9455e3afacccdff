// What every parser gives: the text that a reader sees, in reading order, and what the file says
// about itself.
import type { Format } from '../formats/index';

/** A paragraph, list, table or code block; or, with a `level`, a heading. */
export interface Block {
  text: string;
  /** From 1, the outermost, to 6. */
  level?: number;
  /**
   * Set for a table only. Each line of `text` is then a row, and this many rows at the top are its
   * header. It is 0 for a table that has none.
   */
  headerRows?: number;
  /** The page, slide or sheet on which the block starts, counted from 1 as a viewer counts. */
  page?: number;
  /** The id of the nearest HTML element at or before the block that a link can point to. */
  anchor?: string;
}

/** What a file says about itself. An unknown property is absent, and times are ISO 8601 in UTC. */
export interface Properties {
  modified?: string;
  created?: string;
  author?: string;
  /** The language tag that the file declares, such as `en` or `de-CH`. */
  language?: string;
  /** How many pages, slides or sheets there are. */
  pages?: number;
  /** The address of a mail's sender, in lower case. */
  from?: string;
  /** The addresses in a mail's To and Cc, in lower case. */
  to?: string[];
  /** When a mail was sent. */
  date?: string;
}

export interface Outline {
  title?: string;
  blocks: Block[];
  properties?: Properties;
}

/** An outline, with the format that the bytes turned out to have. */
export interface Parsed extends Outline {
  format: Format;
}

/** A fault of the document. Its message is the dead letter's reason, as it stands. */
export class Refusal extends Error {}

/** A document that shows a reader none of its text any more, so its earlier text must leave. */
export class Closed extends Refusal {}

export function encrypted(): Closed {
  return new Closed('the file is encrypted; save a copy without a password');
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

/** A table row as one line. Empty cells keep their place, so that columns can be told apart. */
export function rowOf(cells: string[]): string {
  const texts = cells.map(oneLine);
  return texts.slice(0, texts.findLastIndex(Boolean) + 1).join(' | ');
}
