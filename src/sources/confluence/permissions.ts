// Who may view a space, and who a reader is, in each edition. Rules spell a user by the id that
// survives a rename, and a group by its id on Cloud and by its name on Data Center.

import { z } from 'zod';
import { inParallel } from '../../http';
import { type Api, orNull } from './api';
import type { Space } from './content';

/** Whoever gets what a space allows to anonymous visitors. No `--as` can spell these two. */
export const ANONYMOUS = 'class:anonymous';
export const LICENSED = 'class:licensed';

const PAGE_SIZE = 200;
const GROUP_ID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

const group = z.object({ id: z.string().nullish(), name: z.string() });
export type Group = z.output<typeof group>;

/** Data Center compares the names of groups without case. */
export function principalOf({ id, name }: Group): string {
  return `group:${id ?? name.toLowerCase()}`;
}

export interface Person {
  /** As rules spell it. */
  id: string;
  name?: string;
  /** A guest is not among all licensed users. */
  guest: boolean;
  groups: Group[];
}

export interface Permissions {
  /** The principals that have View on a space. Throws if the account may not read them. */
  viewers(space: Space): Promise<string[]>;
  /** Null for someone who does not exist, or may not use the site. */
  person(name: string): Promise<Person | null>;
  /** Those that do not exist may be left out. */
  groups(names: string[]): Promise<Group[]>;
}

/** Cloud answers 400 for an id that is malformed. */
const orUnknown = orNull('HTTP_NOT_FOUND', 'HTTP_REFUSED');

const holder = z.object({ type: z.string(), id: z.string() });

/** A class that is not known here, such as all administrators, lets nobody in. */
function cloudPrincipals({ type, id }: z.output<typeof holder>): string[] {
  const kind = type.toLowerCase();
  if (kind === 'user' || kind === 'group') return [`${kind}:${id}`];
  const name = id.toLowerCase().replaceAll('_', '-');
  if (name === 'anonymous' || name === 'anonymous-users') return [ANONYMOUS];
  return name === 'all-licensed-users' || name === 'authenticated-users' ? [LICENSED] : [];
}

export function cloudPermissions(api: Api): Permissions {
  const grant = z.object({
    principal: holder.nullish(),
    operation: z.object({ key: z.string(), targetType: z.string() }),
  });
  const assignment = z.object({
    principal: z.object({ principalType: z.string(), principalId: z.string() }),
  });
  const user = z.object({
    accountId: z.string(),
    isGuest: z.boolean().nullish(),
    isExternalCollaborator: z.boolean().nullish(),
    operations: z.array(z.object({ operation: z.string(), targetType: z.string() })).nullish(),
  });
  return {
    async viewers({ id }) {
      const query = { limit: PAGE_SIZE };
      const grants = await api.all(`/api/v2/spaces/${id}/permissions`, query, grant);
      // Only a site that uses roles has these, and every role includes View.
      const roles = await api
        .all(`/api/v2/spaces/${id}/role-assignments`, query, assignment)
        .catch(orNull('HTTP_NOT_FOUND', 'HTTP_FORBIDDEN', 'HTTP_REFUSED'));
      return [
        ...grants.flatMap(({ principal, operation }) =>
          operation.key === 'read' && operation.targetType === 'space' ? (principal ?? []) : [],
        ),
        ...(roles ?? []).map(({ principal }) => ({
          type: principal.principalType,
          id: principal.principalId,
        })),
      ].flatMap(cloudPrincipals);
    },

    async person(accountId) {
      const found = await api
        .get('/rest/api/user', { accountId, expand: 'operations' }, user)
        .catch(orUnknown);
      const mayUse = found?.operations?.some(
        ({ operation, targetType }) => operation === 'use' && targetType === 'application',
      );
      if (!found || mayUse === false) return null;
      return {
        id: found.accountId,
        guest: Boolean(found.isGuest ?? found.isExternalCollaborator),
        groups: await api.all(
          '/rest/api/user/memberof',
          { accountId: found.accountId, limit: PAGE_SIZE },
          group,
        ),
      };
    },

    async groups(names) {
      const found = await inParallel(names, async (name) => {
        if (GROUP_ID.test(name)) return [{ id: name, name }];
        const similar = await api.all(
          '/rest/api/group/picker',
          { query: name, limit: PAGE_SIZE },
          group,
        );
        return similar.filter((one) => one.name.toLowerCase() === name.toLowerCase());
      });
      return found.flat();
    },
  };
}

export function dataCenterPermissions(api: Api): Permissions {
  const grants = z.array(
    z.object({
      operation: z.object({ operationKey: z.string(), targetType: z.string() }),
      subject: z.object({
        type: z.string(),
        name: z.string().nullish(),
        userKey: z.string().nullish(),
      }),
    }),
  );
  const user = z.object({
    userKey: z.string(),
    username: z.string(),
    status: z.string().nullish(),
  });
  const lookUp = (query: Record<string, string>): Promise<z.output<typeof user> | null> =>
    api.get('/rest/api/user', { ...query, expand: 'status' }, user).catch(orUnknown);
  return {
    async viewers({ key }) {
      const all = await api.get(
        `/rest/api/space/${encodeURIComponent(key)}/permissions`,
        {},
        grants,
      );
      return all.flatMap(({ operation, subject: { type, name, userKey } }) => {
        if (operation.operationKey !== 'read' || operation.targetType !== 'space') return [];
        if (type === 'user' && userKey) return `user:${userKey}`;
        if (type === 'group' && name) return principalOf({ name });
        return type === 'anonymous' ? ANONYMOUS : [];
      });
    },

    async person(name) {
      const found = (await lookUp({ username: name })) ?? (await lookUp({ key: name }));
      if (!found || (found.status ?? 'current').toLowerCase() !== 'current') return null;
      const groups = await api.all(
        '/rest/api/user/memberof',
        { key: found.userKey, limit: PAGE_SIZE },
        group,
      );
      return { id: found.userKey, name: found.username, guest: false, groups };
    },

    groups: async (names) => names.map((name) => ({ name })),
  };
}
