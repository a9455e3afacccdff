import { extensionOf } from '../../formats/index';
import { hashOfRule, only, type Rule, versionWithRule } from '../../model/access';
import { hashOf } from '../../model/digest';
import { orNull } from './api';
import { type Attachment, keyOf, type Page, type Restriction } from './content';
import { restrictionsOf } from './v1';
import type { Wiki } from './wiki';

/** Past this, the oldest pages are forgotten, and asked for again in bulk when needed. */
const REMEMBERED_PAGES = 50_000;

/** An item in scope, with all that its document depends on except its bytes. */
export interface Entry<T extends Page | Attachment = Page | Attachment> {
  key: string;
  item: T;
  space: string;
  /** The titles above it, from the root down. */
  trail: string[];
  /** `unknown` when no restriction was seen, but one could not be looked up. */
  access: 'open' | 'restricted' | 'unknown';
  /** Covers what can change while the version number stands: labels, parents, restrictions. */
  version: string;
  /** With `access: true`: who may read it, or null if a part of that could not be looked up. */
  rule?: Rule | null;
}

export interface Survey {
  pages(pages: Page[]): Promise<Entry<Page>[]>;
  attachments(attachments: Attachment[]): Promise<Entry<Attachment>[]>;
}

type Place = Pick<Entry, 'space' | 'trail' | 'access' | 'rule'> & { restrictions: string };

function trim(map: Map<string, unknown>): void {
  for (const key of map.keys()) {
    if (map.size <= REMEMBERED_PAGES) return;
    map.delete(key);
  }
}

export function isWanted({ config }: Wiki, { title }: Attachment): boolean {
  return config.attachmentTypes.some(
    (type) => type.replace(/^\./, '').toLowerCase() === extensionOf(title),
  );
}

function entryOf<T extends Page | Attachment>(item: T, place: Place, parent?: string): Entry<T> {
  const { space, trail, access, restrictions, rule } = place;
  const facts = [item.version, item.title, item.labels, space, trail, parent, restrictions];
  const version = `${item.version}:${hashOf(JSON.stringify(facts))}`;
  const whole =
    rule === undefined ? version : versionWithRule(version, rule ? hashOfRule(rule) : 'unknown');
  return { key: keyOf(item), item, space, trail, access, rule, version: whole };
}

/**
 * Confluence reports only an item's own restrictions, so this adds those of its ancestors, and
 * gives an attachment those of its page. It remembers them for one listing or one read.
 */
export function createSurvey(wiki: Wiki): Survey {
  const { config } = wiki;
  const own = new Map<string, Restriction>();
  /** The place of a page's attachments; null for a page that is out of scope. */
  const within = new Map<string, Place | null>();

  /** By space key; null where the account may not read the permissions. */
  const viewers = new Map<string, string[] | null>();

  async function learnViewers(pages: Page[]): Promise<void> {
    const { permissions } = await wiki.edition();
    for (const space of await wiki.spaces({ fresh: false })) {
      if (viewers.has(space.key) || !pages.some((page) => page.space === space.key)) continue;
      viewers.set(
        space.key,
        await permissions.viewers(space).catch(orNull('HTTP_NOT_FOUND', 'HTTP_FORBIDDEN')),
      );
    }
  }

  /** A reader needs View on the space, and must pass the restriction of the page and of each one above it. */
  function ruleOf(page: Page): Rule | null {
    const inSpace = viewers.get(page.space);
    if (!inSpace || page.hiddenAncestor !== undefined) return null;
    const rule = [only(inSpace, `the space ${page.space}`)];
    for (const { id } of [...page.ancestors, page]) {
      const readers = own.get(id);
      if (!readers) return null;
      if (readers.length > 0) rule.push(only(readers, `the restriction on page ${id}`));
    }
    return rule;
  }

  async function placePages(all: Page[]): Promise<Entry<Page>[]> {
    const pages = all.filter(({ type }) => type === 'page' || config.blogPosts);
    for (const { id, restriction } of pages) own.set(id, restriction);
    const ancestors = new Set(pages.flatMap((page) => page.ancestors.map(({ id }) => id)));
    const unseen = [...ancestors].filter((id) => !own.has(id));
    for (const [id, restriction] of await restrictionsOf(wiki.api, unseen)) {
      own.set(id, restriction);
    }
    const ownRules = config.access === true;
    if (ownRules) await learnViewers(pages);

    return pages.map((page) => {
      const chain = [...page.ancestors, page].map(({ id }) => own.get(id) ?? null);
      if (page.hiddenAncestor !== undefined) chain.push(null);
      const binding = chain.filter((one) => one?.length !== 0);
      const place: Place = {
        space: page.space,
        trail: page.ancestors.map(({ title }) => title),
        access: binding.some(Boolean) ? 'restricted' : binding.length > 0 ? 'unknown' : 'open',
        restrictions: JSON.stringify(ownRules ? [] : binding),
        rule: ownRules ? ruleOf(page) : undefined,
      };
      if (config.attachments) {
        within.set(page.id, { ...place, trail: [...place.trail, page.title] });
      }
      return entryOf(page, place, page.ancestors.at(-1)?.id);
    });
  }

  return {
    pages(pages) {
      [own, within].forEach(trim);
      return placePages(pages);
    },

    async attachments(all) {
      [own, within].forEach(trim);
      const wanted = all.filter((item) => isWanted(wiki, item));
      const unseen = [...new Set(wanted.map((it) => it.container))].filter((id) => !within.has(id));
      for (const id of unseen) within.set(id, null);
      const [edition, spaces] = [await wiki.edition(), await wiki.spaces({ fresh: false })];
      await placePages(await edition.pages(unseen, spaces, { bodies: false }));
      return wanted.flatMap((item) => {
        const place = within.get(item.container);
        return place ? entryOf(item, place, item.container) : [];
      });
    },
  };
}
