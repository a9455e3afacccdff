// Finds a file's rule: the permissions of the file, and of every folder on the way to it from the
// source's own.

import type { Stats } from 'node:fs';
import { lstat, readFile, readlink, statfs } from 'node:fs/promises';
import { dirname, isAbsolute, join, relative, sep } from 'node:path';
import { hashOfRule, only, type Rule, versionWithRule } from '../../model/access';
import { KeelsyncError, messageOf } from '../../model/errors';
import type { ListPage } from '../../model/source';
import { clausesOf, namesAnyone, READ, SEARCH } from './permissions';

const POSIX_ACL = 'system.posix_acl_access';
const NFS_ACL = 'system.nfs4_acl';
const NOT_SUPPORTED = /\(os error 95\)/;
/** SMB, CIFS and SMB2. Their modes come from the mount's options, and the server's ACLs decide. */
const SMB_TYPES = [0x517b, 0xff534d42, 0xfe534d42];
const STICKY_AND_OPEN = 0o1002;
const MAX_LINKS = 40;

export interface FileRule {
  rule: Rule;
  /** Of what the file's own times do not show. */
  hash: string;
}

/** It remembers folders, so it serves one page of a listing or one read. */
export interface Rules {
  /** Throws if a permission cannot be read, or if `opened` is no longer the key's file. */
  of(key: string, opened: Stats): Promise<FileRule>;
  /** Of a folder and those above it. */
  hashOfWay(folder: string): Promise<string>;
}

function remembered<T>(find: (path: string) => Promise<T>): (path: string) => Promise<T> {
  const known = new Map<string, Promise<T>>();
  return (path) => {
    const found = known.get(path) ?? find(path);
    known.set(path, found);
    return found;
  };
}

let attributes: Promise<typeof import('@napi-rs/xattr')> | undefined;

async function aclOf(path: string): Promise<Buffer | null> {
  const { getAttribute, listAttributes } = await (attributes ??= import('@napi-rs/xattr'));
  // Only the listing reports a failure. A read that fails looks like an attribute that is absent.
  const names = await listAttributes(path).catch((error: unknown): string[] => {
    if (NOT_SUPPORTED.test(messageOf(error))) return [];
    throw error;
  });
  const name = [POSIX_ACL, NFS_ACL].find((one) => names.includes(one));
  if (name === undefined) return null;
  const acl = await getAttribute(path, name);
  if (acl === null) throw new Error(`the ACL of ${path} cannot be read`);
  if (name === POSIX_ACL) return acl;
  if (namesAnyone(acl)) throw new Error(`${path} has an NFSv4 ACL, which Keelsync cannot carry`);
  return null;
}

/** Under `fs.protected_symlinks`, a link in a folder like /tmp serves only its owner. */
async function guardsLink(folder: string, link: Stats): Promise<boolean> {
  const { mode, uid } = await lstat(folder);
  if ((mode & STICKY_AND_OPEN) !== STICKY_AND_OPEN || uid === link.uid) return false;
  return (
    (await readFile('/proc/sys/fs/protected_symlinks', 'utf8').catch(() => '1')).trim() !== '0'
  );
}

export function openRules(root: string): Rules {
  const shown = (path: string): string => relative(root, path) || "at the source's root";
  const folderRule = remembered(async (path): Promise<Rule> => {
    if (path !== root && root.startsWith(join(path, sep))) return [];
    const [stats, acl, { type }] = await Promise.all([lstat(path), aclOf(path), statfs(path)]);
    if (SMB_TYPES.includes(type >>> 0))
      throw new Error(`${path} is on an SMB share, whose ACLs Keelsync cannot read`);
    if (!stats.isDirectory()) throw new Error(`${path} is no longer a folder`);
    return clausesOf(stats, acl, SEARCH, `the folder ${shown(path)}`);
  });
  const wayTo = remembered(async (path): Promise<Rule> => [
    ...(path === root ? [] : await wayTo(dirname(path))),
    ...(await folderRule(path)),
  ]);
  const hashOfWay = remembered(async (path) => hashOfRule(await wayTo(path)));

  /** Follows a link as the kernel does, and adds to `rule` each folder in which a name is looked up. */
  async function follow(link: string, rule: Rule): Promise<{ path: string; stats: Stats }> {
    let [folder, links] = [dirname(link), 0];
    for (const names = [relative(folder, link)]; ;) {
      const path = join(folder, names.shift() as string);
      rule.push(...(await folderRule(folder)));
      const stats = await lstat(path);
      if (stats.isSymbolicLink()) {
        if (++links > MAX_LINKS) throw new Error(`${link} leads through too many links`);
        if (names.length === 0 && (await guardsLink(folder, stats)))
          rule.push(only([`user:${stats.uid}`], `the link ${shown(path)}, in a sticky folder`));
        const next = await readlink(path);
        if (isAbsolute(next)) folder = sep;
        names.unshift(...next.split(sep));
      } else if (names.length === 0) return { path, stats };
      else folder = path;
    }
  }

  return {
    hashOfWay: (folder) => hashOfWay(join(root, folder)),
    async of(key, opened) {
      const own = join(root, key);
      const way = [...(await wayTo(dirname(own)))];
      const first = await lstat(own);
      const isLink = first.isSymbolicLink();
      const { path, stats } = isLink ? await follow(own, way) : { path: own, stats: first };
      const acl = await aclOf(path);
      if (stats.ino !== opened.ino || stats.dev !== opened.dev)
        throw new Error('the file was replaced while it was being read');
      return {
        rule: [...new Set(way), ...clausesOf(stats, acl, READ, `the file ${shown(path)}`)],
        // A listing does not follow the way to a link's file, so its version must never pass for this one.
        hash: isLink ? `link ${hashOfRule(way)}` : await hashOfWay(dirname(own)),
      };
    },
  };
}

/** A folder's `chmod` changes no time of the files below it, so their versions take in its rule. */
export async function withFolderRules(root: string, page: ListPage): Promise<ListPage> {
  const rules = openRules(root);
  for (const item of page.items) {
    if (item.version === undefined) continue;
    // Without a version the file is read, and the read reports what is wrong.
    const hash = await rules.hashOfWay(dirname(item.key)).catch(() => undefined);
    item.version = hash && versionWithRule(item.version, hash);
  }
  return page;
}

/** Throws if no file of the folder could get a rule. */
export async function requireRules(root: string): Promise<void> {
  try {
    if (process.platform !== 'linux') throw new Error('only Linux is supported');
    await openRules(root).hashOfWay('.');
  } catch (error) {
    throw new KeelsyncError('operator', {
      code: 'PERMISSIONS_UNREADABLE',
      message: `the permissions of ${root} cannot be carried: ${messageOf(error)}`,
      remedy:
        'Run a worker on the Linux server that has the files, or give source.access a list of principals.',
    });
  }
}
