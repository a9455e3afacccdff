// Space permissions, users and groups: Cloud's v1 and v2 APIs, and Data Center's from 9.1 on.

import { json } from '../site-server';
import { type Call, groupOf, type Route } from './call';
import { refuse, userOf } from './v1';
import type { Edition, Space } from './wiki';

/** Both APIs end a listing by leaving out the next link. */
function listing({ query, settings, path }: Call, all: object[]) {
  const start = Number(query.get('start') ?? query.get('cursor'));
  const limit = Math.min(Number(query.get('limit') ?? 25), 200, settings.cap);
  const next = new URLSearchParams(query);
  next.set(path.startsWith('/api/v2') ? 'cursor' : 'start', String(start + limit));
  return json({
    results: all.slice(start, start + limit),
    _links: start + limit < all.length ? { next: `${path}?${next}` } : {},
  });
}

function onPerson(answer: (call: Call, name: string) => ReturnType<Route[1]>): Route[1] {
  return (call) => {
    if (!call.caller) return refuse(403, 'Anonymous visitors may not view profiles');
    const { query, edition } = call;
    const name = [...call.wiki.people.keys()].find((one) =>
      edition === 'cloud'
        ? query.get('accountId') === `id-${one}`
        : query.get('username') === one || query.get('key') === `key-${one}`,
    );
    return name === undefined ? refuse(404, 'No such user') : answer(call, name);
  };
}

function onSpace(answer: (call: Call, space: Space) => ReturnType<Route[1]>): Route[1] {
  return (call, name) => {
    const space = [...call.wiki.spaces.values()].find(
      ({ id, key }) => (call.edition === 'cloud' ? id : key) === decodeURIComponent(name),
    );
    if (!call.wiki.mayEnter(call.caller, space)) return refuse(404, 'No such space');
    return space.administered
      ? answer(call, space)
      : refuse(403, 'Not an administrator of the space');
  };
}

const shared: Route[] = [
  [
    /^\/rest\/api\/user$/,
    onPerson((call, name) => {
      const { standing } = call.wiki.people.get(name)!;
      const active = standing !== 'deactivated';
      const expanded = {
        operations: active ? [{ operation: 'use', targetType: 'application' }] : [],
        status: active ? 'current' : 'deactivated',
      };
      const part = call.edition === 'cloud' ? 'operations' : 'status';
      return json({
        ...userOf(call, name),
        ...(call.edition === 'cloud' && { isGuest: standing === 'guest' }),
        ...(call.query.get('expand') === part && { [part]: expanded[part] }),
      });
    }),
  ],
  [
    /^\/rest\/api\/user\/memberof$/,
    onPerson((call, name) =>
      listing(
        call,
        call.wiki.people.get(name)!.groups.map((group) => groupOf(call, group)),
      ),
    ),
  ],
];

function holdersOf(call: Call, { viewers, anonymous }: Space) {
  return [
    ...viewers.users.map((name) => ({ type: 'user', id: `id-${name}` })),
    ...viewers.groups.map((name) => ({ type: 'group', id: groupOf(call, name).id })),
    ...(viewers.licensed ? [{ type: 'access_class', id: 'all-licensed-users' }] : []),
    ...(anonymous ? [{ type: 'access_class', id: 'anonymous-users' }] : []),
  ];
}

const cloud: Route[] = [
  [
    /^\/api\/v2\/spaces\/(\d+)\/permissions$/,
    onSpace((call, space) =>
      listing(call, [
        ...space.commenters.map((name) => ({
          principal: { type: 'user', id: `id-${name}` },
          operation: { key: 'create', targetType: 'comment' },
        })),
        ...(space.byRoles ? [] : holdersOf(call, space)).map((principal) => ({
          principal,
          operation: { key: 'read', targetType: 'space' },
        })),
      ]),
    ),
  ],
  [
    /^\/api\/v2\/spaces\/(\d+)\/role-assignments$/,
    onSpace((call, space) =>
      space.byRoles
        ? listing(
            call,
            holdersOf(call, space).map(({ type, id }) => ({
              principal: { principalType: type.toUpperCase(), principalId: id },
              roleId: 'viewer',
            })),
          )
        : refuse(404, 'The site does not use roles'),
    ),
  ],
  [
    /^\/rest\/api\/group\/picker$/,
    (call) => {
      const all = new Set([...call.wiki.people.values()].flatMap(({ groups }) => groups));
      const similar = [...all].filter((name) => name.includes(call.query.get('query')!));
      return listing(
        call,
        similar.map((name) => groupOf(call, name)),
      );
    },
  ],
];

const dataCenter: Route[] = [
  [
    /^\/rest\/api\/space\/([^/]+)\/permissions$/,
    onSpace((_call, { viewers, anonymous, commenters, key }) => {
      const user = (name: string) => ({ type: 'user', userKey: `key-${name}` });
      const subjects = [
        ...viewers.users.map(user),
        ...viewers.groups.map((name) => ({ type: 'group', name })),
        ...(anonymous ? [{ type: 'anonymous' }] : []),
      ];
      return json([
        ...commenters.map((name) => ({
          operation: { operationKey: 'create', targetType: 'comment' },
          subject: user(name),
          spaceKey: key,
        })),
        ...subjects.map((subject) => ({
          operation: { operationKey: 'read', targetType: 'space' },
          subject,
          spaceKey: key,
        })),
      ]);
    }),
  ],
];

export const permissions = (edition: Edition) => [
  ...shared,
  ...(edition === 'cloud' ? cloud : dataCenter),
];
