import { webSource } from '../../../src/sources/web/config';
import type { DocumentContent, ReadResult, Source } from '../../../src/model/source';
import { openWebSource } from '../../../src/sources/web';
import { found, listAll, readAll } from '../../conformance/source';
import { adapterContext } from '../../support/adapter-context';
import type { Site } from '../../support/site-server';

export { newSite, problem } from '../../http/harness';

const opened: Source[] = [];
afterEach(() => Promise.all(opened.splice(0).map((source) => source.close())));

/** A web source that starts at the site's home page. */
export async function open(site: Site, config: object = {}) {
  const source = openWebSource(
    webSource.parse({ kind: 'web', urls: [site.url], rateLimit: 10_000, retries: 0, ...config }),
    adapterContext(),
  );
  opened.push(source);
  const [target] = await source.targets();
  const read = async (path: string, knownVersion?: string) =>
    (await readAll(source, target, [{ key: site.url + path, knownVersion }]))[0];
  /** All that would be indexed, sorted, without the site's own origin. */
  const crawl = async () =>
    [...(await listAll(source, target)).keys()].map((key) => key.replace(site.url, '')).sort();
  return { source, target, read, crawl };
}

export const crawl = async (site: Site, config?: object) => (await open(site, config)).crawl();
/** Without the request that shows what the site answers for a page that cannot exist. */
export const pathsAsked = (site: Site) =>
  [...new Set(site.requests.map(({ path }) => path))]
    .filter((path) => !path.endsWith('no-such-page'))
    .sort();
export const documentOf = (result: ReadResult) => found(result).content as DocumentContent;

/** Serves these pages, and a home page that links to them. */
export function publish(site: Site, ...paths: string[]) {
  site.page('/', 'Home', { links: paths });
  for (const path of paths) site.page(path, `Text of ${path}`);
}
