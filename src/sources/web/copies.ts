// Finds the URL under which a page is indexed, if it has several. A page gives way only to one that
// has the same content and will itself be indexed.
import { statusError } from '../../http';
import { KeelsyncError } from '../../model/errors';
import { isIndexable, mayBeDocument } from './indexable';
import { shareWithin } from './sameness';
import { type Answered, type Site, visit } from './site';

const MAX_HOPS = 3;
/** A parameter that is named like a session id, or whose value looks like one. */
const TOKEN = /^(s|.*sid|.*sess.*|.*token)=|=(?=.*\d)[\w%.~-]{8,}$/i;
/** A copy that names its original and has its title may differ by this much, as by a date. */
const NEARLY_ALL = 0.9;

/** The other URL in scope that a page names as its canonical one. */
function canonicalOf({ config, scope }: Site, { url, outline }: Answered): URL | null {
  if (!config.canonical || outline.canonical === undefined) return null;
  const canonical = scope.normalize(outline.canonical, outline.base);
  return canonical !== null && canonical.href !== url.href && scope.includes(canonical)
    ? canonical
    : null;
}

function agrees(page: Answered, other: Answered, named: boolean): boolean {
  if (page.outline.lines.length === 0) return page.reply.body.equals(other.reply.body);
  const share = shareWithin(page.outline.lines.join(' '), other.outline.lines.join(' '));
  // A site that names its home page as every page's original also gives them all one title.
  const lenient =
    named &&
    page.outline.title === other.outline.title &&
    other.url.pathname !== '/' &&
    other.outline.lines[0] === page.outline.lines[0];
  return share >= (lenient ? NEARLY_ALL : 1);
}

async function equalAt(
  site: Site,
  page: Answered,
  url: URL,
  named: boolean,
): Promise<Answered | null> {
  try {
    const end = await visit(site, url, { wantsBody: mayBeDocument, follows: site.scope.includes });
    if (end.end !== 'reply' || end.url.href === page.url.href) return null;
    if (end.reply.status >= 500) throw statusError(end.reply);
    return isIndexable(site, end) && agrees(page, end, named) ? end : null;
  } catch (error) {
    if (error instanceof KeelsyncError && error.blame !== 'transient') return null;
    throw error;
  }
}

/** Follows canonical links to their end. Pages that name each other in a loop all stay. */
async function originalOf(site: Site, page: Answered): Promise<URL | null> {
  const passed = new Set([page.url.href]);
  for (let at = page; passed.size <= MAX_HOPS; passed.add(at.url.href)) {
    const canonical = canonicalOf(site, at);
    const next = canonical && (await equalAt(site, at, canonical, true));
    if (!next) return at === page ? null : at.url;
    if (passed.has(next.url.href)) return null;
    at = next;
  }
  return null;
}

export interface Standing {
  /** The URL that is indexed in the page's place. */
  instead?: URL;
  /** The parameters without which it is the same. Links that have them would lead on without end. */
  sessionKeys?: string[];
  /** The page names a canonical URL, which may start to hold while the page itself stands. */
  unsettled: boolean;
}

export async function standingOf(site: Site, page: Answered): Promise<Standing> {
  const unsettled = canonicalOf(site, page) !== null;
  const bare = new URL(page.url);
  bare.search = bare.search
    .slice(1)
    .split('&')
    .filter((pair) => !TOKEN.test(pair))
    .join('&');
  const plain = bare.href === page.url.href ? null : await equalAt(site, page, bare, false);
  const namesPage = async (other: Answered): Promise<boolean> =>
    (await originalOf(site, other))?.href === page.url.href;
  if (plain && !(await namesPage(plain)))
    return {
      instead: plain.url,
      sessionKeys: [...page.url.searchParams.keys()].filter((key) => !bare.searchParams.has(key)),
      unsettled,
    };

  const original = await originalOf(site, page);
  if (original) return { instead: original, unsettled };

  const first = await site.spellings.claim(page.url);
  if (first === page.url.href) return { unsettled };
  const twin = await equalAt(site, page, new URL(first), false);
  if (twin && !(await namesPage(twin))) return { instead: twin.url, unsettled };
  await site.spellings.replace(page.url);
  return { unsettled };
}
