import { createHash } from 'node:crypto';
import type { Answer } from '../site-server';
import type { Caller, Edition, Item, Wiki } from './wiki';

export interface Settings {
  /** The token that is accepted. Change it to let the configured one expire. */
  token: string;
  /** Whom that token belongs to. */
  account: NonNullable<Caller>;
  /** With it, a wrong token is served as anonymous; without it, the answer is 401. */
  anonymousAccess: boolean;
  /** The most results in a reply, whatever is asked for. */
  cap: number;
}

/** One request to the API. */
export interface Call {
  edition: Edition;
  wiki: Wiki;
  settings: Settings;
  caller: Caller;
  /** The origin and the context path. */
  base: string;
  /** Without the context path. */
  path: string;
  query: URLSearchParams;
  /** Every body that is sent is recorded here. */
  bodiesSent: string[];
}

export type Route = [path: RegExp, answer: (call: Call, ...groups: string[]) => Answer];

/** One reply's worth of `all`, and the query for the next. A cursor names the last id sent. */
export function paged<T extends { id: string }>(
  { query, settings }: Call,
  all: T[],
  style: 'cursor' | 'offset',
  most: number,
) {
  const limit = Math.min(Number(query.get('limit') ?? 25), most, settings.cap);
  const after = Number(atob(query.get('cursor') ?? '').replace('id>', ''));
  const start =
    style === 'offset'
      ? Number(query.get('start'))
      : all.filter(({ id }) => Number(id) <= after).length;
  const results = all.slice(start, start + limit);
  if (start + limit >= all.length) return { results, start, limit };
  const next = new URLSearchParams(query);
  if (style === 'offset') next.set('start', String(start + limit));
  else next.set('cursor', btoa(`id>${results.at(-1)!.id}`));
  return { results, start, limit, next };
}

export function labelsOf({ labels }: Item) {
  return labels.map((label, index) => ({
    id: String(index + 1),
    prefix: label.startsWith('my:') ? 'my' : 'global',
    name: label.replace(/^my:/, ''),
  }));
}

export function storageOf({ bodiesSent }: Call, item: Item) {
  bodiesSent.push(item.id);
  return { storage: { value: item.body, representation: 'storage' } };
}

export function linksOf({ edition }: Call, item: Item) {
  const title = encodeURIComponent(item.title);
  if (item.type === 'attachment') {
    const page = item.parent!.id;
    return {
      webui: `/pages/viewpageattachments.action?pageId=${page}&preview=%2F${page}%2F${item.id}%2F${title}`,
      download: `/download/attachments/${page}/${title}?version=${item.version}&api=v2`,
    };
  }
  const place =
    edition === 'cloud' ? `spaces/${item.space}/pages/${item.id}` : `display/${item.space}`;
  return { webui: `/${place}/${title.replaceAll('%20', '+')}` };
}

/** Cloud's groups have UUIDs. */
export function groupOf({ edition }: Pick<Call, 'edition'>, name: string) {
  const id = createHash('md5')
    .update(name)
    .digest('hex')
    .replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  return { type: 'group', name, ...(edition === 'cloud' && { id }) };
}
