import { isUtf8 } from 'node:buffer';
import { decodeBuffer, getEncoding } from 'encoding-sniffer';
import { analyse } from 'chardet';
import iconv from 'iconv-lite';
import { Refusal } from '../outline';

const BOM_BYTES = 3;
const HEAD_BYTES = 4096;
const SAMPLE_BYTES = 64 * 1024;
/** In points of the detector's confidence, which goes to 100. */
const CLEAR_LEAD = 15;
/** Encodings of the Latin script differ in few letters, so less text cannot tell them apart. */
const LEAST_LATIN_SAMPLE = 200;

export interface Encoded {
  bytes: Buffer;
  mediaType?: string;
  /** For bytes that declare no encoding and are not UTF-8. */
  encoding?: string;
}

export function isEncoding(label: string): boolean {
  // An unknown label is ignored, which lets the default show through.
  return ['utf-8', 'utf-16le'].some(
    (defaultEncoding) =>
      getEncoding(Buffer.alloc(0), { defaultEncoding, userEncoding: label }).toLowerCase() !==
      defaultEncoding,
  );
}

/** Most text that is not UTF-8 is Western, and a short sample of it can look like anything. */
function likelyEncoding(bytes: Buffer): string {
  const [best, ...others] = analyse(bytes.subarray(0, SAMPLE_BYTES));
  const western =
    others.find(({ name }) => /^(windows-1252|ISO-8859-1)$/.test(name))?.confidence ?? 0;
  if (bytes.length < LEAST_LATIN_SAMPLE && /125[04]|8859-[29]/.test(best?.name ?? ''))
    return 'windows-1252';
  return best && best.confidence >= western + CLEAR_LEAD ? best.name : 'windows-1252';
}

/** Honours a byte-order mark, then the media type's charset, then what `markup` says of itself. */
export function decode({ bytes, mediaType, encoding }: Encoded, markup: boolean): string {
  const text = decodeBuffer(bytes, {
    transportLayerEncodingLabel: /;\s*charset=["']?([\w.:-]+)/i.exec(mediaType ?? '')?.[1],
    maxBytes: markup ? HEAD_BYTES : BOM_BYTES,
    defaultEncoding: isUtf8(bytes) ? 'utf-8' : (encoding ?? likelyEncoding(bytes)),
  });
  if (text.includes('\0')) {
    throw new Refusal(
      'the format is not supported: the file is binary, or UTF-16 without a byte-order mark',
    );
  }
  return text.replace(/\r\n?/g, '\n');
}

const NAMED_CODE_PAGES: Record<number, string> = {
  1200: 'utf-16le',
  10000: 'macintosh',
  20127: 'cp1252',
  32769: 'cp1252',
  32768: 'macintosh',
  65001: 'utf-8',
};

/** Microsoft's formats name an encoding by its number. */
export function decodeCodePage(bytes: Buffer, page = 1252): string {
  const name = NAMED_CODE_PAGES[page] ?? `cp${page}`;
  return iconv.decode(bytes, iconv.encodingExists(name) ? name : 'cp1252');
}
