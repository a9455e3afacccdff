// Keeps a large result out of memory while the caller works through it.

import { randomUUID } from 'node:crypto';
import { open, unlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/**
 * Gives back the pages that `fill` keeps. They wait in a nameless temporary file, so that neither a
 * transaction nor a cursor stays open meanwhile.
 */
export async function* spooled<Row>(
  fill: (keep: (rows: Row[]) => Promise<void>) => Promise<void>,
): AsyncGenerator<Row[]> {
  const path = join(tmpdir(), `keelsync-${randomUUID()}`);
  const file = await open(path, 'wx+', 0o600);
  try {
    await unlink(path);
    const lengths: number[] = [];
    await fill(async (rows) => {
      const page = Buffer.from(JSON.stringify(rows));
      await file.appendFile(page);
      lengths.push(page.length);
    });
    let position = 0;
    for (const length of lengths) {
      const { buffer } = await file.read(Buffer.alloc(length), 0, length, position);
      position += length;
      yield JSON.parse(buffer.toString()) as Row[];
    }
  } finally {
    await file.close();
  }
}
