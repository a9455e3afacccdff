// Writes the smallest files that the old Office formats and Outlook's allow.
import { CFB, utils, write } from '@e965/xlsx';

export function compound(streams: Record<string, Buffer>): Buffer {
  const container = CFB.utils.cfb_new();
  for (const [name, bytes] of Object.entries(streams)) CFB.utils.cfb_add(container, name, bytes);
  return Buffer.from(CFB.write(container, { type: 'buffer' }));
}

const words = (...numbers: number[]) => Buffer.from(new Uint32Array(numbers).buffer);
const wide = (text: string) => Buffer.from(text, 'utf16le');

/** Each run is text, with the code of a modifier that is switched on for it. */
export function doc(runs: [text: string, modifier?: number][], flags = 0): Buffer {
  const [start, text] = [1024, runs.map(([own]) => own).join('')];
  const [header, page] = [Buffer.alloc(512), Buffer.alloc(512)];
  header.writeUInt16LE(0xc1, 2);
  header.writeUInt16LE(flags, 0x0a);
  header.writeUInt32LE(text.length, 0x4c);
  let end = start;
  page.writeUInt32LE(start);
  page[511] = runs.length;
  runs.forEach(([own, modifier], n) => {
    page.writeUInt32LE((end += 2 * own.length), 4 * n + 4);
    if (!modifier) return;
    page[4 * runs.length + 4 + n] = 100 + 2 * n;
    page.set([3, modifier & 255, modifier >> 8, 1], 200 + 4 * n);
  });
  const characters = words(start, end, 1);
  const pieces = Buffer.concat([
    Buffer.of(2),
    words(16, 0, text.length),
    Buffer.alloc(2),
    words(start),
    Buffer.alloc(2),
  ]);
  words(0, characters.length).copy(header, 0xfa);
  words(characters.length, pieces.length).copy(header, 0x1a2);
  return compound({
    WordDocument: Buffer.concat([header, page, wide(text)]),
    '0Table': Buffer.concat([characters, pieces]),
  });
}

function record(type: number, ...body: Buffer[]): Buffer {
  const isContainer = [1000, 1006, 4080].includes(type);
  return Buffer.concat([
    words(type * 0x10000 + (isContainer ? 15 : 0), Buffer.concat(body).length),
    ...body,
  ]);
}

/** The stream starts with a slide that an earlier save left behind. */
export function ppt(
  slides: { title: string; body: string; hidden?: boolean }[],
  leftOver: string,
): Buffer {
  const text = (role: number, content: string) =>
    Buffer.concat([record(3999, words(role)), record(4000, wide(content))]);
  const objects = [
    record(
      1000,
      record(4080, ...slides.map((_, n) => record(1011, words(n + 2, 0, 0, 256 + n, 0)))),
    ),
    ...slides.map(({ title, body, hidden }) =>
      record(
        1006,
        record(1017, words(0, 0, hidden ? 0x40000 : 0, 0)),
        text(0, title),
        text(1, body),
      ),
    ),
  ];
  let stream = record(1006, text(1, leftOver));
  const offsets = objects.map(
    (object) => (stream = Buffer.concat([stream, object])).length - object.length,
  );
  const directory = record(6002, words(1 + (objects.length << 20), ...offsets));
  return compound({
    'PowerPoint Document': Buffer.concat([
      stream,
      directory,
      record(4085, words(0, 0, 0, stream.length, 1)),
    ]),
    'Current User': words(0, 0, 20, 0xe391c05f, stream.length + directory.length),
  });
}

export function msg(subject: string, body: string, [name, content]: [string, Buffer]): Buffer {
  const attachment = '__attach_version1.0_#00000000';
  return compound({
    '__properties_version1.0': Buffer.alloc(32),
    '__substg1.0_0037001F': wide(subject),
    '__substg1.0_1000001F': wide(body),
    '__substg1.0_0C1F001F': wide('Office@example.com'),
    [`${attachment}/__substg1.0_3707001F`]: wide(name),
    [`${attachment}/__substg1.0_37010102`]: content,
  });
}

export function workbook(bookType: 'xls' | 'xlsx' | 'xlsm' | 'ods', rows: unknown[][]): Buffer {
  return write(utils.book_new(utils.aoa_to_sheet(rows), 'Stock'), {
    type: 'buffer',
    bookType,
    bookSST: true,
  });
}

export function eml(
  subject: string,
  body: string,
  attachments: Record<string, Buffer> = {},
): string {
  const parts = Object.entries(attachments).map(
    ([name, bytes]) =>
      `--b\nContent-Type: application/octet-stream\nContent-Disposition: attachment; filename="${name}"\nContent-Transfer-Encoding: base64\n\n${bytes.toString('base64')}\n`,
  );
  return `From: Harbour Office <Office@example.com>\nTo: crew@example.com\nBcc: covert@example.com\nDate: Tue, 2 Jan 2024 10:00:00 +0100\nSubject: ${subject}\nMIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/plain; charset=utf-8\n\n${body}\n${parts.join('')}--b--\n`;
}
