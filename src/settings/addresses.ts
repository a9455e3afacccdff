// Compares the addresses in a config without connecting to them.
import { resolveReferences } from './references';

const DEFAULT_PORTS: Record<string, string> = { redis: '6379', rediss: '6379', postgres: '5432' };

/** For comparing settings. A reference that only workers can resolve is compared as written. */
export function resolvedIfSet(text: string): string {
  try {
    return resolveReferences(text, []);
  } catch {
    return text;
  }
}

export function isLoopback(hostname: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[?::1\]?)$/i.test(hostname);
}

/** One spelling for the URLs of one server and database, whoever logs in. */
export function serverOf(address: string): string {
  const url = URL.parse(resolvedIfSet(address));
  if (!url) return resolvedIfSet(address);
  const scheme = url.protocol.replace(/(ql)?:$/, '');
  const host = /^(localhost|127\.0\.0\.1|\[::1\])$/i.test(url.hostname) ? '' : url.hostname;
  const port = url.port || (DEFAULT_PORTS[scheme] ?? scheme);
  return `${host.toLowerCase()}:${port}${url.pathname.replace(/\/0?$/, '')}`;
}
