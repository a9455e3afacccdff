// Opens the container of the old Office formats and of Outlook's mails.
import { CFB } from '@e965/xlsx';
import { encrypted, type Outline, timeOf } from '../../outline';
import { decodeCodePage } from '../decode';

/** Office wraps a file of its newer formats in this container when it encrypts it. */
const ENCRYPTED_PART = Buffer.from('EncryptedPackage', 'utf16le');

interface Container {
  FullPaths: string[];
  FileIndex: { content?: Uint8Array }[];
}

const library = CFB as { parse(bytes: Buffer): Container };

/** Gives the streams at the top by name. Those of an embedded object lie deeper. */
export function openCompound(bytes: Buffer): (name: string) => Buffer | undefined {
  let container: Container;
  try {
    container = library.parse(bytes);
  } catch (error) {
    throw bytes.includes(ENCRYPTED_PART) ? encrypted() : error;
  }
  const { FullPaths: paths, FileIndex: files } = container;
  function stream(name: string): Buffer | undefined {
    const wanted = `${paths[0]}${name}`.toLowerCase();
    const content = files[paths.findIndex((path) => path.toLowerCase() === wanted)]?.content;
    return content && Buffer.from(content);
  }
  if (stream('EncryptedPackage')) throw encrypted();
  return stream;
}

const [CODE_PAGE, TITLE, AUTHOR, CREATED, SAVED, PAGES] = [1, 2, 4, 12, 13, 14];
const SECTION_OFFSET = 44;
const FILETIME_EPOCH = Date.UTC(1601, 0, 1);

/** Reads the stream SummaryInformation, as [MS-OLEPS] lays it out. A damaged one says nothing. */
export function summaryOf(stream: Buffer | undefined): Omit<Outline, 'blocks'> {
  if (!stream) return {};
  try {
    const section = stream.subarray(stream.readUInt32LE(SECTION_OFFSET));
    const values = new Map<number, Buffer>();
    for (let index = 1; index <= section.readUInt32LE(4); index++) {
      values.set(
        section.readUInt32LE(8 * index),
        section.subarray(section.readUInt32LE(8 * index + 4) + 4),
      );
    }
    const text = (id: number): string | undefined => {
      const value = values.get(id);
      const bytes = value?.subarray(4, 4 + value.readUInt32LE());
      return bytes && decodeCodePage(bytes, values.get(CODE_PAGE)?.readUInt16LE()).split('\0')[0];
    };
    const time = (id: number): string | undefined => {
      const ticks = values.get(id)?.readBigUInt64LE();
      return ticks ? timeOf(new Date(FILETIME_EPOCH + Number(ticks / 10_000n))) : undefined;
    };
    const pages = values.get(PAGES)?.readUInt32LE();
    return {
      title: text(TITLE),
      properties: { author: text(AUTHOR), created: time(CREATED), modified: time(SAVED), pages },
    };
  } catch {
    return {};
  }
}

export const SUMMARY = '\x05SummaryInformation';
