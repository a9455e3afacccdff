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
/** `getent` would take other spellings for a number too, and a large one for the wrong number. */
const isKey = (name: string): boolean => isId(name) || !/^\s*[+-]?\d+$/.test(name);

/** Starting a process from a large one is slow, so one shell asks for the account and its groups. */
const ACCOUNT_AND_GROUPS =
  'line=$(getent -- passwd "$1") && printf "%s\\n" "$line" && id -G -- "${line%%:*}"';

async function linesOf(program: string, args: string[], signal: AbortSignal): Promise<string[]> {
  try {
    const { stdout } = await promisify(execFile)(program, args, { signal, maxBuffer: 2 ** 27 });
    return stdout.split('\n');
  } catch (error) {
    const {
      code,
      stdout = '',
      stderr,
    } = error as { code?: unknown; stdout?: string; stderr?: string };
    if (code === NOT_FOUND) return stdout.split('\n');
    throw new KeelsyncError('operator', {
      code: 'ACCOUNTS_UNREADABLE',
      message: `users and groups cannot be looked up: ${(stderr || messageOf(error)).trim().slice(0, 300)}`,
      remedy:
        'Run this on Linux, on a machine that has getent and id, and the accounts of the share.',
    });
  }
}

function accountIn(line = ''): Account | undefined {
  const [name = '', , id = ''] = line.split(':');
  return isId(id) ? { name, id } : undefined;
}

/** By name or number. Those that do not exist are left out. */
async function accountsOf(kind: Kind, keys: string[], signal: AbortSignal): Promise<Account[]> {
  const asked = keys.filter(isKey);
  if (asked.length === 0) return [];
  const lines = await linesOf('getent', ['--', DATABASES[kind], ...asked], signal);
  return lines.flatMap((line) => accountIn(line) ?? []);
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

/** `id` takes its argument for a name first, and `getent` for a number. */
async function refuseAmbiguous(user: string, signal: AbortSignal): Promise<void> {
  const [uid] = await linesOf('sh', ['-c', 'id -u -- "$1" || echo "$1"', 'sh', user], signal);
  if (uid === user) return;
  throw new KeelsyncError('config', {
    code: 'BAD_INPUT',
    message: `user:${user} is both a number and the name of the account with the number ${uid}`,
    remedy: `For that account, write user:${uid}. For another one, write its name.`,
  });
}

/** By numbers. A number needs no account, and an unknown name leaves doubt about whom it stands for. */
export async function readerOf(
  user: string | undefined,
  groups: string[],
  signal: AbortSignal,
): Promise<Reader> {
  const groupNames = groups.filter((group) => !isId(group));
  const [[line, own = ''], named] = await Promise.all([
    user !== undefined && isKey(user)
      ? linesOf('sh', ['-c', ACCOUNT_AND_GROUPS, 'sh', user], signal)
      : [],
    accountsOf('group', groupNames, signal),
    user !== undefined && isId(user) && refuseAmbiguous(user, signal),
  ]);

  const uid = accountIn(line)?.id ?? (user !== undefined && isId(user) ? user : undefined);
  const gids = new Set([...own.split(' '), ...groups, ...named.map(({ id }) => id)].filter(isId));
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
