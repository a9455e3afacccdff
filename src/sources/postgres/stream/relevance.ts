import { hashOf } from '../../../model/digest';
import { ownExpressions } from '../../sql/plan';
import { columnsNamedIn } from '../../sql/schema';
import type { Column } from '../catalog/catalog';
import type { Shape, Step } from '../catalog/plan';
import { type Message, type Relation, type Tuple, UNCHANGED } from './pgoutput';

// An update of an embedded row can rewrite thousands of documents. It is skipped where it is sure
// that no column changed which any of them depends on.

const ROWS_REMEMBERED = 10_000;
const SHORT_VALUE = 32;

/** The columns of a joined table that documents depend on; undefined if any column may matter. */
export function columnsThatMatter(shape: Shape, step: Step): Column[] | undefined {
  for (const embed of shape.embeds) {
    const place = embed.steps.indexOf(step);
    if (place === -1) {
      const deeper = columnsThatMatter(embed, step);
      if (deeper) return deeper;
      continue;
    }
    const next = embed.steps[place + 1];
    const onward = next ? [next] : embed.embeds.flatMap(({ steps }) => steps.slice(0, 1));
    const primary = step.table.indexes.find((index) => index.primary)?.columns ?? [];
    const columns = [
      ...step.pairs.map(({ inner }) => inner),
      ...onward.flatMap(({ pairs }) => pairs.map(({ outer }) => outer)),
      ...embed.order.filter((term) => term.step === place).map(({ column }) => column),
      ...step.table.columns.filter(({ name }) => primary.includes(name)),
      ...(next ? [] : embed.columns),
      ...[step.where ?? [], next ? [] : ownExpressions(embed).map(({ sql }) => sql)]
        .flat()
        .flatMap((sql) => columnsNamedIn(sql, step.table)),
    ];
    // The stream does not carry a generated column, only the columns that it is made from.
    return columns.some(({ generated }) => generated !== '') ? undefined : columns;
  }
  return undefined;
}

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
