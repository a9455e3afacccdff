import { mediaTypeOf, isOk, shown, statusError } from '../../http';
import type { DocumentContent, ReadRequest, ReadResult } from '../../model/source';
import { standingOf } from './copies';
import { extensionAt, isDocument, isIndexable, isUntyped, mayBeDocument } from './indexable';
import { isHtml, type Outline } from './outline';
import { refusalOf } from './probe';
import { decoded } from './scope';
import { type Answered, type Site, visit } from './site';
import { isErrorPage } from './soft-errors';
import { conditionsOf, contradicts, versionOf } from './validators';

/** A refusal that concerns the whole crawl, though one page met it. */
export class SeedRefusal extends Error {}

function linksOf({ config, scope }: Site, outline: Outline): string[] {
  if (!config.followLinks || (config.robots && outline.nofollow)) return [];
  const hrefs = outline.links
    .filter(({ nofollow }) => !(config.robots && nofollow))
    .map(({ href }) => href);
  const urls = [...new Set(hrefs)].flatMap((href) => scope.normalize(href, outline.base) ?? []);
  return [...new Set(urls.filter(scope.includes).map(({ href }) => href))];
}

function contentOf({ url, reply }: Answered): DocumentContent {
  const declared = isUntyped(reply) ? undefined : reply.headers['content-type'];
  const modified = Date.parse(reply.headers['last-modified'] ?? '');
  return {
    type: 'document',
    bytes: reply.body,
    path: decoded(url.pathname).slice(1) || '/',
    url: url.href,
    mediaType: declared ?? (isHtml(reply) ? 'text/html' : undefined),
    modified: modified > 0 ? new Date(modified).toISOString() : undefined,
  };
}

/** Throws a KeelsyncError if the page cannot be read, and a SeedRefusal around one for a seed. */
export async function readPage(
  site: Site,
  fingerprint: string,
  { key, knownVersion }: ReadRequest,
): Promise<ReadResult> {
  const { scope } = site;
  const gone = (...links: string[][]): ReadResult & { status: 'gone' } => ({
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
      isHtml(head) || (mayBeDocument(head) && scope.normalize(head.url.href)?.href === key),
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
  if (!isDocument(reply)) return { ...gone(), skipped: extensionAt(reply) };
  if (!isIndexable(site, end)) return gone(links);
  if (end.outline.isOnlyLogin) {
    const reason = `${shown(url)} shows only a login form. Check source.auth and source.headers, or leave the page out with source.exclude.`;
    return scope.isLogin(url) ? gone(links) : { ...gone(links), reason };
  }
  // An error page's relative links would lead to ever more of them.
  if (await isErrorPage(site, end)) return gone();
  const { instead, sessionKeys = [], unsettled } = await standingOf(site, end);
  const lacksSession = (link: string): boolean =>
    !sessionKeys.some((name) => new URL(link).searchParams.has(name));
  if (instead) return gone([instead.href], links.filter(lacksSession));
  // Without a version the page is read again, whereas a 304 would hide that its canonical link holds.
  return {
    key,
    status: 'found',
    content: contentOf(end),
    version: unsettled ? undefined : versionOf(reply, fingerprint),
    links,
  };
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
  const end = await visit(site, url, { wantsBody: mayBeDocument, follows: site.scope.includes });
  if (end.end !== 'reply')
    return {
      reason: 'robots.txt bars it, or it redirects out of the crawl',
      remedy: 'Change that on the site, or widen the crawl.',
    };
  if (!isOk(end.reply)) return null;
  if (end.url.href !== key) return known(end.url.href);
  if (!isDocument(end.reply))
    return {
      reason: `a crawl does not take its type, ${mediaTypeOf(end.reply)}`,
      remedy: 'None is possible.',
    };
  if (!isIndexable(site, end))
    return {
      reason: 'the page is marked noindex',
      remedy: 'Remove the mark, or set source.robots: false.',
    };
  if (end.outline.isOnlyLogin || (await isErrorPage(site, end))) {
    return {
      reason: 'it answers with an error page or a login form',
      remedy: 'Restore the page, or check source.auth.',
    };
  }
  const { instead } = await standingOf(site, end);
  return instead ? known(instead.href) : null;
}
