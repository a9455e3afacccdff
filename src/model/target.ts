import type { Access } from './access';
import type { Fault } from './errors';

/**
 * An item's key: the bare value of a single-part key, or the compact JSON array of a composite
 * key's parts, each a string.
 */
export type Key = string;

/** How a target's keys become document ids. */
export interface IdForm {
  /** Every id starts with this and a colon. */
  prefix: string;
  /** The number of key parts, or `raw` for a key that is appended as it is. */
  parts: number | 'raw';
  /** The id is the bare key, and only one that is hashed has the prefix. The target owns its whole index. */
  plain?: true;
}

/** A field's type, in terms that every search sink can map. */
export type Field =
  | {
      type:
        | 'keyword' // matched whole
        | 'text' // analysed, with a keyword twin for sorting and filters
        | 'prose' // analysed only
        | 'boolean'
        | 'integer'
        | 'long'
        | 'double'
        | 'date' // ISO 8601, with or without time and offset
        | 'binary' // kept in the document, not searchable
        | 'point' // [longitude, latitude]
        | 'json' // any JSON value, of another shape in each document
        | 'dynamic'; // left to the sink's dynamic mapping
      /** A value of another type is kept, and not indexed. */
      lenient?: true;
      /** Nothing sorts or aggregates by it. */
      filterOnly?: true;
    }
  | { type: 'vector'; dimensions: number; metric?: 'l2' }
  | { type: 'object' | 'nested'; fields: Fields };

export type Fields = Record<string, Field>;

/** One table, projection or entity set. Plain JSON without secrets: the state store keeps it. */
export interface Target {
  /** Also the default id prefix: `shop.orders`, `products_denormalized`, or the connector's id. */
  name: string;
  ids: IdForm;
  /** Changes when documents change without a change event; the target is then written again. */
  fingerprint: string;
  /** Changes when items may have come or gone without an event; the target is then verified. */
  layout?: string;
  fields: Fields;
  /** True if a record may have any members beside `fields`, each of any shape in any record. */
  open?: true;
  /** True if each record comes with its `routing`. */
  routed?: true;
  /** The user's overrides for this target in a search sink. */
  index?: string;
  mappings?: Record<string, unknown>;
  /** The user's module that changes each record, by its path from the config's folder. */
  transform?: string;
  /** The fields of a record whose text gives its `vector`. */
  vectorize?: string[];
  /** Set by the engine if documents carry rules. `base` is the fingerprint that it would have without. */
  access?: Access & { base: string };
  /** What the source knows it by under any name, such as a table's oid. */
  origin?: string;
  /** Where the config has those two, such as `source.tables[2]`, for messages about them. */
  place?: string;
  /**
   * Set while the source cannot serve this target but can serve the others, as when a listed column
   * was renamed. Only `name` is then relied on, and the target's work waits in the state store.
   */
  fault?: Fault;
}
