// Who can view what in Confluence, as Atlassian's documentation describes it. It was written apart
// from src and from the stand-in server's own checks, and shares only the data with them.

import type { Confluence, Item } from '../../support/confluence-server';

/** `name` is null for a visitor who is not logged in. */
export function canView(site: Confluence, name: string | null, item: Item): boolean {
  // An attachment has no permissions of its own.
  if (item.type === 'attachment') return canView(site, name, item.parent!);

  // Whoever cannot log in is a visitor.
  const account = name === null ? undefined : site.people.get(name);
  const person = account?.standing === 'deactivated' ? undefined : account;
  const isNamedIn = ({ users, groups }: Item['readers']) =>
    person !== undefined &&
    (users.includes(name!) || person.groups.some((group) => groups.includes(group)));

  // Space permissions add up. What anonymous visitors may do, so may every user and guest, and visitors
  // themselves only if the site lets them in.
  const space = site.spaces.get(item.space)!;
  const licensed = person?.standing === 'licensed';
  const byClass =
    (space.anonymous && (person !== undefined || site.settings.anonymousAccess)) ||
    (space.viewers.licensed && licensed);
  if (!byClass && !isNamedIn(space.viewers)) return false;

  // A view restriction is inherited, and a child can only narrow it.
  for (let page: Item | undefined = item; page; page = page.parent) {
    const restricted = page.readers.users.length > 0 || page.readers.groups.length > 0;
    if (restricted && !isNamedIn(page.readers)) return false;
  }
  return true;
}
