// Describes a plan of Postgres tables as a target.

import type { Target } from '../../../model/target';
import { ownExpressions } from '../../sql/plan';
import { describeTarget, type Typing } from '../../sql/target';
import { watchedTables } from '../../sql/watches';
import type { Column, Table } from './catalog';
import { type Plan, resultOf, type Shape } from './plan';
import { fieldOf, isConverted } from './values';

/** The number tells a column from one that was dropped and added again under its name. */
function columnTraits(column: Column): unknown {
  return [column.name, column.number, column.declared, column.expression, column.scalar.members];
}

/**
 * Beside the partitions, the revisions of the columns that may matter: ALTER COLUMN ... USING can
 * rewrite every value and keep the type, and the user's SQL may read any column.
 */
function layoutOf(plan: Plan): unknown {
  const revisions = (shape: Shape): unknown => [
    (shape.where === undefined && ownExpressions(shape).length === 0
      ? shape.columns
      : shape.table.columns
    ).map((c) => c.revision),
    shape.embeds.map(revisions),
  ];
  return [
    watchedTables([plan]).map(({ partitions }) => partitions.map(({ oid }) => oid)),
    plan.key.map(({ revision }) => revision),
    revisions(plan),
    ...plan.follows.map(({ table }) => table.columns.map(({ revision }) => revision)),
  ];
}

const TYPING: Typing<Table> = {
  columnField: fieldOf,
  // A list of vectors is no vector.
  resultField: (expression, inList) =>
    fieldOf({ ...resultOf(expression), ...(inList && { declared: undefined }) }),
  columnTraits,
  isConverted,
  layout: layoutOf,
  origin: ({ table }) => String(table.oid),
};

export function targetOf(plan: Plan): Target {
  return describeTarget(plan, TYPING);
}
