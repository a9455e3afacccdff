// The package's whole public interface: types only, so that importing it loads nothing.
import type { z } from 'zod';
import type { config, connector, schedule, sink, source, temporal } from './config/schema';
import type { pipeline } from './pipeline/config';

/** A config as it is written, where a key with a default may be left out. */
export type Config = z.input<typeof config>;
export type ConnectorConfig = z.input<typeof connector>;
export type PipelineConfig = z.input<typeof pipeline>;
export type ScheduleConfig = z.input<typeof schedule>;
export type SinkConfig = z.input<typeof sink>;
export type SourceConfig = z.input<typeof source>;
export type TemporalConfig = z.input<typeof temporal>;

export type {
  ChangeBatch,
  ChangeFeed,
  ChangeStream,
  CursorState,
  Position,
} from './model/change-stream';
export type { AdapterContext, Log } from './model/context';
export type { Digest, Marks } from './model/digest';
export type { Finding, Problem } from './model/errors';
export type {
  Content,
  DocumentContent,
  KeyRange,
  ListedItem,
  ListOptions,
  ListPage,
  RangeItem,
  RangeReader,
  ReadRequest,
  ReadResult,
  RecordContent,
  SchemaEntity,
  Source,
} from './model/source';
export type { Field, Fields, IdForm, Key, Target } from './model/target';
