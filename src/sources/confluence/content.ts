import type { Permissions } from './permissions';

/** What both editions say of a page, blog post or attachment. */
interface Common {
  /** Digits alone, also for an attachment. */
  id: string;
  title: string;
  version: number;
  /** Relative to the base URL. */
  webui: string;
  labels: string[];
}

export interface Ancestor {
  id: string;
  title: string;
}

export interface Page extends Common {
  type: 'page' | 'blogpost';
  /** The key of a configured space. */
  space: string;
  /** From the root down. */
  ancestors: Ancestor[];
  /** An ancestor that could not be read, and so hides those above it. */
  hiddenAncestor?: string;
  restriction: Restriction;
  /** In storage format. Only when asked for. */
  body?: string;
}

export interface Attachment extends Common {
  type: 'attachment';
  /** The id of its page or blog post. */
  container: string;
  size: number;
  /** Relative to the base URL. */
  download: string;
}

/** Who may read an item by its own setting, in order: empty for everyone, null if unreadable. */
export type Restriction = string[] | null;

export interface Space {
  id: string;
  key: string;
  archived: boolean;
}

export interface Batch<T> {
  items: T[];
  /** The query that continues the listing, unless it has ended. */
  next?: string;
}

/** All methods give only content that is current: no drafts, nothing trashed or archived. */
export interface Edition {
  kind: 'cloud' | 'datacenter';
  permissions: Permissions;
  /** Null if it does not exist or is hidden from the account. */
  space(key: string): Promise<Space | null>;
  listPages(space: Space, type: Page['type'], from?: string): AsyncIterable<Batch<Page>>;
  /** Not from the search index alone: a page that is left out is surely not in `spaces`. */
  pages(ids: string[], spaces: Space[], options: { bodies: boolean }): Promise<Page[]>;
  /** Those of these pages that the account can still see somewhere: in the trash, the archive or another space. */
  visible(ids: string[]): Promise<Set<string>>;
  /** Null if it is surely gone. */
  attachment(id: string): Promise<Attachment | null>;
  /** Where the bytes are, relative to the base URL. */
  downloadPath(attachment: Attachment): string;
  /** The path that lists an item's labels. */
  labelsPath(type: string, id: string): string;
}

const MAX_ID = 2n ** 63n - 1n;

export function keyOf({ type, id }: Page | Attachment): string {
  return type === 'attachment' ? `att${id}` : id;
}

/** Null for a key that nothing in Confluence can have. */
export function parseKey(key: string): { id: string; isAttachment: boolean } | null {
  const [, prefix, id] = /^(att)?([1-9]\d{0,18})$/.exec(key) ?? [];
  return id === undefined || BigInt(id) > MAX_ID ? null : { id, isAttachment: Boolean(prefix) };
}
