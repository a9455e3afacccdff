import type { ChangeBatch } from '../../../model/change-stream';
import type { Key } from '../../../model/target';
import { affectedKeys } from './affected';
import { heldPages, type Database, type Statement } from '../database';
import type { Plan } from '../catalog/plan';
import { explainFailure } from '../catalog/plans';
import { PAGE_BYTES } from '../read/read';
import { documentBytes } from '../read/sample';
import type { Stretch } from './transactions';

/** One join that leads to more documents than this is a large fan-out. */
const FAN_OUT = 2000;

/** So few keys go out without a look at their size, which would cost a round trip. */
const UNWEIGHED = 32;

interface Changed {
  name: string;
  keys: Key[];
  /** How much of a batch each key takes up: 1, or more for a large document. */
  weight: number;
}

/** The stream does not tell: it carries neither embedded rows nor untouched out-of-line values. */
async function weigh(db: Database, plan: Plan, keys: Key[], limit: number): Promise<Changed> {
  const bytes = keys.length > UNWEIGHED ? await documentBytes(db, plan, keys) : 0;
  const weight = Math.min(limit, Math.max(1, (bytes * limit) / PAGE_BYTES));
  return { name: plan.table.name, keys, weight };
}

/** Cuts keys into batches that weigh at most `limit`. There is always at least one. */
function cut(changed: Changed[], limit: number): Map<string, Key[]>[] {
  const pages = [new Map<string, Key[]>()];
  let room = limit;
  for (const { name, keys, weight } of changed) {
    for (let at = 0; at < keys.length;) {
      if (room < weight) {
        pages.push(new Map());
        room = limit;
      }
      const page = keys.slice(at, at + Math.floor(room / weight));
      pages.at(-1)?.set(name, page);
      at += page.length;
      room = at < keys.length ? 0 : room - page.length * weight;
    }
  }
  return pages;
}

/** Only the last batch carries the position, so a crash in between replays the whole stretch. */
export async function* batchesOf(
  db: Database,
  stretch: Stretch,
  limit: number,
): AsyncGenerator<ChangeBatch> {
  // By name, because a stretch may span two plans of one table.
  const found = new Map<string, { plan: Plan; keys: Set<Key> }>();
  const large: { plan: Plan; statement: Statement }[] = [];
  const most = Math.max(FAN_OUT, 2 * limit);
  await Promise.all(
    [...stretch.values].map(async ([watch, values]) => {
      const { plan } = watch;
      const { name } = plan.table;
      const affected = await affectedKeys(db, watch, values, most);
      if (affected.kind === 'unknown') stretch.everything.add(name);
      else if (affected.kind === 'many') large.push({ plan, ...affected });
      else {
        const keys = found.get(name)?.keys ?? new Set();
        for (const key of affected.keys) keys.add(key);
        found.set(name, { plan, keys });
      }
    }),
  );

  const { committedAt, position, marked } = stretch;
  const part = { truncated: [], deferred: false, position: null, committedAt, marked: false };
  for (const { plan, statement } of large) {
    try {
      for await (const rows of heldPages<[Key]>(db, statement, limit)) {
        const page = new Map([[plan.table.name, rows.map(([key]) => key)]]);
        yield { ...part, keys: page, deferred: true };
      }
    } catch (error) {
      throw await explainFailure(db, plan, error);
    }
  }
  const changed = [...found.values()].map(({ plan, keys }) => weigh(db, plan, [...keys], limit));
  const pages = cut(await Promise.all(changed), limit);
  const last = pages.pop() as Map<string, Key[]>;
  for (const page of pages) yield { ...part, keys: page };
  yield { ...part, keys: last, truncated: [...stretch.everything], position, marked };
}
