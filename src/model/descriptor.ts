// What the rest of the program may know about a kind of source or sink without opening one.
import type { z } from 'zod';
import type { AdapterContext } from './context';
import type { Sink } from './sink';
import type { Source } from './source';

/** A target as the config names it. */
export interface ConfiguredTarget {
  name: string;
  prefix: string;
  index?: string;
  /** True if its ids are bare keys, so that it needs an index of its own. */
  plain?: boolean;
  /** The target's own keys in the config, which `apply` compares to say what changes. */
  settings?: object;
}

/** What `keelsync init` writes for a source. */
export interface Starter {
  /** The connector is named after it. */
  name: string;
  /** The YAML lines under `source`, apart from `kind` and `url`. */
  lines: string[];
  /** What follows the connector's name in the sink's index, such as `-{table}`. */
  indexSuffix: string;
  schedule?: string;
  /** What the config syncs, in words. */
  content: string;
  /** Added to the command's JSON output. */
  facts: Record<string, unknown>;
  /** What the user should know, such as what was left out. */
  notes: string[];
}

/** A connector that another tool's config was turned into. */
export interface Imported {
  name: string;
  url: string;
  /** The keys of `source` and `sink`, apart from `kind` and `url`. */
  source: object;
  sink: object;
  schedule?: string;
  /** What was not carried over, each with what to write in its place. */
  notes: string[];
}

type KindSchema = z.ZodType<{ kind: string }>;

interface Descriptor<Schema extends KindSchema, Adapter> {
  kind: z.output<Schema>['kind'];
  /** The keys of `source` or `sink` in the config. */
  schema: Schema;
  /**
   * The keys that hold a secret, as dotted paths. Those of the shared `auth`, `tls` and `headers`
   * settings, and a password within a URL, are secret without being listed.
   */
  secrets: string[];
  /** Imports the driver only now, so that it loads only when a connector needs it. */
  open(config: z.output<Schema>, context: AdapterContext): Promise<Adapter>;
}

/** Every method but `open` is given the config with its references unresolved. */
export interface SourceDescriptor<Schema extends KindSchema = KindSchema> extends Descriptor<
  Schema,
  Source
> {
  /** `either` if that is known only once the source is open. */
  yields: 'records' | 'documents' | 'either';
  /** True for a database, whose open source has `discover`. */
  discovers: boolean;
  /** True if the open source has `changes`. Its connector then streams unless it has a schedule. */
  streams(config: z.output<Schema>): boolean;
  /** True if it takes `access: true`, and so gives each item's rule. The open source has `readerOf`. */
  permissions?: true;
  /** True if workers should call the open source's `watch`. */
  watches?(config: z.output<Schema>): boolean;
  /** The targets that the config names. Empty if they are known only once the source is open. */
  targets(config: z.output<Schema>, connectorId: string): ConfiguredTarget[];
  /** The key that lists the targets, if the config has one. */
  targetsKey?: string;
  /**
   * Where the source keeps a stream's cursor, if it keeps one: the key that lets the user name it,
   * that name, and the database. No two connectors may share a cursor.
   */
  cursor?(config: z.output<Schema>): { key: string; name: string | undefined; url: string };
  starter?: {
    /** Whether `keelsync init` with this URL, or with none, means this kind. */
    accepts(url: string | undefined): boolean;
    read(url: string): Promise<Starter>;
    /** `text` is that of PGSync's schema, and `file` its name. */
    fromPgsync?(url: string, file: string, text: string): Promise<Imported[]>;
  };
}

/** Every method but `open` is given the config with its references unresolved. */
export interface SinkDescriptor<Schema extends KindSchema = KindSchema> extends Descriptor<
  Schema,
  Sink
> {
  /**
   * Null for a sink of indexes, which are reconciled and rebuilt in place. Otherwise the sink is a
   * keyspace, which is refilled by clearing it, and only an exclusive one may be cleared.
   */
  ownership(config: z.output<Schema>): 'exclusive' | 'shared' | null;
  /** One spelling for all configs that name the same server. */
  server(config: z.output<Schema>): string;
  /** The index or keyspace that a target is written to, in words. */
  storage(config: z.output<Schema>, target: ConfiguredTarget): string;
}
