// Opens the zip archives that Office, OpenDocument and EPUB files are.
import { crc32 } from 'node:zlib';
import type { Document } from 'domhandler';
import { type Entry, fromBufferPromise } from 'yauzl';
import { encrypted, Excess } from '../outline';
import { decode } from './decode';
import { parseTree } from './xml-tree';

const MAX_ENTRIES = 50_000;

export interface Archive {
  names: string[];
  /** Null if there is no part of that name. */
  bytes(name: string): Promise<Buffer | null>;
  xml(name: string): Promise<Document | null>;
}

interface Packed {
  bytes: Buffer;
  maxUnpacked: number;
  /** What the file and all that is attached to it have unpacked to so far. */
  unpacked?: { bytes: number };
}

/**
 * Every entry is unpacked once and thrown away, because a zip bomb may lie about its sizes, and the
 * libraries that come next would believe it.
 */
async function open({ bytes, maxUnpacked, unpacked = { bytes: 0 } }: Packed): Promise<Archive> {
  const zip = await fromBufferPromise(bytes, { validateEntrySizes: true });
  if (zip.entryCount > MAX_ENTRIES) {
    throw new Excess(`the file holds more than ${MAX_ENTRIES} parts and may be a zip bomb`);
  }
  const entries: Entry[] = [];
  for await (const entry of zip.eachEntry()) entries.push(entry);
  if (entries.some((entry) => entry.isEncrypted())) throw encrypted();
  unpacked.bytes += entries.reduce((sum, entry) => sum + entry.uncompressedSize, 0);
  if (unpacked.bytes > maxUnpacked) {
    throw new Excess(
      `the file unpacks to ${unpacked.bytes} bytes and may be a zip bomb; pipeline.parse.maxUnpacked allows ${maxUnpacked}`,
    );
  }
  for (const entry of entries) {
    let checksum = 0;
    for await (const piece of await zip.openReadStreamPromise(entry)) {
      checksum = crc32(piece as Buffer, checksum);
    }
    if (checksum !== entry.crc32) throw new Error(`${entry.fileName} fails its checksum`);
  }

  const byName = new Map(entries.map((entry) => [entry.fileName, entry]));
  async function read(name: string): Promise<Buffer | null> {
    const entry = byName.get(name);
    if (!entry) return null;
    return Buffer.concat((await (await zip.openReadStreamPromise(entry)).toArray()) as Buffer[]);
  }
  return {
    names: [...byName.keys()],
    bytes: read,
    async xml(name) {
      const part = await read(name);
      return part && parseTree(decode({ bytes: part }, false), 'xml');
    },
  };
}

const opened = new WeakMap<Packed, Promise<Archive>>();

/** Telling the format and parsing it share one opening, which counts once against the limit. */
export function openArchive(file: Packed): Promise<Archive> {
  if (!opened.has(file)) opened.set(file, open(file));
  return opened.get(file) as Promise<Archive>;
}

export async function requiredXml(archive: Archive, part: string | undefined): Promise<Document> {
  const document = part === undefined ? null : await archive.xml(part);
  if (!document) throw new Error(`${part ?? 'a part'} is missing`);
  return document;
}
