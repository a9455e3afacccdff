import type { Memory } from './memory';

export interface Log {
  debug(fields: object, message: string): void;
  info(fields: object, message: string): void;
  warn(fields: object, message: string): void;
  error(fields: object, message: string): void;
}

/** What a source, sink or pipeline is opened with. It is opened for one piece of work. */
export interface AdapterContext {
  /** The connector's id, which is what stored data and document ids use. */
  connectorId: string;
  /** Eight hex digits that tell this state store from any other; null before the first `apply`. */
  installation: string | null;
  /** The folder of the config file, where relative paths start. */
  baseDir: string;
  log: Log;
  /** Absent where nothing may be stored, as in `check`. */
  memory?: Memory;
  /** Aborts when the work must stop. Every wait and long request ends promptly then. */
  signal: AbortSignal;
}
