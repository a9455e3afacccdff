// Sets permissions, and asks the kernel who can open what. It uses no code of src.

import { setAttributeSync } from '@napi-rs/xattr';
import { execFileSync } from 'node:child_process';

export interface Identity {
  uid: number;
  /** The first is the primary group. */
  gids: number[];
}

export const principalsOf = ({ uid, gids }: Identity) => [
  `user:${uid}`,
  ...gids.map((gid) => `group:${gid}`),
];

export function requireRoot(): void {
  if (process.platform === 'linux' && process.geteuid?.() === 0) return;
  throw new Error(
    'The tests of file permissions give files to other users and take on their identities. ' +
      'Run them as root on Linux, with the temporary folder on a file system that has POSIX ACLs.',
  );
}

const OPENER = `
  const fs = require('node:fs');
  const { identities, paths } = JSON.parse(fs.readFileSync(0, 'utf8'));
  const opens = (path) => {
    try {
      fs.closeSync(fs.openSync(path, 'r'));
      return true;
    } catch (error) {
      if (['EACCES', 'ENOENT'].includes(error.code)) return false;
      throw error;
    }
  };
  console.log(JSON.stringify(identities.map(({ uid, gids }) => {
    process.seteuid(0);
    process.setgroups(gids);
    process.setegid(gids[0]);
    process.seteuid(uid);
    return paths.filter(opens).sort();
  })));`;

/** For each identity, the paths that it can open for reading, starting from within `root`. */
export function openable(root: string, identities: Identity[], paths: string[]): string[][] {
  const input = JSON.stringify({ identities, paths });
  return JSON.parse(
    execFileSync(process.execPath, ['-e', OPENER], { cwd: root, input }).toString(),
  );
}

export interface Acl {
  owner: number;
  users: [id: number, bits: number][];
  group: number;
  groups: [id: number, bits: number][];
  mask: number;
  other: number;
}

/** What setfacl does. The kernel refuses a value that is malformed. */
export function setAcl(path: string, acl: Acl): void {
  const named = (tag: number, list: Acl['users']) =>
    list.toSorted(([a], [b]) => a - b).map(([id, bits]) => [tag, bits, id]);
  const entries = [
    [0x01, acl.owner, -1],
    ...named(0x02, acl.users),
    [0x04, acl.group, -1],
    ...named(0x08, acl.groups),
    [0x10, acl.mask, -1],
    [0x20, acl.other, -1],
  ];
  const bytes = entries.map(([tag, bits, id]) => {
    const entry = Buffer.alloc(8);
    entry.writeUInt16LE(tag, 0);
    entry.writeUInt16LE(bits, 2);
    entry.writeInt32LE(id, 4);
    return entry;
  });
  setAttributeSync(
    path,
    'system.posix_acl_access',
    Buffer.concat([Buffer.from([2, 0, 0, 0]), ...bytes]),
  );
}
