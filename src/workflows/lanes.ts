// Running activities side by side.

import { CancellationScope } from '@temporalio/workflow';

/** Cancels whatever `work` has left running when it ends. */
export async function scoped(work: () => Promise<unknown>): Promise<void> {
  const scope = new CancellationScope();
  try {
    await scope.run(work);
  } finally {
    scope.cancel();
  }
}

/** Like `Promise.all`, but the first failure cancels the rest. */
export function allOrNothing(parts: (() => Promise<unknown>)[]): Promise<void> {
  return scoped(() => Promise.all(parts.map((part) => part())));
}

/** Works through the units in order, `lanes` at a time. */
export function inLanes<Unit>(
  { units, lanes }: { units: Unit[]; lanes: number },
  work: (unit: Unit) => Promise<void>,
): Promise<void> {
  const waiting = [...units];
  async function lane(): Promise<void> {
    for (let unit = waiting.shift(); unit !== undefined; unit = waiting.shift()) await work(unit);
  }
  return allOrNothing(Array.from({ length: lanes }, () => lane));
}
