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
  /** The attachments that are not part of the text, each with the cause. */
  unread?: string[];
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

/** A limit was passed. Unlike other faults of an attachment, it fails the file that holds it. */
export class Excess extends Refusal {}

/** No parser takes the file, so it is counted as skipped and is no dead letter. */
export class Unsupported extends Refusal {}

/** A parser cannot be loaded, which is no fault of the document. */
export class Unavailable extends Error {}

export function encrypted(): Closed {
  return new Closed('the file is encrypted; save a copy without a password');
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

/** A time that names no zone is taken as UTC, so that every worker reads the same. */
export function timeOf(value: string | Date | undefined): string | undefined {
  const time = new Date(
    typeof value === 'string' && /\dT[\d:.]+$/.test(value) ? `${value}Z` : (value ?? NaN),
  );
  // Programs write the first day of their calendar for a time that they do not know.
  return time.getTime() > 0 && time.getUTCFullYear() < 10_000 ? time.toISOString() : undefined;
}
