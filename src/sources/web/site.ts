import { type Spellings } from './spellings';
import { isHttp } from '../../http';
import { isSecretPath } from '../../settings/references';
import type { WebSourceConfig } from './config';
import { type HttpClient, type HttpRequest, isOk, isRedirect, type Reply, shown } from '../../http';
import { KeelsyncError } from '../../model/errors';
import { type Outline, outlineOf } from './outline';
import type { Robots } from './robots';
import type { Scope } from './scope';

const MAX_REDIRECTS = 10;
const ACCEPT = 'text/html,application/xhtml+xml,*/*;q=0.8';

export interface Site {
  config: WebSourceConfig;
  http: HttpClient;
  scope: Scope;
  robots: Robots;
  spellings: Spellings;
}

/** Where a URL and its redirects end. */
export type Visit =
  /** At a URL that may not be asked for. */
  | { end: 'outside' | 'disallowed'; url: URL }
  | { end: 'reply'; url: URL; reply: Reply; outline: Outline };

export type Answered = Extract<Visit, { end: 'reply' }>;

export interface VisitOptions {
  retries?: number;
  /** Whether a redirect to this URL is followed. It never is outside the hosts. */
  follows?: (url: URL) => boolean;
  /** For the first URL alone: validators mean nothing to another URL. */
  conditions?: Record<string, string>;
  wantsBody?: HttpRequest['wantsBody'];
  /** For a sitemap, which robots.txt does not govern. */
  ignoreRobots?: boolean;
}

function loginError(start: URL, login: URL): KeelsyncError {
  return new KeelsyncError('operator', {
    code: 'HTTP_LOGIN_PAGE',
    message: `${shown(start)} leads to a login page, ${shown(login)}`,
    remedy: 'Check source.auth and source.headers, or leave the page out with source.exclude.',
  });
}

function destinationOf(reply: Reply, { refresh, base }: Outline): URL | null {
  if (isRedirect(reply)) return URL.parse(reply.headers.location ?? 'http://', reply.url.href);
  const next = isOk(reply) && refresh !== undefined ? URL.parse(refresh, base.href) : null;
  // A page may refresh itself, to stay current.
  return next && isHttp(next) && next.href.split('#')[0] !== reply.url.href ? next : null;
}

/** Follows redirects within the hosts. Throws at a login page and in a loop. */
export async function visit(site: Site, start: URL, options: VisitOptions = {}): Promise<Visit> {
  const { http, scope, config } = site;
  const loginMatters = !scope.isLogin(start);
  const sendsCredentials = config.auth !== undefined || hasSecretHeader(config);
  const asked = new Set<string>();
  // Cookies last for one visit, so that no page depends on which were read before it.
  const cookies = new Map<string, Map<string, string>>();
  const cookieFor = ({ origin }: URL): string =>
    [...(cookies.get(origin)?.values() ?? [])].join('; ');
  let temporary = false;
  let next = start;
  while (asked.size <= MAX_REDIRECTS && !asked.has(next.href + cookieFor(next))) {
    const url = scope.normalize(next.href) ?? next;
    const first = asked.size === 0;
    if (!first && loginMatters && scope.isLogin(next)) throw loginError(start, next);
    if (!scope.hasHost(url) || (!first && options.follows?.(url) === false)) {
      return { end: 'outside', url };
    }
    const rule = await site.robots(next);
    if (!rule.allowed && !options.ignoreRobots) return { end: 'disallowed', url };

    const cookie = cookieFor(next);
    asked.add(next.href + cookie);
    const reply = await http.request(next, {
      redirects: 'manual',
      headers: {
        accept: ACCEPT,
        ...(cookie && { cookie }),
        ...(next.href === start.href && options.conditions),
      },
      retries: options.retries,
      minGapMs: rule.gapMs,
      wantsBody: options.wantsBody,
    });
    for (const [pair, name] of reply.cookies.map((line) => /^([^=;]+)=[^;]*/.exec(line) ?? [])) {
      if (pair && name)
        cookies.set(
          next.origin,
          (cookies.get(next.origin) ?? new Map<string, string>()).set(name, pair),
        );
    }
    const outline = outlineOf(reply);
    const location = destinationOf(reply, outline);
    if (location === null) {
      if (isOk(reply) && outline.isLoginForm && loginMatters && (temporary || sendsCredentials)) {
        throw loginError(start, url);
      }
      return { end: 'reply', url, reply, outline };
    }
    temporary ||= ![200, 301, 308].includes(reply.status);
    location.hash = location.username = location.password = '';
    next = location;
  }
  throw new KeelsyncError('operator', {
    code: 'HTTP_REDIRECT_LOOP',
    message: `${shown(start)} redirects in a loop, or more than ${MAX_REDIRECTS} times`,
    remedy: 'If the site needs a cookie, send it in source.headers.',
  });
}

function hasSecretHeader({ headers = {} }: WebSourceConfig): boolean {
  return Object.keys(headers).some((name) => isSecretPath(['headers', name]));
}
