// Finds the pages that are gone although their server answers 200.
import { isOk } from '../../http';
import { KeelsyncError } from '../../model/errors';
import { isHtml } from './outline';
import { equalsErrorPage, saysNotFound } from './sameness';
import { type Answered, type Site, visit } from './site';

const NO_SUCH_PAGE = 'keelsync-no-such-page';
const LONGEST_ERROR_PAGE = 5000;

const samples = new WeakMap<Site, Map<string, Promise<Answered | null>>>();

async function askForNothing(site: Site, url: URL): Promise<Answered | null> {
  try {
    const end = await visit(site, url, { wantsBody: isHtml, follows: () => false, retries: 0 });
    return end.end === 'reply' && isOk(end.reply) ? end : null;
  } catch (error) {
    if (error instanceof KeelsyncError) return null;
    throw error;
  }
}

/** What an origin answers, beside its first start URL, for a page that cannot exist. */
function sampleAt(site: Site, { origin }: URL): Promise<Answered | null> {
  const known = samples.get(site) ?? new Map<string, Promise<Answered | null>>();
  samples.set(site, known);
  const start = site.scope.seeds.find((seed) => seed.origin === origin) ?? origin;
  if (!known.has(origin)) known.set(origin, askForNothing(site, new URL(NO_SUCH_PAGE, start)));
  return known.get(origin) as Promise<Answered | null>;
}

export async function isErrorPage(site: Site, page: Answered): Promise<boolean> {
  const { url, reply, outline } = page;
  if (!isHtml(reply) || outline.lines.join(' ').length > LONGEST_ERROR_PAGE) return false;
  if (saysNotFound(outline)) return true;
  // Some sites answer with their home page for whatever they lack.
  if (site.scope.isSeed(url) || url.pathname === '/') return false;
  const sample = await sampleAt(site, url);
  if (sample === null || !equalsErrorPage(page, sample)) return false;
  const start = site.scope.seeds.find((seed) => seed.origin === url.origin);
  return !start || (await visit(site, start, { wantsBody: isHtml })).url.href !== url.href;
}
