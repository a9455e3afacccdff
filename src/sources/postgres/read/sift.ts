import { escapeIdentifier } from 'pg';
import { messageOf } from '../../../model/errors';
import type { Key } from '../../../model/target';
import { schemaChanged } from '../../sql/errors';
import { parseKey } from '../../sql/keys';
import { withoutWheres } from '../../sql/plan';
import type { Embed, Plan, Shape } from '../catalog/plan';
import { isOutdated } from '../catalog/plans';
import type { Database } from '../database';
import { isDataError, isRowError } from '../errors';
import { amongSql, type Bind, columnList, joinSql, statement, valuesSql } from './sql';

// Finds the rows that make a statement fail, so that the others can be read.

/** With more faulty rows than this among a batch, the fault is the table's and not the rows'. */
const MAX_FAULTY = 100;

/** Runs `read`, and again without the conditions if one of them fails on some row. */
export async function orWithoutWheres<T>(plan: Plan, read: (plan: Plan) => Promise<T>): Promise<T> {
  try {
    return await read(plan);
  } catch (error) {
    if (!isRowError(error)) throw error;
    return read(withoutWheres(plan));
  }
}

/** The planner is free to try a condition on rows that are not asked for, unless a CASE stops it. */
const fenced = (guard: string, where: string | undefined): string | undefined =>
  where && `CASE WHEN ${guard} THEN (${where}\n) END`;

function fenceEmbeds({ embeds }: Shape, outer: number): Embed[] {
  return embeds.map((embed) => ({
    ...embed,
    steps: embed.steps.map((step, place) => ({
      ...step,
      where: fenced(joinSql(step, outer + place + 1, step.table.sql), step.where),
    })),
    embeds: fenceEmbeds(embed, outer + embed.steps.length),
  }));
}

export interface Sifted<Row> {
  rows: Row[];
  /** Why a row could not be read. */
  faulty: Map<Key, string>;
}

/** Builds a statement over the rows of `plan` that meet `condition`. */
export type Select = (plan: Plan, condition: string) => string;

/** Selects by key, and halves the keys until each failure has its row. */
export async function sift<Row extends unknown[]>(
  db: Database,
  plan: Plan,
  keys: Key[],
  select: Select,
): Promise<Sifted<Row>> {
  const sifted: Sifted<Row> = { rows: [], faulty: new Map() };
  const wanted = keys.flatMap((key) => {
    const parts = parseKey(key, plan.key.length);
    return parts ? [{ key, parts }] : [];
  });
  const bare = plan.key.map(({ name }) => escapeIdentifier(name)).join(', ');

  function selectSql(tuples: string[][], careful: boolean, bind: Bind): string {
    const condition = amongSql(columnList(0, plan.key), plan.key, tuples, bind);
    if (!careful) return select(plan, condition);
    const where = plan.where && fenced(amongSql(bare, plan.key, tuples, bind), plan.where);
    return select({ ...plan, where, embeds: fenceEmbeds(plan, 0) }, condition);
  }

  /** A key that its column's type refuses names no row. */
  async function isCastable(parts: string[]): Promise<boolean> {
    const cast = statement((bind) => {
      const values = valuesSql(plan.key, [parts], bind);
      return `SELECT ${values.parts.map((part) => `count(${part})`).join(', ')} FROM ${values.from}`;
    });
    try {
      await db.tuples(cast);
      return true;
    } catch (error) {
      if (isDataError(error)) return false;
      throw error;
    }
  }

  async function take(some: typeof wanted, careful: boolean): Promise<void> {
    const [first] = some;
    if (!first) return;
    try {
      const tuples = some.map(({ parts }) => parts);
      const rows = await db.tuples<Row>(statement((bind) => selectSql(tuples, careful, bind)));
      // Another spelling of a key finds its row too.
      const asked = new Set<unknown>(some.map(({ key }) => key));
      sifted.rows = sifted.rows.concat(rows.filter(([key]) => asked.has(key)));
    } catch (error) {
      if (!isRowError(error)) throw error;
      if (!careful) {
        // A key that the old type refuses may be a live row under the new one.
        if (await isOutdated(db, plan)) throw schemaChanged(plan.name);
        return take(some, true);
      }
      if (some.length > 1) {
        await take(some.slice(0, some.length >> 1), true);
        return take(some.slice(some.length >> 1), true);
      }
      if (!(await isCastable(first.parts))) return;
      sifted.faulty.set(first.key, `Postgres cannot read it: ${messageOf((error as Error).cause)}`);
      if (sifted.faulty.size > MAX_FAULTY) throw error;
    }
  }

  await take(wanted, false);
  return sifted;
}
