import { formatOf } from '../../formats/index';
import { isOk, mediaTypeOf, type ReplyHead, statusError } from '../../http';
import { KeelsyncError } from '../../model/errors';
import type { DocumentContent, ReadRequest, ReadResult } from '../../model/source';
import { isHtml, type Outline } from './outline';
import { refusalOf } from './probe';
import { decoded } from './scope';
import { type Site, visit, type Visit } from './site';
import { conditionsOf, contradicts, versionOf } from './validators';

const MAX_CANONICAL_HOPS = 3;
const UNTYPED = /^(|(application|binary)\/octet-stream)$/;

type Answered = Extract<Visit, { end: 'reply' }>;

/** A refusal that concerns the whole crawl, though one page met it. */
export class SeedRefusal extends Error {}

function isDocument(head: ReplyHead): boolean {
  const type = mediaTypeOf(head);
  const format = UNTYPED.test(type) ? formatOf(head.url.pathname) : formatOf('', type);
  return format !== undefined || isHtml(head);
}

function linksOf({ config, scope }: Site, outline: Outline): string[] {
  if (!config.followLinks || (config.robots && outline.nofollow)) return [];
  const hrefs = outline.links
    .filter(({ nofollow }) => !(config.robots && nofollow))
    .map(({ href }) => href);
  const urls = [...new Set(hrefs)].flatMap((href) => scope.normalize(href, outline.base) ?? []);
  return [...new Set(urls.filter(scope.includes).map(({ href }) => href))];
}

function isIndexable({ config, scope }: Site, { url, reply, outline }: Answered): boolean {
  return (
    isOk(reply) && scope.includes(url) && isDocument(reply) && !(config.robots && outline.noindex)
  );
}

/** The other URL in scope that a page names as its canonical one. */
function canonicalOf({ config, scope }: Site, { url, outline }: Answered): URL | null {
  if (!config.canonical || outline.canonical === undefined) return null;
  const canonical = scope.normalize(outline.canonical, outline.base);
  return canonical !== null && canonical.href !== url.href && scope.includes(canonical)
    ? canonical
    : null;
}

/** A page gives way only to one that will itself be indexed, or a loop would lose them all. */
async function standIn(site: Site, page: URL, canonical: URL): Promise<URL | null> {
  const passed = new Set([page.href]);
  let next = canonical;
  while (passed.size <= MAX_CANONICAL_HOPS) {
    const end = await visit(site, next, { wantsBody: isHtml, follows: site.scope.includes });
    if (end.end !== 'reply' || passed.has(end.url.href)) return null;
    if (end.reply.status >= 500) throw statusError(end.reply);
    if (!isIndexable(site, end)) return null;
    const further = canonicalOf(site, end);
    if (further === null) return end.url;
    passed.add(end.url.href);
    next = further;
  }
  return null;
}

function contentOf({ url, reply }: Answered): DocumentContent {
  const declared = UNTYPED.test(mediaTypeOf(reply)) ? undefined : reply.headers['content-type'];
  return {
    type: 'document',
    bytes: reply.body,
    path: decoded(url.pathname).slice(1) || '/',
    url: url.href,
    mediaType: declared ?? (isHtml(reply) ? 'text/html' : undefined),
  };
}

/** Throws a KeelsyncError if the page cannot be read, and a SeedRefusal around one for a seed. */
export async function readPage(
  site: Site,
  fingerprint: string,
  { key, knownVersion }: ReadRequest,
): Promise<ReadResult> {
  const { scope } = site;
  const gone = (...links: string[][]): ReadResult => ({
    key,
    status: 'gone',
    links: [...new Set(links.flat())],
  });
  const url = scope.normalize(key);
  if (url === null) return gone();
  if (url.href !== key) return gone(scope.includes(url) ? [url.href] : []);
  // A seed is read for its links even if it is not to be indexed.
  const seed = scope.isSeed(url);
  if (!seed && !scope.includes(url)) return gone();

  const conditions = conditionsOf(knownVersion, fingerprint);
  const end = await visit(site, url, {
    conditions,
    follows: seed ? undefined : scope.includes,
    wantsBody: (head) =>
      isHtml(head) || (isDocument(head) && scope.normalize(head.url.href)?.href === key),
  });
  const refusal = seed ? refusalOf(url, end) : null;
  if (refusal !== null) throw new SeedRefusal(refusal.message, { cause: refusal });
  if (end.end !== 'reply') return gone();

  const { reply } = end;
  const moved = end.url.href !== key;
  if (reply.status === 304 && conditions && !moved) {
    if (contradicts(reply, conditions)) return readPage(site, fingerprint, { key });
    return { key, status: 'unchanged' };
  }
  if (reply.status === 404 || reply.status === 410) return gone();
  // A 202 or 206 is a bot challenge or a fragment, and must not replace the page.
  if (![200, 203, 204].includes(reply.status)) throw statusError(reply);
  if (moved && scope.includes(end.url)) return gone([end.url.href]);

  const links = linksOf(site, end.outline);
  if (!isIndexable(site, end)) return gone(links);
  const canonical = canonicalOf(site, end);
  if (canonical === null) {
    const version = versionOf(reply, fingerprint);
    return { key, status: 'found', content: contentOf(end), version, links };
  }
  const preferred = await standIn(site, url, canonical).catch((error: unknown) => {
    if (error instanceof KeelsyncError && error.blame !== 'transient') return null;
    throw error;
  });
  if (preferred !== null) return gone([preferred.href], links);
  // No version: a 304 would hide that the canonical URL has started to work.
  return { key, status: 'found', content: contentOf(end), links };
}

/** Why a URL that `readPage` calls gone has no document although it may exist. */
export async function whyNotIndexed(
  site: Site,
  key: string,
): Promise<{ reason: string; remedy: string } | null> {
  const url = site.scope.normalize(key);
  if (url === null) return null;
  if (!site.scope.includes(url))
    return {
      reason: 'the URL is outside the crawl',
      remedy: 'To index it, change source.hosts, include or exclude.',
    };
  const known = (other: string): { reason: string; remedy: string } => ({
    reason: `the page is known as ${other}`,
    remedy: 'Ask about that URL.',
  });
  if (url.href !== key) return known(url.href);
  const end = await visit(site, url, { wantsBody: isHtml, follows: site.scope.includes });
  if (end.end !== 'reply')
    return {
      reason: 'robots.txt bars it, or it redirects out of the crawl',
      remedy: 'Change that on the site, or widen the crawl.',
    };
  if (!isOk(end.reply)) return null;
  if (end.url.href !== key) return known(end.url.href);
  if (!isDocument(end.reply))
    return {
      reason: `no parser takes its type, ${mediaTypeOf(end.reply)}`,
      remedy: 'None is possible.',
    };
  if (!isIndexable(site, end))
    return {
      reason: 'the page is marked noindex',
      remedy: 'Remove the mark, or set source.robots: false.',
    };
  const canonical = canonicalOf(site, end);
  return canonical && known(canonical.href);
}
