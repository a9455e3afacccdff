// Makes a document fit for an index, with only the steps that the plan's types can need.

import { MAX_NUMBER_LENGTH, withoutHugeNumbers, withoutRepeatedNames } from '../../sql/indexable';
import { expressionsOf, shapesOf } from '../../sql/plan';
import { type Plan, resultOf } from '../catalog/plan';
import { fieldOf, mayRepeatNames } from '../catalog/values';

export interface Cleaner {
  clean(json: string): string;
  /** A document of at most this many bytes never needs it. */
  idleUpTo: number;
}

const cleaners = new WeakMap<Plan, Cleaner>();

export function cleanerOf(plan: Plan): Cleaner {
  const known = cleaners.get(plan);
  if (known) return known;
  const types = plan.indexed
    ? [...shapesOf(plan).flatMap(({ columns }) => columns), ...expressionsOf(plan).map(resultOf)]
    : [];
  const unbounded = types.some(
    (typed) => typed.scalar.name === 'numeric' || fieldOf(typed).type === 'json',
  );
  const repeats = types.some(mayRepeatNames);
  const steps = [
    ...(repeats ? [withoutRepeatedNames] : []),
    ...(unbounded ? [withoutHugeNumbers] : []),
  ];
  const cleaner: Cleaner = {
    clean: (json) => steps.reduce((text, step) => step(text), json),
    idleUpTo: repeats ? 0 : unbounded ? MAX_NUMBER_LENGTH : Infinity,
  };
  cleaners.set(plan, cleaner);
  return cleaner;
}
