import { hashOf } from '../../../model/digest';
import type { Column } from '../catalog/catalog';
import { type Message, type Relation, type Tuple, UNCHANGED } from './pgoutput';

// An update of an embedded row can rewrite thousands of documents. It is skipped where it is sure
// that no column changed which any of them depends on.

const ROWS_REMEMBERED = 10_000;
const SHORT_VALUE = 32;

type Row = Message & { type: 'row' };

export interface Relevance {
  /** The positions that must be decoded. */
  positions: number[];
  /** Must see every row of the relation, in order. */
  matters(row: Row): boolean;
}

const same = (before: Tuple[number] | undefined, after: Tuple[number] | undefined): boolean =>
  after === UNCHANGED || (typeof after !== 'symbol' && after === before);

const brief = (value: Tuple[number] | undefined): Tuple[number] =>
  typeof value === 'string' && value.length > SHORT_VALUE ? hashOf(value) : (value ?? null);

export function relevanceOf(columns: Column[] | undefined, relation: Relation): Relevance {
  const shown = columns?.map(({ name }) => relation.columns.findIndex((one) => one.name === name));
  if (!shown || shown.includes(-1)) return { positions: [], matters: () => true };

  const identity = relation.columns.flatMap((column, at) => (column.identity ? [at] : []));
  if (identity.length === relation.columns.length) {
    return {
      positions: shown,
      matters: ({ before, after }) =>
        !before || !after || !shown.every((at) => same(before[at], after[at])),
    };
  }

  // Without the old row, an update can only be compared with the last one that this feed saw.
  const seen = new Map<string, Tuple>();
  return {
    positions: [...shown, ...identity],
    matters({ before, after, inserted }) {
      const nameOf = (tuple: Tuple): string => JSON.stringify(identity.map((at) => tuple[at]));
      if (before) seen.delete(nameOf(before));
      if (!after) return true;
      if (identity.some((at) => typeof after[at] !== 'string')) {
        seen.clear();
        return true;
      }
      const name = nameOf(after);
      const last = seen.get(name);
      seen.delete(name);
      if (inserted || before) return true;
      const now = shown.map((at) => brief(after[at]));
      if (seen.size >= ROWS_REMEMBERED) seen.clear();
      seen.set(name, now);
      return !last || !now.every((value, n) => same(last[n], value));
    },
  };
}
