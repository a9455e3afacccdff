import { isHttp } from '../../http';
import robotsParser from 'robots-parser';
import { type HttpClient, isOk, isRedirect, statusError, textOf, USER_AGENT } from '../../http';

const MAX_REDIRECTS = 5;
const MAX_BYTES = 5_000_000;
const MAX_DELAY_SECONDS = 60;
const FRESH_MS = 3_600_000;

export interface RobotRule {
  allowed: boolean;
  /** The site's Crawl-delay. */
  gapMs: number;
}

export type Robots = (url: URL) => Promise<RobotRule>;

/**
 * As RFC 9309 has it: a missing file allows everything, an unreachable one nothing, and a redirect is
 * followed to any host. The client gives another host no credentials.
 */
async function fetchRules(http: HttpClient, start: URL): Promise<string> {
  let url: URL | null = start;
  for (let hops = 0; hops <= MAX_REDIRECTS && url !== null && isHttp(url); hops++) {
    const reply = await http.request(url, { redirects: 'manual', maxBytes: MAX_BYTES });
    if (isOk(reply)) return textOf(reply);
    if (reply.status >= 500 || reply.status === 429) throw statusError(reply);
    if (!isRedirect(reply)) break;
    url = URL.parse(reply.headers.location ?? '', url.href);
  }
  return '';
}

export function createRobots(http: HttpClient): Robots {
  const files = new Map<string, { rules: Promise<ReturnType<typeof robotsParser>>; at: number }>();
  return async (url) => {
    let file = files.get(url.origin);
    if (file === undefined || Date.now() - file.at > FRESH_MS) {
      const address = new URL('/robots.txt', url);
      const rules = fetchRules(http, address).then((it) => robotsParser(address.href, it));
      rules.catch(() => files.delete(url.origin));
      files.set(url.origin, (file = { rules, at: Date.now() }));
    }
    const rules = await file.rules;
    return {
      allowed: rules.isDisallowed(url.href, USER_AGENT) !== true,
      gapMs: Math.min(rules.getCrawlDelay(USER_AGENT) ?? 0, MAX_DELAY_SECONDS) * 1000,
    };
  };
}
