import { type Answer, html, type Site, type SiteRequest, startSite } from '../site-server';
import type { Call, Route, Settings } from './call';
import { permissions } from './permissions';
import { refuse, v1 } from './v1';
import { v2 } from './v2';
import { type Caller, createWiki, type Edition, type Item, type Wiki } from './wiki';

export type { Edition, Item };

export const EDITIONS: Edition[] = ['cloud', 'datacenter'];
export const LOGIN_PAGE: Answer = {
  body: html('<form><input name="os_username"><input type="password"></form>', { title: 'Log in' }),
};
const EMAIL = 'sync@example.com';

export interface Confluence extends Wiki, Pick<Site, 'requests' | 'fault' | 'heal' | 'start'> {
  /** The base URL, with its context path. */
  url: string;
  /** A `source` for the config that reads the space ENG with the right token. */
  source: { kind: 'confluence'; url: string; spaces: string[]; auth: object; rateLimit: number };
  settings: Settings;
  /** The other host, to which Cloud redirects downloads. */
  media: Site;
  /** The id of each page body and attachment that was sent. Empty it with `length = 0`. */
  bodiesSent: string[];
  /** Takes the wiki out of reach until `start`. */
  stop(): Promise<void>;
  close(): Promise<void>;
}

/** The key of an item in Keelsync. */
export const keyOf = ({ type, id }: Item) => (type === 'attachment' ? `att${id}` : id);

/**
 * Stands in for Confluence, which cannot run in a test. It follows Atlassian's documentation, and
 * was never compared with a live site. It starts with one empty space, ENG.
 */
export async function startConfluence(edition: Edition): Promise<Confluence> {
  const [site, media] = [await startSite(), await startSite()];
  const context = edition === 'cloud' ? '/wiki' : '/confluence';
  const base = site.url + context;
  const wiki = createWiki();
  wiki.addSpace('ENG');
  const bodiesSent: string[] = [];
  const settings: Settings = {
    token: 'the-right-token',
    account: { name: 'sync', groups: ['staff'] },
    anonymousAccess: false,
    cap: Infinity,
  };

  function bytesOf(item: Item): Answer {
    bodiesSent.push(item.id);
    return { headers: { 'content-type': 'application/octet-stream' }, body: item.body };
  }
  media.otherwise(({ url }) => {
    const item = wiki.items.get(url.pathname.split('/')[2]);
    return item && url.searchParams.has('token') ? bytesOf(item) : { status: 404 };
  });

  const cloudDownloads: Route[] = [
    [/^\/download\//, () => refuse(401, 'API tokens are not accepted here')],
    [
      /^\/rest\/api\/content\/(\d+)\/child\/attachment\/att(\d+)\/download$/,
      ({ caller }, page, id) => {
        const item = wiki.items.get(id);
        if (!wiki.mayView(caller, item) || item.parent?.id !== page)
          return refuse(404, 'Not found');
        return {
          status: 302,
          headers: { location: `${media.url}/file/${id}/binary?token=signed` },
        };
      },
    ],
  ];
  const dataCenterDownloads: Route[] = [
    [/^\/login\.action$/, () => LOGIN_PAGE],
    [
      /^\/download\/attachments\/(\d+)\/([^/]+)$/,
      ({ caller }, page, name) => {
        const title = decodeURIComponent(name);
        const [item] = wiki.visible(caller, (it) => it.parent?.id === page && it.title === title);
        if (item) return bytesOf(item);
        return caller
          ? { status: 404 }
          : { status: 302, headers: { location: `${base}/login.action` } };
      },
    ],
  ];
  const routes = [
    ...v1(edition),
    ...permissions(edition),
    ...(edition === 'cloud' ? [...v2, ...cloudDownloads] : dataCenterDownloads),
  ];

  function callerOf({ headers }: SiteRequest): Caller {
    const accepted = [`Basic ${btoa(`${EMAIL}:${settings.token}`)}`];
    if (edition === 'datacenter') accepted.push(`Bearer ${settings.token}`);
    return accepted.includes(headers.authorization ?? '') ? settings.account : null;
  }

  site.otherwise((request) => {
    const { pathname, searchParams: query } = request.url;
    if (!pathname.startsWith(`${context}/`)) return { status: 404, body: html('Not found') };
    const caller = callerOf(request);
    if (caller === null && !settings.anonymousAccess) return refuse(401, 'Not authenticated');
    const path = pathname.slice(context.length);
    const call: Call = { edition, wiki, settings, caller, base, path, query, bodiesSent };
    for (const [pattern, answer] of routes) {
      const match = pattern.exec(path);
      if (match) return answer(call, ...match.slice(1));
    }
    return refuse(404, 'No such resource');
  });

  const auth =
    edition === 'cloud'
      ? { type: 'basic', user: EMAIL, password: settings.token }
      : { type: 'bearer', token: settings.token };
  return {
    ...wiki,
    url: base,
    source: { kind: 'confluence', url: base, spaces: ['ENG'], auth, rateLimit: 10_000 },
    settings,
    media,
    bodiesSent,
    requests: site.requests,
    fault: site.fault,
    heal: site.heal,
    stop: site.stop,
    start: site.start,
    close: async () => void (await Promise.all([site.stop(), media.stop()])),
  };
}
