/**
 * What an adapter remembers between runs, kept in the state store until its connector is removed.
 * A shelf is a name of the adapter's choosing. A key has at most 2,000 bytes, and no text holds NUL.
 */
export interface Memory {
  /** Keys that the shelf lacks are left out. */
  get(shelf: string, keys: string[]): Promise<Map<string, string>>;
  put(shelf: string, entries: Map<string, string>): Promise<void>;
  delete(shelf: string, keys: string[]): Promise<void>;
  /** The entries behind `after`, in the byte order of their keys. */
  page(shelf: string, after: string, limit: number): Promise<Map<string, string>>;
  clear(shelf: string): Promise<void>;
}
