import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { Parser } from 'htmlparser2';
import { sizeBytes } from '../../settings/shapes';
import { isOk, shown, statusError } from '../../http';
import { KeelsyncError, messageOf } from '../../model/errors';
import type { ListPage } from '../../model/source';
import { type Site, visit } from './site';

const MAX_SITEMAPS = 50_000;
const MAX_NESTING = 5;
const PAGE_SIZE = 2000;
/** An Atom or RSS feed may serve as a sitemap. */
const ROOTS = ['urlset', 'sitemapindex', 'feed', 'rss', 'RDF'];
const PAGE_PATHS = ['urlset/url/loc', 'rss/channel/item/link', 'RDF/item/link'];

interface Sitemap {
  pages: string[];
  sitemaps: string[];
}

function unusable(url: URL, cause: string): KeelsyncError {
  return new KeelsyncError('operator', {
    code: 'WEB_SITEMAP_UNUSABLE',
    message: `the sitemap ${shown(url)} ${cause}`,
    remedy: 'Repair it, or take it out of source.sitemaps.',
  });
}

function parseXml(url: URL, xml: string): Sitemap {
  const sitemap: Sitemap = { pages: [], sitemaps: [] };
  const open: string[] = [];
  let text = '';
  let complete = false;
  new Parser(
    {
      onopentag(name, { href, rel = 'alternate' }) {
        open.push(name.slice(name.indexOf(':') + 1));
        if (
          open.length === 3 &&
          open.join('/') === 'feed/entry/link' &&
          href &&
          rel === 'alternate'
        )
          sitemap.pages.push(href);
        text = '';
      },
      ontext(part) {
        text += part;
      },
      onclosetag(_name, implied) {
        const path = open.length <= 4 ? open.join('/') : '';
        if (PAGE_PATHS.includes(path)) sitemap.pages.push(text.trim());
        if (path === 'sitemapindex/sitemap/loc') sitemap.sitemaps.push(text.trim());
        // The parser closes what a cut-off file left open, and an empty root closes itself.
        if (ROOTS.includes(path)) {
          complete = !implied || (xml.trimEnd().endsWith('/>') && !/loc>|<link/.test(xml));
        }
        open.pop();
      },
    },
    { xmlMode: true },
  ).end(xml);
  if (!complete) throw unusable(url, 'is cut short, or is not a sitemap');
  return sitemap;
}

async function fetchSitemap(site: Site, url: URL): Promise<Sitemap> {
  const end = await visit(site, url, { ignoreRobots: true });
  if (end.end !== 'reply') throw unusable(url, `is at ${end.url.host}, which source.hosts lacks`);
  if (!isOk(end.reply)) throw statusError(end.reply);
  let { body } = end.reply;
  if (body[0] === 0x1f && body[1] === 0x8b) {
    const limit = { maxOutputLength: sizeBytes(site.config.maxSize) };
    body = await promisify(gunzip)(body, limit).catch((error: unknown) => {
      throw unusable(url, `cannot be unpacked within source.maxSize: ${messageOf(error)}`);
    });
  }
  const text = new TextDecoder().decode(body).trim();
  if (!/^https?:\/\//i.test(text)) return parseXml(url, text);
  return { pages: text.split(/[\r\n]+/), sitemaps: [] };
}

/** The entries in scope. A sitemap that cannot be read is a gap, and the others go on. */
export async function* listSitemaps(site: Site): AsyncGenerator<ListPage> {
  const { scope } = site;
  const queue = new Map(scope.sitemaps.map((url) => [url.href, { url, depth: 0 }]));
  for (const { url, depth } of queue.values()) {
    let sitemap: Sitemap;
    try {
      sitemap = await fetchSitemap(site, url);
    } catch (error) {
      if (!(error instanceof KeelsyncError)) throw error;
      yield { items: [], gaps: [error.message] };
      continue;
    }
    for (const entry of sitemap.sitemaps) {
      const child = URL.parse(entry, url.href);
      if (child === null || queue.has(child.href)) continue;
      if (depth === MAX_NESTING || queue.size === MAX_SITEMAPS) {
        const cause = `leads past ${MAX_SITEMAPS} sitemaps or ${MAX_NESTING} levels`;
        yield { items: [], gaps: [unusable(url, cause).message] };
        break;
      }
      queue.set(child.href, { url: child, depth: depth + 1 });
    }
    const pages = sitemap.pages.flatMap((entry) => (entry && scope.normalize(entry, url)) || []);
    if (pages[0] !== undefined && !pages.some(scope.hasHost)) {
      const cause = `names only other hosts, such as ${pages[0].host}, which source.hosts lacks`;
      yield { items: [], gaps: [unusable(url, cause).message] };
    }
    const items = pages.filter(scope.includes).map(({ href }) => ({ key: href }));
    for (let start = 0; start < items.length; start += PAGE_SIZE) {
      yield { items: items.slice(start, start + PAGE_SIZE) };
    }
  }
}
