// The source for web sites. It lists starting points, and each page that is read gives more links.

import { openSpellings } from './spellings';
import { createHttpClient, inParallel } from '../../http';
import type { AdapterContext } from '../../model/context';
import { hashOf } from '../../model/digest';
import { type Finding, hasCode, KeelsyncError } from '../../model/errors';
import type { ReadRequest, ReadResult, Source } from '../../model/source';
import { durationMs } from '../../settings/shapes';
import type { WebSourceConfig } from './config';
import { probe } from './probe';
import { readPage, SeedRefusal, whyNotIndexed } from './read-page';
import { createRobots, type Robots } from './robots';
import { createScope } from './scope';
import type { Site } from './site';
import { listSitemaps } from './sitemaps';

/** The page is there, and no longer for us to read. */
const CLOSED = ['HTTP_UNAUTHORIZED', 'HTTP_FORBIDDEN', 'HTTP_LOGIN_PAGE'];

/** Raise this when a page's links or its standing are judged anew, so that no 304 keeps the old ones. */
const RULES = 2;
const SEEDS_PER_PAGE = 2000;
const allowAll: Robots = async () => ({ allowed: true, gapMs: 0 });

export function openWebSource(config: WebSourceConfig, context: AdapterContext): Source {
  const scope = createScope(config);
  const origins = [...scope.seeds, ...scope.sitemaps];
  const http = createHttpClient({ origins, config, context });
  const robots = config.robots ? createRobots(http) : allowAll;
  const site: Site = { config, http, scope, robots, spellings: openSpellings(context.memory) };
  const hosts = [...new Set(origins.map(({ origin }) => origin))].sort();
  const fingerprint = hashOf(
    JSON.stringify([
      [hosts, config.hosts, config.include, config.exclude, config.ignoreParams],
      [config.followLinks, config.robots, config.canonical, RULES],
    ]),
  );

  async function read(requests: ReadRequest[]): Promise<ReadResult[]> {
    let probed: Promise<void> | undefined;
    const results = await inParallel(requests, async (request): Promise<ReadResult> => {
      try {
        // One refusal may be a hiccup, so a page counts as closed only on a second look.
        return await readPage(site, fingerprint, request).catch((error: unknown) => {
          if (!hasCode(error, ...CLOSED)) throw error;
          return readPage(site, fingerprint, { key: request.key });
        });
      } catch (error) {
        context.signal.throwIfAborted();
        if (error instanceof SeedRefusal) throw error.cause;
        if (!(error instanceof KeelsyncError)) throw error;
        // A page is at fault only while its site is up; an outage must not make dead letters.
        await (probed ??= probe(site));
        if (CLOSED.includes(error.code)) {
          return { key: request.key, status: 'gone', reason: `${error.message}. ${error.remedy}` };
        }
        const reason = error.blame === 'transient' ? '' : `. ${error.remedy}`;
        return { key: request.key, status: 'failed', reason: error.message + reason };
      }
    });
    // A broken deployment answers 404 for every page.
    if (results.some(({ status }) => status === 'gone')) await probe(site);
    return results;
  }

  return {
    yields: 'documents',
    batchSize: 20,
    crawl: {
      minIntervalMs: config.recheck ? durationMs(config.recheck.min) : 0,
      maxIntervalMs: config.recheck ? durationMs(config.recheck.max) : 0,
    },

    async check() {
      await probe(site);
      const findings: Finding[] = [];
      for await (const { gaps = [] } of listSitemaps(site)) {
        for (const message of gaps) {
          const remedy = 'Repair it or remove it: until then, every sync is incomplete.';
          findings.push({ level: 'warning', code: 'WEB_SITEMAP_UNUSABLE', message, remedy });
        }
      }
      return findings;
    },

    async targets() {
      const name = context.connectorId;
      return [{ name, ids: { prefix: name, parts: 1 }, fingerprint, fields: {} }];
    },

    async identity() {
      await probe(site);
      return hosts.join(' ');
    },

    async *list() {
      await probe(site);
      for (let start = 0; start < scope.seeds.length; start += SEEDS_PER_PAGE) {
        const seeds = scope.seeds.slice(start, start + SEEDS_PER_PAGE);
        yield { items: seeds.map(({ href }) => ({ key: href })) };
      }
      yield* listSitemaps(site);
    },

    read: (_target, requests) => read(requests),
    whyExcluded: (_target, key) => whyNotIndexed(site, key),
    close: () => http.close(),
  };
}
