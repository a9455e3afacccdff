// Finds out what stands for a reader in Confluence at this moment.

import type { Reader } from '../../model/access';
import type { AdapterContext } from '../../model/context';
import { blameOf } from '../../model/errors';
import { ANONYMOUS, LICENSED, principalOf } from './permissions';
import { openWiki, type Wiki } from './wiki';

/** A space's anonymous access counts for visitors only if the site's is on too, so this asks as one. */
async function isPublic({ config }: Wiki, context: AdapterContext): Promise<boolean> {
  const tls = config.tls?.ca === undefined ? undefined : { ca: config.tls.ca };
  const visitor = openWiki({ ...config, auth: undefined, headers: undefined, tls }, context);
  try {
    const edition = await visitor.edition();
    for (const key of config.spaces) if (await edition.space(key).catch(refused)) return true;
    return false;
  } catch (error) {
    return refused(error);
  } finally {
    await visitor.http.close();
  }
}

function refused(error: unknown): false {
  if (blameOf(error) === 'transient') throw error;
  return false;
}

export async function readerOf(
  wiki: Wiki,
  context: AdapterContext,
  user: string | undefined,
  groupNames: string[],
): Promise<Reader> {
  // To a caller whose token is not accepted, nobody exists.
  await wiki.identity();
  const { permissions, kind } = await wiki.edition();
  const person = user === undefined ? null : await permissions.person(user);
  if (wiki.config.access !== true) {
    // A fixed list spells principals as people know them.
    const users = [person?.id, person?.name].flatMap((name) => (name ? `user:${name}` : []));
    return {
      principals: [
        ...users,
        ...(person?.groups ?? []).flatMap((one) => [`group:${one.name}`, principalOf(one)]),
      ],
    };
  }
  const shutOut = user !== undefined && person === null;
  const groups = shutOut
    ? []
    : [...(person?.groups ?? []), ...(await permissions.groups(groupNames))];
  // Whoever is logged in, a guest too, may also do what a space allows to visitors.
  const licensed = person !== null && !person.guest;
  const visits =
    person !== null ||
    (await isPublic({ ...wiki, config: { ...wiki.config, edition: kind } }, context));
  return {
    principals: [
      ...(person ? [`user:${person.id}`] : []),
      ...new Set(groups.map(principalOf)),
      ...(licensed ? [LICENSED] : []),
      ...(visits ? [ANONYMOUS] : []),
    ],
    ...(shutOut && {
      doubt: `Confluence has no active user with the ${kind === 'cloud' ? 'account id' : 'name'} ${user}, so they count as an anonymous visitor`,
    }),
  };
}
