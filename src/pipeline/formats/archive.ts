import { crc32 } from 'node:zlib';
import type { Document } from 'domhandler';
import { DomUtils, parseDocument } from 'htmlparser2';
import { type Entry, fromBufferPromise } from 'yauzl';
import { Closed, encrypted, Refusal } from '../outline';

/** Office wraps an encrypted document in the container that its old formats used. */
const COMPOUND_FILE = Buffer.from('d0cf11e0a1b11ae1', 'hex');
// Bytes, since Node's search for UTF-16 text never returns on a buffer at an odd address.
const ENCRYPTED_PART = Buffer.from('EncryptedPackage', 'utf16le');
const MAX_ENTRIES = 50_000;

export interface Archive {
  /** The parsed XML of a part, or null if there is none of that name. */
  xml(name: string): Promise<Document | null>;
  has(name: string): boolean;
  title(): Promise<string | undefined>;
}

/**
 * Opens a docx, xlsx or pptx file. Every entry is unpacked once and thrown away, because a zip bomb
 * may lie about its sizes, and the libraries that come next would believe it.
 */
export async function openArchive(file: { bytes: Buffer; maxUnpacked: number }): Promise<Archive> {
  const { bytes, maxUnpacked } = file;
  if (bytes.subarray(0, COMPOUND_FILE.length).equals(COMPOUND_FILE)) {
    throw new Closed(
      bytes.includes(ENCRYPTED_PART)
        ? 'the file is encrypted; save a copy without a password'
        : 'the file is encrypted, or in an old Office format (.doc, .xls, .ppt) under a new name',
    );
  }
  const zip = await fromBufferPromise(bytes, { validateEntrySizes: true });
  if (zip.entryCount > MAX_ENTRIES) {
    throw new Refusal(`the file holds more than ${MAX_ENTRIES} parts and may be a zip bomb`);
  }
  const entries: Entry[] = [];
  for await (const entry of zip.eachEntry()) entries.push(entry);
  if (entries.some((entry) => entry.isEncrypted())) throw encrypted();
  const unpacked = entries.reduce((sum, entry) => sum + entry.uncompressedSize, 0);
  if (unpacked > maxUnpacked) {
    throw new Refusal(
      `the file unpacks to ${unpacked} bytes and may be a zip bomb; pipeline.parse.maxUnpacked allows ${maxUnpacked}`,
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
  async function xml(name: string): Promise<Document | null> {
    const entry = byName.get(name);
    if (!entry) return null;
    const pieces = (await (await zip.openReadStreamPromise(entry)).toArray()) as Buffer[];
    return parseDocument(Buffer.concat(pieces).toString(), { xmlMode: true });
  }
  return {
    xml,
    has: (name) => byName.has(name),
    async title() {
      const properties = await xml('docProps/core.xml');
      return DomUtils.textContent(DomUtils.getElementsByTagName('dc:title', properties ?? []));
    },
  };
}
