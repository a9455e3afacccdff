import { LosslessNumber, parse } from 'lossless-json';
import { z } from 'zod';
import type { OdataSourceConfig } from './config';
import { createHttpClient, expectData, jsonOf, parseHttpUrl, textOf, type Reply } from '../../http';
import type { AdapterContext } from '../../model/context';
import { parseMetadata, type Metadata, type Version } from './metadata';

/** As the service sent it, with each number a `LosslessNumber`. */
export type Entity = Record<string, unknown>;

export type QueryOptions = Record<string, string | number | undefined>;

export interface Page {
  entities: Entity[];
  next: URL | null;
}

export function isEntity(value: unknown): value is Entity {
  if (typeof value !== 'object' || value === null) return false;
  return !Array.isArray(value) && !(value instanceof LosslessNumber);
}

const entity = z.custom<Entity>(isEntity, 'expected an entity');
const entities = z.array(entity);
const link = z.string().nullish();

const PAGES = {
  2: z
    .object({ d: z.union([z.object({ results: entities, __next: link }), entities]) })
    .transform(({ d }) =>
      Array.isArray(d) ? { entities: d, next: null } : { entities: d.results, next: d.__next },
    ),
  4: z
    .object({ value: entities, '@odata.nextLink': link, '@nextLink': link })
    .transform((page) => ({
      entities: page.value,
      next: page['@odata.nextLink'] ?? page['@nextLink'],
    })),
};
const ENTITIES = { 2: z.object({ d: entity }).transform(({ d }) => d), 4: entity };
const ACCEPT = { 2: 'application/json', 4: 'application/json;IEEE754Compatible=true' };

/** The requests of one OData service, in either version. */
export interface Service {
  /** The root URL and the SAP client. Other parameters are left out, since one may be a secret. */
  readonly name: string;
  url(path: string, options?: QueryOptions): URL;
  /** A link from a reply. It is opaque, so it is neither decoded nor reordered. */
  follow(link: string, base?: URL): URL;
  /** Throws unless the service answers. */
  ping(): Promise<void>;
  metadata(): Promise<Metadata>;
  page(version: Version, url: URL): Promise<Page>;
  /** The entity, or the reply that refused it. */
  entity(version: Version, url: URL): Promise<{ entity: Entity } | { refusal: Reply }>;
  /** Null where the service does not count. */
  count(url: URL): Promise<number | null>;
  close(): Promise<void>;
}

export function openService(config: OdataSourceConfig, context: AdapterContext): Service {
  const root = parseHttpUrl(config.url, 'source.url');
  root.pathname = root.pathname.replace(/\/*((\$|%24)metadata)?$/, '/');
  const fixed = new URLSearchParams(root.search);
  fixed.delete('$format');
  // YAML reads 010 as the number 10.
  if (config.sapClient !== undefined)
    fixed.set('sap-client', `${config.sapClient}`.padStart(3, '0'));
  const http = createHttpClient({ origins: [root], config, context });

  function append(url: URL, options: QueryOptions): URL {
    for (const [name, value] of Object.entries(options)) {
      // URLSearchParams would write a space as +, which not every OData server reads as one.
      if (value !== undefined)
        url.search += `${url.search && '&'}${name}=${encodeURIComponent(value)}`;
    }
    return url;
  }

  function withFixed(url: URL): URL {
    const missing = [...fixed].filter(([name]) => !url.searchParams.has(name));
    return append(url, Object.fromEntries(missing));
  }

  function follow(link: string, base = root): URL {
    const { pathname, search, href } = new URL(link, base);
    // Behind a reverse proxy, a service often links to itself under an inner host name.
    const own = pathname.startsWith(root.pathname);
    return withFixed(new URL(own ? root.origin + pathname + search : href));
  }

  const url: Service['url'] = (path, options = {}) =>
    withFixed(append(new URL(`./${path}`, root), options));

  async function fetchText(path: string, accept: string): Promise<string> {
    return textOf(expectData(await http.request(url(path), { headers: { accept } })));
  }

  return {
    name: `${root.origin}${root.pathname} ${fixed.get('sap-client') ?? ''}`.trim(),
    url,
    follow,
    ping: async () => void (await fetchText('', 'application/json')),
    metadata: async () => parseMetadata(await fetchText('$metadata', 'application/xml')),
    async page(version, at) {
      const headers = { accept: ACCEPT[version], prefer: `odata.maxpagesize=${config.pageSize}` };
      const page = await http.json(at, PAGES[version], { headers, parse });
      return { entities: page.entities, next: page.next ? follow(page.next, at) : null };
    },
    async entity(version, at) {
      const reply = await http.request(at, { headers: { accept: ACCEPT[version] } });
      if (reply.status !== 200) return { refusal: reply };
      return { entity: jsonOf(reply, ENTITIES[version], { parse }) };
    },
    async count(at) {
      const reply = await http.request(at, { headers: { accept: 'text/plain, */*' } });
      const text = textOf(reply).trim();
      return reply.status === 200 && /^\d+$/.test(text) ? Number(text) : null;
    },
    close: () => http.close(),
  };
}
