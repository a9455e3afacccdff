import { randomUUID } from 'node:crypto';
import { open, unlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Database, Statement } from '../database';

/**
 * Pages through a result that the server computes once. The rows wait in a nameless temporary file,
 * so that neither a transaction nor a cursor stays open while the caller works through them.
 */
export async function* spooledPages<Row extends unknown[]>(
  db: Database,
  statement: Statement,
  size: number,
): AsyncGenerator<Row[]> {
  const path = join(tmpdir(), `keelsync-${randomUUID()}`);
  const file = await open(path, 'wx+', 0o600);
  try {
    await unlink(path);
    const lengths: number[] = [];
    await db.transaction('READ ONLY', async (tx) => {
      await tx.query(`DECLARE pages NO SCROLL CURSOR FOR ${statement.text}`, statement.values);
      for (;;) {
        const rows = await tx.tuples<Row>({ text: `FETCH ${size} FROM pages`, values: [] });
        if (rows.length === 0) return;
        const page = Buffer.from(JSON.stringify(rows));
        await file.appendFile(page);
        lengths.push(page.length);
      }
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
