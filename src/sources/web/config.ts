import { z } from 'zod';
import { httpKeys } from '../../settings/http-keys';
import { duration, durationMs, text } from '../../settings/shapes';

const recheck = z
  .strictObject({ min: duration.default('1h'), max: duration.default('7d') })
  .refine(({ min, max }) => durationMs(min) <= durationMs(max), {
    error: 'min is longer than max',
    when: ({ issues }) => issues.length === 0,
  });

export const webSource = z
  .strictObject({
    kind: z.literal('web'),
    urls: z.array(text).default([]).describe('Where the crawl starts.'),
    sitemaps: z.array(text).default([]).describe('Sitemaps or sitemap indexes to start from.'),
    hosts: z
      .array(text)
      .default([])
      .describe('Hosts to crawl besides those of urls and sitemaps. They get no credentials.'),
    include: z
      .array(text)
      .default([])
      .describe(
        'Globs, one of which the path of a URL must match, such as /docs/**. Default: all.',
      ),
    exclude: z.array(text).default([]).describe('Globs that the path of a URL must not match.'),
    ignoreParams: z
      .array(text)
      .default(['utm_*', 'gclid', 'fbclid'])
      .describe('Query parameters that are dropped from URLs, as globs. "*" drops them all.'),
    followLinks: z
      .boolean()
      .default(true)
      .describe('Without it, only urls and the entries of sitemaps are indexed.'),
    robots: z
      .boolean()
      .default(true)
      .describe('Obeys robots.txt, and noindex and nofollow in pages and headers.'),
    canonical: z
      .boolean()
      .default(true)
      .describe('Indexes a page under its canonical URL only, when that is in scope.'),
    loginPaths: z
      .array(text)
      .default(['**/{login,log-in,signin,sign-in,sign_in,wp-login}{,.*,/**}'])
      .describe('Globs for the paths of login pages. A page that redirects to one has closed.'),
    recheck: recheck
      .optional()
      .describe(
        'Lets scheduled syncs ask an unchanged page less often, within these bounds. Default: ask every time.',
      ),
    ...httpKeys,
    rateLimit: httpKeys.rateLimit.describe('The most requests in a second, to each host.'),
  })
  .refine(({ urls, sitemaps }) => urls.length + sitemaps.length > 0, {
    error: 'a web source needs urls or sitemaps',
    path: ['urls'],
  });

export type WebSourceConfig = z.output<typeof webSource>;
