import * as fs from 'node:fs';
import { opendir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { versionOfContent, versionWithRule } from '../../model/access';
import { messageOf } from '../../model/errors';
import type { ReadRequest, ReadResult } from '../../model/source';
import type { Scope } from '../paths/scope';
import { tooLarge, urlUnder } from '../paths/wording';
import { codeOf, folderError, isAbsent, locate, versionOf } from './folder';
import type { Rules } from './rules';

// Plain descriptors are markedly cheaper than FileHandles when the files are small.
const open = promisify(fs.open);
const fstat = promisify(fs.fstat);
const read = promisify(fs.read);
const close = promisify(fs.close);

/** A link or a pipe that takes the file's place after `locate` is neither followed nor awaited. */
const FLAGS = fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK;

/** The kernel stamps files from a clock that advances in steps of up to 10 ms. */
const CLOCK_STEP_MS = 20;

const FAULTS_OF_THE_FILE = ['EACCES', 'EPERM', 'EBUSY', 'EIO', 'ENAMETOOLONG'];

export interface Reading {
  /** The folder as configured, which is what URLs show. */
  path: string;
  baseUrl?: string;
  root: string;
  scope: Scope;
  maxBytes: number;
  /** Every file that can be opened is then answered as `unchanged`. */
  contentless?: boolean;
  /** Present if files carry their permissions. */
  rules?: Rules;
}

async function readBytes(descriptor: number, size: number): Promise<Buffer> {
  const bytes = Buffer.allocUnsafe(size);
  let filled = 0;
  while (filled < size) {
    const { bytesRead } = await read(descriptor, bytes, filled, size - filled, filled);
    if (bytesRead === 0) break;
    filled += bytesRead;
  }
  return bytes.subarray(0, filled);
}

/** A second change within one step of the clock would leave the version as it is. */
const isRecent = ({ ctimeMs }: fs.Stats): boolean => Math.abs(Date.now() - ctimeMs) < CLOCK_STEP_MS;

async function readOpenFile(
  { path, baseUrl, maxBytes, contentless }: Reading,
  { key, knownVersion }: ReadRequest,
  descriptor: number,
  stats: fs.Stats,
): Promise<ReadResult> {
  const version = versionOf(stats);
  if (contentless || version === knownVersion) return { key, status: 'unchanged' };
  if (stats.size > maxBytes)
    return { key, status: 'failed', reason: tooLarge(stats.size, maxBytes) };
  if (isRecent(stats)) await delay(CLOCK_STEP_MS);
  const name = key.normalize();
  return {
    key,
    status: 'found',
    version,
    content: {
      type: 'document',
      bytes: await readBytes(descriptor, stats.size),
      path: name,
      url: baseUrl ? urlUnder(baseUrl, key) : pathToFileURL(join(path, key)).href,
      modified: stats.mtime.toJSON() ?? undefined,
      metadata: { path: name },
    },
  };
}

/** A file whose folders alone have changed is not read again. */
async function readWithRule(
  rules: Rules,
  { key, knownVersion }: ReadRequest,
  stats: fs.Stats,
  readContent: (request: ReadRequest) => Promise<ReadResult>,
): Promise<ReadResult> {
  const result = await readContent({ key, knownVersion: versionOfContent(knownVersion) });
  if (isRecent(stats)) await delay(CLOCK_STEP_MS);
  try {
    // The rule is taken after the bytes, so that it is never older than what it guards.
    const { rule, hash } = await rules.of(key, stats);
    return {
      ...result,
      rule,
      ...(result.status !== 'failed' && { version: versionWithRule(versionOf(stats), hash) }),
    };
  } catch (error) {
    return { key, status: 'failed', reason: `its permissions are unknown: ${messageOf(error)}` };
  }
}

/** A name that is not UTF-8 is listed with replacement characters, under which it cannot be opened. */
async function hasUnreadableName(root: string, key: string): Promise<boolean> {
  if (!key.includes('\uFFFD')) return false;
  try {
    for await (const entry of await opendir(join(root, dirname(key)))) {
      if (entry.name === basename(key)) return true;
    }
  } catch (error) {
    if (!isAbsent(error)) throw folderError(root, error);
  }
  return false;
}

export async function readFile(reading: Reading, request: ReadRequest): Promise<ReadResult> {
  const { key } = request;
  try {
    const path = await locate(reading, key);
    if (path === null) return { key, status: 'gone' };
    const descriptor = await open(path, FLAGS);
    try {
      // The version is taken before the bytes, so a write during the read shows as a change next time.
      const stats = await fstat(descriptor);
      if (!stats.isFile()) return { key, status: 'gone' };
      const readContent = (asked: ReadRequest): Promise<ReadResult> =>
        readOpenFile(reading, asked, descriptor, stats);
      return await (reading.rules
        ? readWithRule(reading.rules, request, stats, readContent)
        : readContent(request));
    } finally {
      await close(descriptor);
    }
  } catch (error) {
    // ENXIO is the answer for a socket.
    if (isAbsent(error) || codeOf(error) === 'ENXIO') {
      return (await hasUnreadableName(reading.root, key))
        ? { key, status: 'failed', reason: "the file's name is not valid UTF-8; rename it" }
        : { key, status: 'gone' };
    }
    if (!FAULTS_OF_THE_FILE.includes(codeOf(error))) throw folderError(reading.path, error);
    const reason = `the file cannot be read: ${messageOf(error)}`;
    // Its folder let us find it, so it is the file itself that has closed to us.
    const closed =
      (error as NodeJS.ErrnoException).syscall === 'open' && codeOf(error) === 'EACCES';
    return { key, status: closed ? 'gone' : 'failed', reason };
  }
}
