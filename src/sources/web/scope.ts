import picomatch from 'picomatch';
import type { WebSourceConfig } from './config';
import { isHttp, parseHttpUrl } from '../../http';
import { KeelsyncError } from '../../model/errors';

const MAX_URL_LENGTH = 2048;
const MAX_PATH_SEGMENTS = 32;
const MAX_SEGMENT_REPEATS = 4;
/** Never a document. `.js` is missing on purpose: pages are named after Node.js and its kin. */
const ASSET =
  /\.(png|jpe?g|gif|svg|webp|avif|ico|bmp|tiff?|css|woff2?|ttf|eot|mp[34]|m4[av]|mov|avi|webm|ogg|wav|zip|t?gz|bz2|xz|7z|rar|tar|exe|dmg|msi|iso|deb|rpm|jar)$/i;
/** The session ids of common servers. Others are known by the content that they lead to. */
const SESSION_PARAMETER = /^(phpsessid|jsessionid|aspsessionid\w*|oscsid|zenid|cfid|cftoken)=/i;
const SESSION_IN_PATH = /;(jsessionid|phpsessid|sessionid|sid)=[^/]*|\/\(S\(\w+\)\)/gi;
const SIGN_ON_PARAMETER = /^(SAMLRequest|redirect_uri|return_?(url|to)|os_destination)$/i;

export interface Scope {
  seeds: URL[];
  sitemaps: URL[];
  /** The one spelling of a URL, which is its key; null for what is not http(s). */
  normalize(link: string, base?: URL): URL | null;
  isSeed(url: URL): boolean;
  /** True if requests may go there at all. */
  hasHost(url: URL): boolean;
  /** True if it belongs in the index, as far as its URL tells. */
  includes(url: URL): boolean;
  isLogin(url: URL): boolean;
}

export function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function tidyEscapes(text: string): string {
  return text.replace(/%[0-9a-f]{2}/gi, (escape) => {
    const character = String.fromCharCode(parseInt(escape.slice(1), 16));
    return /[\w.~-]/.test(character) ? character : escape.toUpperCase();
  });
}

/** A glob is for the path, unless it starts with a scheme. */
function matcher(globs: string[]): (url: URL) => boolean {
  const rooted = globs.map((glob) => (/^(\/|\*\*|https?:\/\/)/.test(glob) ? glob : `/${glob}`));
  const matches = picomatch(rooted, { dot: true, nonegate: true });
  return ({ origin, pathname }) => {
    const path = decoded(pathname).replace(/\/{2,}/g, '/');
    return matches(path) || matches(origin + path);
  };
}

/** Relative links on a server that answers any path make paths that grow for ever. */
function isTrap(url: URL): boolean {
  const segments = url.pathname.split('/').filter(Boolean);
  return (
    url.href.length > MAX_URL_LENGTH ||
    segments.length > MAX_PATH_SEGMENTS ||
    segments.some((one) => segments.filter((other) => other === one).length > MAX_SEGMENT_REPEATS)
  );
}

function hostOf(entry: string): string {
  const url = URL.parse(entry.includes('://') ? entry : `https://${entry}`);
  if (url !== null && url.pathname === '/' && !entry.includes('*')) return url.host;
  throw new KeelsyncError('config', {
    code: 'URL_INVALID',
    message: 'an entry of source.hosts is not a host',
    remedy: 'Name each host in full, without a path, such as docs.example.com or intranet:8080.',
  });
}

export function createScope(config: WebSourceConfig): Scope {
  const isIgnored = picomatch(config.ignoreParams, { dot: true, bash: true });
  const [included, excluded] = [matcher(config.include), matcher(config.exclude)];
  const isLoginPath = matcher(config.loginPaths);

  function tidy(url: URL): URL {
    url.hash = url.username = url.password = '';
    url.pathname = tidyEscapes(url.pathname).replace(SESSION_IN_PATH, '');
    url.search = tidyEscapes(url.search.slice(1))
      .split('&')
      .filter(
        (pair) =>
          pair !== '' &&
          !SESSION_PARAMETER.test(pair) &&
          !isIgnored(decoded(pair.split('=')[0] ?? '')),
      )
      .map((pair, index) => (index === 0 ? '?' : '&') + pair)
      .join('');
    return url;
  }

  const seeds = config.urls.map((url) => tidy(parseHttpUrl(url, 'an entry of source.urls')));
  const sitemaps = config.sitemaps.map((url) => parseHttpUrl(url, 'an entry of source.sitemaps'));
  const seedKeys = new Set(seeds.map(({ href }) => href));
  const hosts = new Set([...seeds, ...sitemaps].map(({ host }) => host));
  for (const entry of config.hosts) hosts.add(hostOf(entry));
  const hasHost = (url: URL): boolean => isHttp(url) && hosts.has(url.host);

  return {
    seeds,
    sitemaps,
    hasHost,
    normalize(link, base) {
      const url = URL.parse(link, base?.href);
      return url !== null && isHttp(url) ? tidy(url) : null;
    },
    isSeed: (url) => seedKeys.has(url.href),
    includes: (url) =>
      hasHost(url) &&
      !isTrap(url) &&
      !ASSET.test(url.pathname) &&
      (config.include.length === 0 || included(url)) &&
      !excluded(url),
    isLogin: (url) =>
      isLoginPath(url) || [...url.searchParams.keys()].some((key) => SIGN_ON_PARAMETER.test(key)),
  };
}
