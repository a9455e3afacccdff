// What the kernel asks of a process that opens a file or passes through a folder, as clauses.
// Principals are numbers here, so that renaming an account rewrites no document.

import type { Stats } from 'node:fs';
import type { Clause } from '../../model/access';
import { only } from '../../model/access';

export const READ = 4;
export const SEARCH = 1;

const ROOT = 'user:0';
const ENTRY = { user: 0x02, owningGroup: 0x04, group: 0x08 };
const NFS_CLASSES = ['OWNER@', 'GROUP@', 'EVERYONE@'];

interface Grant {
  principal: string;
  bits: number;
}

/** The value of `system.posix_acl_access`: a version, then a tag, bits and an id for each entry. */
function entriesOf(acl: Buffer): { tag: number; bits: number; id: number }[] {
  if (acl.length % 8 !== 4 || acl.readUInt32LE(0) !== 2)
    throw new Error('its ACL has an unknown form');
  return Array.from({ length: (acl.length - 4) / 8 }, (_, nth) => ({
    tag: acl.readUInt16LE(4 + 8 * nth),
    bits: acl.readUInt16LE(6 + 8 * nth),
    id: acl.readUInt32LE(8 + 8 * nth),
  }));
}

/** Whether a value of `system.nfs4_acl` names anyone, so that the mode does not tell who may read. */
export function namesAnyone(acl: Buffer): boolean {
  // After their count, each entry has three numbers, and a name that is padded to four bytes.
  for (let left = acl.readUInt32BE(0), at = 4; left > 0; left--) {
    const length = acl.readUInt32BE(at + 12);
    if (!NFS_CLASSES.includes(acl.toString('utf8', at + 16, at + 16 + length))) return true;
    at += 16 + 4 * Math.ceil(length / 4);
  }
  return false;
}

/**
 * The first class that matches decides: the owner, a named user, the groups, and last all others.
 * Of several groups that match, one with the bit is enough. Root passes everything.
 */
export function clausesOf(
  { uid, gid, mode }: Pick<Stats, 'uid' | 'gid' | 'mode'>,
  acl: Buffer | null,
  bit: number,
  name: string,
): Clause[] {
  // With an ACL, the mode's bits for the group are its mask. Linux ignores an ACL whose mask is empty.
  const mask = (mode >> 3) & 7;
  const entries =
    acl && mask !== 0 ? entriesOf(acl) : [{ tag: ENTRY.owningGroup, bits: mask, id: 0 }];
  const users: Grant[] = [{ principal: `user:${uid}`, bits: mode >> 6 }];
  const groups: Grant[] = [];
  for (const { tag, bits, id } of entries) {
    if (tag === ENTRY.user && id !== uid)
      users.push({ principal: `user:${id}`, bits: bits & mask });
    if (tag === ENTRY.group || tag === ENTRY.owningGroup)
      groups.push({ principal: `group:${tag === ENTRY.group ? id : gid}`, bits: bits & mask });
  }
  const those = (grants: Grant[], granted: boolean): string[] =>
    grants.filter(({ bits }) => ((bits & bit) !== 0) === granted).map(({ principal }) => principal);
  const origin = `${name} (mode ${(mode & 0o777).toString(8).padStart(3, '0')}${acl ? ', with an ACL' : ''})`;
  const allow = [...new Set([...those(users, true), ...those(groups, true), ROOT])];
  const shutOut = those(users, false).filter((user) => user !== ROOT);
  return [
    ...(shutOut.length > 0 ? [{ allow: [ROOT], deny: shutOut, origin }] : []),
    mode & bit ? { allow, deny: those(groups, false), origin } : only(allow, origin),
  ];
}
