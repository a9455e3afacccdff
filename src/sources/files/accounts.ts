// Looks up users and groups as this machine does, so that LDAP and the like count too. Nothing is
// remembered: a change of membership shows in the next filter.

import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Reader } from '../../model/access';
import { KeelsyncError, messageOf } from '../../model/errors';

const MAX_ID = 2 ** 32 - 2;
const NOT_FOUND = 2;
const DATABASES = { user: 'passwd', group: 'group' };

type Kind = keyof typeof DATABASES;
type Account = { name: string; id: string };

const isId = (name: string): boolean => /^(0|[1-9]\d*)$/.test(name) && Number(name) <= MAX_ID;
/** `getent` would take such a name for a number, and a large one for the wrong number. */
const isName = (name: string): boolean => !/^\s*[+-]?\d+$/.test(name);

async function run(program: string, args: string[], signal: AbortSignal): Promise<string> {
  try {
    return (await promisify(execFile)(program, args, { signal, maxBuffer: 2 ** 27 })).stdout;
  } catch (error) {
    const { code, stdout = '' } = error as { code?: unknown; stdout?: string };
    if (program === 'getent' && code === NOT_FOUND) return stdout;
    throw new KeelsyncError('operator', {
      code: 'ACCOUNTS_UNREADABLE',
      message: `users and groups cannot be looked up: ${messageOf(error).slice(0, 300)}`,
      remedy:
        'Run this on Linux, on a machine that has getent and id, and the accounts of the share.',
    });
  }
}

/** By name or number. Those that do not exist are left out. */
async function accountsOf(kind: Kind, keys: string[], signal: AbortSignal): Promise<Account[]> {
  const asked = keys.filter((key) => isId(key) || isName(key));
  if (asked.length === 0) return [];
  const lines = await run('getent', ['--', DATABASES[kind], ...asked], signal);
  return lines.split('\n').flatMap((line) => {
    const [name = '', , id = ''] = line.split(':');
    return isId(id) ? { name, id } : [];
  });
}

/** For principals that are spelled by number. */
export async function namesOf(
  principals: string[],
  signal: AbortSignal,
): Promise<Map<string, string>> {
  const names = new Map<string, string>();
  for (const kind of ['user', 'group'] as const) {
    const ids = principals
      .flatMap((one) => (one.startsWith(`${kind}:`) ? one.slice(kind.length + 1) : []))
      .filter(isId);
    for (const { name, id } of await accountsOf(kind, ids, signal))
      names.set(`${kind}:${id}`, `${kind}:${name}`);
  }
  return names;
}

/** By numbers. A number needs no account, and an unknown name leaves doubt about whom it stands for. */
export async function readerOf(
  user: string | undefined,
  groups: string[],
  signal: AbortSignal,
): Promise<Reader> {
  const groupNames = groups.filter((group) => !isId(group));
  const [[account], named] = await Promise.all([
    accountsOf('user', user === undefined ? [] : [user], signal),
    accountsOf('group', groupNames, signal),
  ]);
  const own = account ? (await run('id', ['-G', '--', account.name], signal)).split(/\s+/) : [];
  const uid = account?.id ?? (user !== undefined && isId(user) ? user : undefined);
  const gids = new Set([...own, ...groups, ...named.map(({ id }) => id)].filter(isId));
  // A directory may answer under another spelling, so names are compared only if an answer is missing.
  const unknown = [
    ...(user !== undefined && uid === undefined ? [`user:${user}`] : []),
    ...(named.length < groupNames.length ? groupNames : [])
      .filter((group) => !named.some(({ name }) => name === group))
      .map((group) => `group:${group}`),
  ];
  return {
    principals: [
      ...(uid === undefined ? [] : [`user:${uid}`]),
      ...[...gids].map((gid) => `group:${gid}`),
    ],
    ...(unknown.length > 0 && {
      doubt: `this machine has no account for ${unknown.slice(0, 5).join(', ')}, so files that shut out any user or group are left out`,
    }),
  };
}
