// Some events say that a table changed and not how: a change to its schema, a statement that was
// logged without rows, or rows that cannot be decoded. The target is then in doubt. That changes its
// coverage, so the engine compares it with the sink, which settles all that was logged until then.

import { z } from 'zod';
import type { Memory } from '../../../model/memory';
import { compareOffsets, type Place, placeOf, positionOf } from '../log/position';

const SHELF = 'doubts';

const record = z.object({
  /** What lies before this position needs no further comparison. */
  until: z.string(),
  /** The pass of the engine that copies the target. */
  pass: z.string(),
  count: z.number(),
});

export type Doubts = Map<string, z.output<typeof record>>;

export async function loadDoubts(memory: Memory | undefined, targets: string[]): Promise<Doubts> {
  const stored = (await memory?.get(SHELF, targets)) ?? [];
  return new Map([...stored].map(([name, text]) => [name, record.parse(JSON.parse(text))]));
}

/** True if the transaction that starts at `place` was visible before the target's last comparison began. */
export function isSettled(doubts: Doubts, target: string, place: Place): boolean {
  const until = doubts.get(target)?.until;
  const end = until === undefined ? undefined : placeOf(until);
  return end?.server === place.server && compareOffsets(place, end) < 0;
}

export async function raiseDoubts(memory: Memory, targets: string[], end: Place): Promise<void> {
  const known = await loadDoubts(memory, targets);
  const raised = targets.map((name): [string, string] => {
    const { pass = '', count = 0 } = known.get(name) ?? {};
    return [name, JSON.stringify({ until: positionOf(end), pass, count: count + 1 })];
  });
  await memory.put(SHELF, new Map(raised));
}

/** A new pass reads every row, so it settles what came before. One that goes on halfway does not. */
export async function beginPass(
  memory: Memory,
  target: string,
  pass: string,
  end: Place,
): Promise<void> {
  const known = (await loadDoubts(memory, [target])).get(target);
  // After a restore, the log is written anew from a place before `until`.
  const wentBack = known && isSettled(new Map([[target, known]]), target, end);
  if (known?.pass === pass && !wentBack) return;
  const next = { until: positionOf(end), pass, count: known?.count ?? 0 };
  await memory.put(SHELF, new Map([[target, JSON.stringify(next)]]));
}
