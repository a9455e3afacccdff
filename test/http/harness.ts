import { randomUUID } from 'node:crypto';
import type { ServerOptions } from 'node:https';
import type { HttpConfig } from '../../src/settings/http-keys';
import { createHttpClient } from '../../src/http';
import { adapterContext } from '../support/adapter-context';
import { type Site, startSite } from '../support/site-server';

const endings: (() => Promise<void>)[] = [];
afterEach(() => Promise.all(endings.splice(0).map((end) => end())));

/** A site that is stopped after the test. */
export async function newSite(tls?: ServerOptions) {
  const site = await startSite(tls);
  endings.push(site.stop);
  return site;
}

export function clientFor(
  site: Site,
  config: Partial<HttpConfig> = {},
  connectorId = randomUUID(),
) {
  const context = adapterContext({ connectorId });
  const http = createHttpClient({
    origins: [new URL(site.url)],
    config: { rateLimit: Infinity, retries: 0, ...config },
    context,
  });
  endings.push(http.close);
  return { http, context, at: (path: string) => new URL(site.url + path) };
}

/** Matches a KeelsyncError that has a remedy. */
export function problem(code: string, message = /./) {
  return { code, message: expect.stringMatching(message), remedy: expect.stringMatching(/\w/) };
}
